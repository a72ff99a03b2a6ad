//! Joins stored tensors in one pass. Writing the result in order is far quicker than writing it piece by piece.

use super::walk::copy_part;
use super::{Buffer, KERNELS, parallel};
use crate::Result;

/// Threads take the result in multiples of this many bytes.
const UNIT: usize = 4096;

/// Each of the result's `rows` is a row of every piece in turn. No piece is empty.
pub(crate) fn join(pieces: &[&[u8]], rows: usize, element_size: usize) -> Result<Buffer> {
    let len = pieces.iter().map(|piece| piece.len()).sum();
    let mut output = Buffer::new(len)?;
    KERNELS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    parallel::split(output.elements_mut::<u8>(), UNIT, len / element_size, |start, mut target| {
        let (mut row, mut skip) = (start / (len / rows), start % (len / rows));
        while !target.is_empty() {
            for piece in pieces {
                let width = piece.len() / rows;
                let source = &piece[row * width..][..width][skip.min(width)..];
                let (run, rest) = target.split_at_mut(source.len().min(target.len()));
                copy_part(&source[..run.len()], run, piece.len());
                (target, skip) = (rest, skip.saturating_sub(width));
            }
            row += 1;
        }
        Ok(())
    })?;
    Ok(output)
}
