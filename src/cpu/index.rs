//! Reads and writes at computed addresses.

use bytemuck::Pod;

use super::evaluator::{Evaluator, Job};
use super::fold::with_folder;
use super::simd::with_word;
use super::walk::gather;
use super::{Buffer, parallel};
use crate::kernel::Fold;
use crate::{DType, Result};

pub(super) fn take(
    job: Job,
    run: usize,
    last: usize,
    dtype: DType,
    source: &Buffer,
    output: &mut Buffer,
) -> Result<()> {
    let cost = job.cost().saturating_add(job.expression.len().saturating_mul(run + 4));
    with_word!(dtype.size(), Word => parallel::split(output.elements_mut::<Word>(), run, cost, |start, part| {
        let (mut evaluator, source) = (job.evaluator()?, &source.elements::<Word>()[..last + run]);
        for (done, count) in evaluator.blocks(start / run, part.len() / run) {
            let addresses = evaluator.values::<u32>(start / run + done, count);
            let (addresses, target) = (addresses.iter().map(|&address| last.min(address as usize)), &mut part[done * run..]);
            if run == 1 {
                target.iter_mut().zip(addresses).for_each(|(target, address)| *target = source[address]);
            } else {
                target.chunks_mut(run).zip(addresses).for_each(|(target, address)| gather(source, address, 1, target));
            }
        }
        Ok(())
    }))
}

/// Runs on one thread and in order, which is what settles collisions.
pub(super) fn put(
    job: Job,
    run: usize,
    last: usize,
    fold: Option<Fold>,
    addresses: &Buffer,
    output: &mut Buffer,
) -> Result<()> {
    let dtype = job.expression.dtype();
    let mut put = Put {
        evaluator: job.evaluator()?,
        addresses: &addresses.elements()[..job.expression.len() / run],
        run,
        last,
    };
    match fold {
        None => with_word!(dtype.size(), Word => put.apply(output.elements_mut::<Word>(), |_, new| new)),
        Some(fold) => with_folder!(fold, dtype, folder => put.apply(output.elements_mut(), folder.combine)),
    }
    Ok(())
}

struct Put<'a> {
    evaluator: Evaluator<'a>,
    addresses: &'a [u32],
    run: usize,
    last: usize,
}

impl Put<'_> {
    fn apply<T: Pod>(&mut self, target: &mut [T], combine: impl Fn(T, T) -> T) {
        let Self { addresses, run, last, .. } = *self;
        for (start, count) in self.evaluator.blocks(0, addresses.len() * run) {
            let mut values = self.evaluator.values::<T>(start, count);
            let addresses = addresses[start / run..].iter().map(|&address| last.min(address as usize));
            if run == 1 {
                addresses
                    .zip(values)
                    .for_each(|(address, &value)| target[address] = combine(target[address], value));
                continue;
            }
            let mut column = start % run;
            for address in addresses.take((column + count).div_ceil(run)) {
                let piece;
                (piece, values) = values.split_at(values.len().min(run - column));
                target[address + column..]
                    .iter_mut()
                    .zip(piece)
                    .for_each(|(old, &new)| *old = combine(*old, new));
                column = 0;
            }
        }
    }
}
