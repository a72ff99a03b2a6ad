//! Binary search, a block of keys in step, so that their reads overlap and no branch depends on the data.

use bytemuck::Pod;

use super::evaluator::{BLOCK, Job};
use super::simd::with_simd;
use super::{Buffer, parallel};
use crate::{DType, Result};

pub(super) fn run(
    job: Job,
    len: usize,
    per_row: usize,
    right: bool,
    sorted: &Buffer,
    output: &mut Buffer,
) -> Result<()> {
    let search = match job.expression.dtype() {
        DType::Int32 => search::<i32>,
        DType::UInt32 => search::<u32>,
        DType::Int64 => search::<i64>,
        _ => search::<u64>,
    };
    let cost = job.cost().saturating_mul(4 * len.max(2).ilog2() as usize);
    parallel::split(output.elements_mut::<i64>(), 1, cost, |start, part| {
        search(job, [len, per_row], right, sorted, start, part)
    })
}

fn search<K: Pod + Ord>(
    job: Job,
    [len, per_row]: [usize; 2],
    right: bool,
    sorted: &Buffer,
    start: usize,
    part: &mut [i64],
) -> Result<()> {
    let mut evaluator = job.evaluator()?;
    for (found, start) in part.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
        let (keys, mut places, mut done) = (evaluator.values::<K>(start, found.len()), [0; BLOCK], 0);
        while done < keys.len() {
            let (row, end) =
                ((start + done) / per_row, keys.len().min(done + per_row - (start + done) % per_row));
            bisect(&sorted.elements()[row * len..][..len], &keys[done..end], right, &mut places[done..end]);
            done = end;
        }
        found.iter_mut().zip(places).for_each(|(found, place)| *found = place.into());
    }
    Ok(())
}

fn bisect<K: Pod + Ord>(row: &[K], keys: &[K], right: bool, places: &mut [i32]) {
    // Each answer lies between its place and `span` past it.
    let mut span = row.len();
    with_simd!(_simd => while span > 0 {
        let step = span.div_ceil(2);
        let probes = &row[step - 1..];
        for (place, key) in places.iter_mut().zip(keys) {
            // SAFETY: a place plus its span never passes the end of the row.
            let probe = unsafe { probes.get_unchecked(*place as usize) };
            *place += if (probe < key) | (right & (probe == key)) { step as i32 } else { 0 };
        }
        span /= 2;
    });
}
