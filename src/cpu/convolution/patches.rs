//! Convolution as a matrix product, with the patches packed straight into its panels.

use std::ops::Range;

use fearless_simd::{Simd, u32x4, u64x4};

use super::{Operands, framed};
use crate::Result;
use crate::cpu::frame::Frame;
use crate::cpu::matmul::{Panels, for_each_product, multiply_panels, rows_of};
use crate::cpu::matrix::transpose;
use crate::cpu::simd::with_simd;
use crate::cpu::vector::Float;
use crate::cpu::{Buffer, parallel};

/// Images with fewer places than this share a product.
const FEW_PLACES: usize = 48;
/// The most columns whose addresses are listed at once, which keeps the list too small to run out of memory.
const MOST_COLUMNS: usize = 4096;

/// Addresses that come in blocks: those of one plane, and then of each further plane.
#[derive(Clone, Copy)]
struct Offsets<'a> {
    within: &'a [usize],
    step: usize,
}

impl Offsets<'_> {
    fn of(self, range: Range<usize>) -> Vec<usize> {
        let blocks = (range.start / self.within.len()..).map(|block| block * self.step);
        let (mut all, mut skipped) = (Vec::with_capacity(range.len()), range.start % self.within.len());
        for start in blocks {
            let part = &self.within[std::mem::take(&mut skipped)..];
            all.extend(part[..part.len().min(range.len() - all.len())].iter().map(|offset| start + offset));
            if all.len() == range.len() {
                break;
            }
        }
        all
    }
}

/// A matrix whose addresses are the sum of one for the row and one for the column.
struct Patches<'a, T> {
    frames: &'a [T],
    rows: Offsets<'a>,
    columns: Offsets<'a>,
}

fn are_adjacent(offsets: &[usize], count: usize) -> bool {
    offsets.len() >= count && (1..count).all(|index| offsets[index] == offsets[0] + index)
}

impl<T: Float> Panels<T> for Patches<'_, T> {
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]) {
        if columns.len() > MOST_COLUMNS {
            let half = (columns.len() / 2).next_multiple_of(width);
            let (left, right) = panels.split_at_mut(half * rows.len());
            self.pack(rows.clone(), columns.start..columns.start + half, width, left);
            return self.pack(rows, columns.start + half..columns.end, width, right);
        }
        let (rows, columns) = (self.rows.of(rows), self.columns.of(columns));
        let furthest = |offsets: &[usize]| offsets.iter().copied().max().unwrap_or(0);
        assert!(furthest(&rows) + furthest(&columns) < self.frames.len());
        let quads: Vec<bool> = rows.chunks(4).map(|quad| are_adjacent(quad, 4)).collect();
        for (columns, panel) in columns.chunks(width).zip(panels.chunks_exact_mut(rows.len() * width)) {
            if columns.len() < width {
                panel.fill(T::zero());
            }
            let mut done = 0;
            // SAFETY: the assertion covers each element read, and the panel has `width` for each row.
            with_simd!(simd => unsafe {
                while done < columns.len() {
                    let (left, to) = (&columns[done..], panel.as_mut_ptr().add(done));
                    let from = |column: usize| self.frames.as_ptr().add(left[column]);
                    done += if are_adjacent(left, 16) {
                        copy_down::<T, 16>(from(0), &rows, to, width)
                    } else if are_adjacent(left, 8) {
                        copy_down::<T, 8>(from(0), &rows, to, width)
                    } else if are_adjacent(left, 4) {
                        copy_down::<T, 4>(from(0), &rows, to, width)
                    } else if left.len() >= 4 {
                        let from = [0, 1, 2, 3].map(from);
                        for (index, (rows, &adjacent)) in rows.chunks(4).zip(&quads).enumerate() {
                            let line = |row: usize| to.add((4 * index + row) * width).cast::<[T; 4]>();
                            if adjacent {
                                transpose_four(simd, |column| from[column].add(rows[0]), |row| line(row).cast());
                            } else {
                                (0..rows.len()).for_each(|row| line(row).write(from.map(|from| from.add(rows[row]).read())));
                            }
                        }
                        4
                    } else {
                        copy_down::<T, 1>(from(0), &rows, to, width)
                    };
                }
            });
        }
    }
}

/// # Safety
/// As for [`transpose`], with four lines of four.
#[inline(always)]
unsafe fn transpose_four<S: Simd, T: Float>(
    _: S,
    from: impl Fn(usize) -> *const T,
    to: impl Fn(usize) -> *mut T,
) {
    // SAFETY: the caller's promise.
    unsafe {
        if T::DOUBLE { transpose::<S, u64x4<S>, T>(from, to) } else { transpose::<S, u32x4<S>, T>(from, to) }
    }
}

/// Copies `N` adjacent elements from each row into a panel, and returns `N`.
///
/// # Safety
/// They must be readable, and `to` must have room for them every `width` elements.
#[inline(always)]
unsafe fn copy_down<T: Copy, const N: usize>(
    from: *const T,
    rows: &[usize],
    to: *mut T,
    width: usize,
) -> usize {
    for (index, &row) in rows.iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { to.add(index * width).cast::<[T; N]>().write(from.add(row).cast::<[T; N]>().read()) };
        crate::cpu::simd::end_of_vector();
    }
    N
}

pub(super) fn run<T: Float>(operands: Operands<T>, output: &mut [T]) -> Result<()> {
    let (task, [images, groups, channels, filters]) = (operands.task, operands.task.sizes());
    let frame = Frame::new(&framed(task))?;
    let (mut taps, mut places) = (frame.taps()?, frame.places(false)?);
    if task.of_filters {
        (taps, places) = (places, taps);
    }
    let mut held;
    let (frames, steps) = if frame.is_plain() {
        (&operands.images[task.planes.offset..], [0, 1, 2].map(|dim| task.planes.strides[dim] as usize))
    } else {
        let len = frame.len.saturating_mul(images * groups * channels);
        held = frame.blank(images * groups * channels, T::zero())?;
        parallel::split(&mut held.elements_mut::<T>()[..len], frame.len, len, |start, part| {
            let frames = part.chunks_mut(frame.len).zip(start / frame.len..);
            frames.for_each(|(target, index)| frame.hold(operands.plane(index), target));
            Ok(())
        })?;
        (held.elements(), [groups * channels, channels, 1].map(|step| step * frame.len))
    };

    // Products come out as `[groups, filters, images, places]` when each takes `together` images.
    let multiply = |together: usize, output: &mut [T]| {
        let sizes @ [.., columns] = [filters, channels * taps.len(), together * places.len()];
        for_each_product(output, sizes, &|index, product, threads, workspace| {
            let patches = Patches {
                frames: &frames[index / groups * steps[0] + index % groups * steps[1]..],
                rows: Offsets { within: &taps, step: steps[2] },
                columns: Offsets { within: &places, step: steps[0] },
            };
            multiply_panels(
                operands.filters(index % groups),
                &patches,
                rows_of(product, columns),
                threads,
                workspace,
            )
        })
    };
    if task.of_filters {
        return multiply(images, output);
    } else if images == 1 || places.len() >= FEW_PLACES {
        return multiply(1, output);
    }
    let mut product = Buffer::for_elements(output.len(), size_of::<T>())?;
    multiply(images, product.elements_mut())?;
    for (index, plane) in output.chunks_mut(places.len()).enumerate() {
        let (image, filter) = (index / (groups * filters), index % (groups * filters));
        plane.copy_from_slice(&product.elements()[(filter * images + image) * plane.len()..][..plane.len()]);
    }
    Ok(())
}
