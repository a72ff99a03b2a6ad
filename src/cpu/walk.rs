//! Walks strided memory in row-major order.

use bytemuck::Pod;

use super::matrix::{SHORT, copy_matrix, matrix};
use super::simd::{end_of_vector, with_simd};
use crate::kernel::Access;

/// Consecutive positions: part of a row, or several whole ones.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    /// How many positions of the walk came before it.
    pub done: usize,
    pub address: usize,
    pub shape: [usize; 2],
    pub strides: [isize; 2],
}

impl Patch {
    fn row(&self, row: usize) -> usize {
        self.address.wrapping_add_signed(row as isize * self.strides[0])
    }

    /// Its own part of the walk's `values`, a row at a time, each with its address.
    fn rows<'a, W>(&self, values: &'a mut [W]) -> impl Iterator<Item = (usize, &'a mut [W])> {
        values[self.done..]
            .chunks_exact_mut(self.shape[1])
            .take(self.shape[0])
            .enumerate()
            .map(|(row, values)| (self.row(row), values))
    }

    /// Copies its elements of `source` to its own part of `values`.
    pub fn gather<W: Pod>(&self, source: &[W], values: &mut [W]) {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        if rows >= 4 && down == 1 && across > 1 && columns >= 4 {
            copy_matrix(
                matrix(source, self.address, self.shape, self.strides),
                &mut values[self.done..],
                columns,
            );
        } else if down == 0 && rows > 1 {
            // Every row is the same, so the copy can double.
            let (values, mut filled) = (&mut values[self.done..][..rows * columns], columns);
            gather(source, self.address, across, &mut values[..columns]);
            while filled < values.len() {
                values.copy_within(..filled.min(values.len() - filled), filled);
                filled *= 2;
            }
        } else if columns < 8 && rows > columns {
            for column in 0..columns {
                let (first, values) = (
                    self.address.wrapping_add_signed(column as isize * across),
                    &mut values[self.done + column..],
                );
                (0..rows).for_each(|row| {
                    values[row * columns] = source[first.wrapping_add_signed(row as isize * down)]
                });
            }
        } else {
            with_simd!(_simd => for (address, row) in self.rows(values) {
                gather(source, address, across, row);
            });
        }
    }

    /// The reverse of `gather`.
    pub fn scatter<W: Pod>(&self, values: &[W], target: &mut [W]) {
        for (row, values) in values[self.done..].chunks_exact(self.shape[1]).take(self.shape[0]).enumerate() {
            let address = self.row(row);
            if self.strides[1] == 1 && values.len() >= SHORT {
                target[address..][..values.len()].copy_from_slice(values);
            } else if self.strides[1] == -1 {
                with_simd!(_simd => gather(values, values.len() - 1, -1, &mut target[address + 1 - values.len()..=address]));
            } else {
                (0..).zip(values).for_each(|(column, value): (isize, _)| {
                    target[address.wrapping_add_signed(column * self.strides[1])] = *value
                });
            }
        }
    }

    /// Puts the addresses themselves in its own part of `values`.
    pub fn addresses(&self, values: &mut [i32]) {
        let step = self.strides[1] as i32;
        with_simd!(_simd => for (address, row) in self.rows(values) {
            let mut next = address as i32;
            for group in row.chunks_mut(8) {
                match <&mut [i32; 8]>::try_from(&mut *group).ok() {
                    Some(group) => *group = std::array::from_fn(|lane| next.wrapping_add(step.wrapping_mul(lane as i32))),
                    None => (0..).zip(group).for_each(|(lane, value)| *value = next.wrapping_add(step.wrapping_mul(lane))),
                }
                next = next.wrapping_add(step.wrapping_mul(8));
            }
        });
    }
}

/// The address of a row-major position.
#[inline]
pub(super) fn address(shape: &[usize], strides: &[isize], offset: usize, mut position: usize) -> usize {
    let mut address = offset;
    for (&size, &stride) in shape.iter().zip(strides).skip(1).rev() {
        address = address.wrapping_add_signed((position % size) as isize * stride);
        position /= size;
    }
    address.wrapping_add_signed(position as isize * shape.first().map_or(0, |_| strides[0]))
}

/// Cuts the `count` positions from `start` into patches.
#[inline]
pub(super) fn patches<'a>(
    shape: &'a [usize],
    strides: &'a [isize],
    offset: usize,
    start: usize,
    count: usize,
) -> impl Iterator<Item = Patch> + 'a {
    let dim = |back: usize| shape.len().checked_sub(back).map_or((1, 0), |dim| (shape[dim], strides[dim]));
    let (((height, down), (width, across)), mut done) = ((dim(2), dim(1)), 0);
    std::iter::from_fn(move || {
        let (position, left) = (start + done, Some(count - done).filter(|&left| left > 0)?);
        let (row, column) =
            if position == 0 { (0, 0) } else { (position / width % height, position % width) };
        let size = if column == 0 && left >= width {
            [(left / width).min(height - row), width]
        } else {
            [1, left.min(width - column)]
        };
        let patch = Patch {
            done,
            address: address(shape, strides, offset, position),
            shape: size,
            strides: [down, across],
        };
        done += size[0] * size[1];
        Some(patch)
    })
}

/// Whether a shape ends in many matrices, each too small to be worth a patch.
pub(super) fn is_tiny_batch(shape: &[usize]) -> bool {
    matches!(*shape, [.., count, rows, columns] if rows * columns <= 32.min(count))
}

/// Fills `target` from position `start` of such a shape, by one pass over the matrices for each place in them.
pub(super) fn gather_tiny<W: Pod>(
    source: &[W],
    shape: &[usize],
    Access { strides, offset }: &Access,
    mut start: usize,
    mut target: &mut [W],
) {
    let batch = shape.len() - 3;
    let area = shape[batch + 1] * shape[batch + 2];
    let (len, stride) = (shape[batch] * area, strides[batch]);
    while !target.is_empty() {
        let (run, rest) = target.split_at_mut(target.len().min(len - start % len));
        for place in 0..area.min(run.len()) {
            let (mut from, mut to) = (address(shape, strides, *offset, start + place), place);
            while to < run.len() {
                run[to] = source[from];
                (from, to) = (from.wrapping_add_signed(stride), to + area);
            }
        }
        (start, target) = (start + run.len(), rest);
    }
}

/// Up to about this many bytes stay in a core's own cache.
const CACHED: usize = 1 << 20;

/// For the few kilobytes at a time that kernels copy in cache, this is about twice as quick as x86's `memcpy`.
#[inline(always)]
fn copy_inline<W: Pod>(source: &[W], target: &mut [W]) {
    let (source, target) = (bytemuck::cast_slice::<W, u8>(source), bytemuck::cast_slice_mut::<W, u8>(target));
    if cfg!(not(target_arch = "x86_64")) || !(64..CACHED).contains(&source.len()) {
        return target.copy_from_slice(source);
    }
    // The two ends overlap the whole cache lines between them.
    let skip = 64 - target.as_ptr().addr() % 64;
    target[..64].copy_from_slice(&source[..64]);
    for (to, from) in target[skip..].as_chunks_mut::<64>().0.iter_mut().zip(source[skip..].as_chunks().0) {
        *to = *from;
        end_of_vector();
    }
    let last = source.len() - 64;
    target[last..].copy_from_slice(&source[last..][..64]);
}

pub(super) fn copy(source: &[u8], target: &mut [u8]) {
    with_simd!(_simd => copy_inline(source, target));
}

/// Copies a part of a source of `whole` bytes.
pub(super) fn copy_part(source: &[u8], target: &mut [u8], whole: usize) {
    if whole < CACHED { copy(source, target) } else { target.copy_from_slice(source) }
}

pub(super) fn fill<W: Pod>(target: &mut [W], value: W) {
    with_simd!(_simd => target.fill(value));
}

/// Fills `target` with the elements of `source` that are `stride` apart from `address`.
#[inline(always)]
pub(super) fn gather<W: Pod>(source: &[W], address: usize, stride: isize, target: &mut [W]) {
    match stride {
        1 if target.len() >= SHORT => copy_inline(&source[address..][..target.len()], target),
        1 if target.len() >= 4 => {
            let (run, last) = (&source[address..][..target.len()], target.len() - 4);
            // The last four overlap those before them.
            for at in [0, last.min(4), last.min(8), last] {
                target[at..][..4].copy_from_slice(&run[at..][..4]);
            }
        }
        0 => target.fill(source[address]),
        2 if !target.is_empty() => {
            let run = &source[address..][..2 * target.len() - 1];
            target.iter_mut().zip(run.as_chunks::<2>().0).for_each(|(to, from)| *to = from[0]);
            target[target.len() - 1] = run[run.len() - 1];
        }
        -1 => {
            let run = &source[address + 1 - target.len()..=address];
            target.iter_mut().zip(run.iter().rev()).for_each(|(to, from)| *to = *from);
        }
        _ => {
            for (index, element) in target.iter_mut().enumerate() {
                *element = source[address.wrapping_add_signed(index as isize * stride)];
            }
        }
    }
}
