//! Walks strided memory in row-major order.

use bytemuck::Pod;
use fearless_simd::{prelude::*, u32x4};
use ndarray::{ArrayView2, ShapeBuilder};
use smallvec::smallvec;

use super::simd::with_simd;
use crate::kernel::Access;
use crate::layout::Shape;

/// Consecutive positions within one row.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// How many positions of the walk came before it.
    pub done: usize,
    pub len: usize,
    pub address: usize,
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

/// Visits the `count` positions from `start`, a run at a time.
#[inline(always)]
pub(super) fn for_each_run(
    shape: &[usize],
    access: &Access,
    start: usize,
    count: usize,
    mut visit: impl FnMut(Run),
) {
    let (strides, last) = (&access.strides[..shape.len()], shape.len() - 1);
    let mut coordinates: Shape = smallvec![0; shape.len()];
    let coordinates = &mut coordinates[..];
    let (mut rest, mut row) = (start, access.offset as isize);
    for dim in (0..=last).rev() {
        (coordinates[dim], rest) = (rest % shape[dim], rest / shape[dim]);
        row += if dim < last { coordinates[dim] as isize * strides[dim] } else { 0 };
    }
    let (mut done, mut column) = (0, coordinates[last]);
    while done < count {
        let len = (shape[last] - column).min(count - done);
        visit(Run { done, len, address: (row + column as isize * strides[last]) as usize });
        (done, column) = (done + len, 0);
        for dim in (0..last).rev() {
            coordinates[dim] += 1;
            if coordinates[dim] < shape[dim] {
                row += strides[dim];
                break;
            }
            row -= (shape[dim] - 1) as isize * strides[dim];
            coordinates[dim] = 0;
        }
    }
}

/// Runs shorter than this are copied by element, since a call to `memcpy` would cost more.
const SHORT: usize = 16;

pub(super) fn fill<W: Pod>(target: &mut [W], value: W) {
    with_simd!(_simd => target.fill(value));
}

/// Fills `target` with the elements of `source` that are `stride` apart from `address`.
#[inline(always)]
pub(super) fn gather<W: Pod>(source: &[W], address: usize, stride: isize, target: &mut [W]) {
    match stride {
        1 if target.len() >= SHORT => target.copy_from_slice(&source[address..][..target.len()]),
        0 => target.fill(source[address]),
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

/// The reverse of [`gather`].
#[inline(always)]
pub(super) fn scatter<W: Pod>(source: &[W], target: &mut [W], address: usize, stride: isize) {
    if stride == 1 && source.len() >= SHORT {
        return target[address..][..source.len()].copy_from_slice(source);
    }
    for (index, element) in source.iter().enumerate() {
        target[address.wrapping_add_signed(index as isize * stride)] = *element;
    }
}

/// A matrix within `elements`.
pub(super) fn matrix<W>(
    elements: &[W],
    address: usize,
    shape: [usize; 2],
    strides: [isize; 2],
) -> ArrayView2<'_, W> {
    // ndarray wants the slice to start at the lowest address.
    let below: isize = (0..2).map(|dim| (shape[dim] as isize - 1) * strides[dim].min(0)).sum();
    let shape = shape.strides(strides.map(|stride| stride as usize));
    ArrayView2::from_shape(shape, &elements[address.wrapping_add_signed(below)..])
        .expect("layouts stay in bounds")
}

/// Copies a matrix of any strides into rows that are `pitch` apart.
pub(super) fn copy_matrix<W: Pod>(source: ArrayView2<W>, target: &mut [W], pitch: usize) {
    let ((rows, columns), strides) = (source.dim(), [source.strides()[0], source.strides()[1]]);
    assert!(rows > 0 && columns <= pitch && (rows - 1) * pitch + columns <= target.len());
    let (from, to) = (source.as_ptr(), target.as_mut_ptr());
    let at = |row: usize, column: usize| {
        from.wrapping_offset(row as isize * strides[0] + column as isize * strides[1])
    };
    let (mut fast_rows, mut fast_columns) = (rows, 0);
    // SAFETY: every position read is within `source`, and the assertion covers every one written.
    unsafe {
        if strides[1] == 1 && columns > SHORT {
            return (0..rows).for_each(|row| at(row, 0).copy_to_nonoverlapping(to.add(row * pitch), columns));
        } else if strides[1] == 1 {
            fast_columns = columns / 4 * 4;
            for column in (0..fast_columns).step_by(4) {
                (0..rows)
                    .for_each(|row| at(row, column).copy_to_nonoverlapping(to.add(row * pitch + column), 4));
            }
        } else if strides[0] == 1 {
            (fast_rows, fast_columns) = (rows / 4 * 4, columns / 4 * 4);
            with_simd!(simd => {
                // Sixteen columns at a time fill whole cache lines of the target.
                for band in (0..fast_columns).step_by(16) {
                    for row in (0..fast_rows).step_by(4) {
                        for column in (band..fast_columns.min(band + 16)).step_by(4) {
                            let tile = std::array::from_fn(|n| at(row, column + n).cast::<[W; 4]>().read());
                            for (n, line) in transpose(simd, tile).into_iter().enumerate() {
                                to.add((row + n) * pitch + column).cast::<[W; 4]>().write(line);
                            }
                        }
                    }
                }
            });
        }
        for row in if fast_columns == columns { fast_rows } else { 0 }..rows {
            for column in if row < fast_rows { fast_columns } else { 0 }..columns {
                to.add(row * pitch + column).write(at(row, column).read());
            }
        }
    }
}

#[inline(always)]
fn transpose<S: Simd, W: Pod>(simd: S, tile: [[W; 4]; 4]) -> [[W; 4]; 4] {
    let Ok([a, b, c, d]) = bytemuck::try_cast::<_, [[u32; 4]; 4]>(tile) else {
        return std::array::from_fn(|row| std::array::from_fn(|column| tile[column][row]));
    };
    let (even_low, even_high) = u32x4::load_array(simd, a).interleave(u32x4::load_array(simd, c));
    let (odd_low, odd_high) = u32x4::load_array(simd, b).interleave(u32x4::load_array(simd, d));
    let ((first, second), (third, fourth)) = (even_low.interleave(odd_low), even_high.interleave(odd_high));
    bytemuck::cast([first.to_array(), second.to_array(), third.to_array(), fourth.to_array()])
}
