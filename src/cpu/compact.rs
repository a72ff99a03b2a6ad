//! Lists the flags that are set, with no branch on them.

use super::Buffer;
use super::evaluator::{BLOCK, Job};
use crate::Result;

pub(super) fn run(job: Job, shape: &[usize], output: &mut Buffer) -> Result<()> {
    let (mut evaluator, mut rows) =
        (job.evaluator()?, output.elements_mut::<i64>().chunks_exact_mut(shape.len()));
    let (outer, width) = (&shape[..shape.len() - 1], shape[shape.len() - 1]);
    // The coordinates but for the last, and the position at which they end.
    let (mut leading, mut end) = (vec![0; outer.len()], width);
    let mut found = [0u16; BLOCK + 1];
    for (start, count) in evaluator.blocks(0, job.expression.len()) {
        let mut len = 0;
        for (&flag, offset) in evaluator.values::<i32>(start, count).iter().zip(0..) {
            found[len] = offset;
            len += flag as usize;
        }
        for (&offset, row) in found[..len].iter().zip(&mut rows) {
            let position = start + usize::from(offset);
            while position >= end {
                advance(&mut leading, outer);
                end += width;
            }
            match row {
                [only] => *only = position as i64,
                [first, last] => (*first, *last) = (leading[0], (position + width - end) as i64),
                [others @ .., last] => {
                    others.copy_from_slice(&leading);
                    *last = (position + width - end) as i64;
                }
                [] => {}
            }
        }
    }
    rows.for_each(|row| row.fill(0));
    Ok(())
}

fn advance(coordinates: &mut [i64], shape: &[usize]) {
    for (coordinate, &size) in coordinates.iter_mut().zip(shape).rev() {
        *coordinate += 1;
        if *coordinate < size as i64 {
            return;
        }
        *coordinate = 0;
    }
}
