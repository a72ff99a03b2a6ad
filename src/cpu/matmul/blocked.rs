//! The general product. A block of `b` is packed to stay in L2 while strips of `a` pass over it from L1.

use std::ops::Range;

use fearless_simd::Simd;
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::tile::{ALWAYS_PACK, Tile, with_tile};
use crate::Result;
use crate::cpu::Buffer;
use crate::cpu::matrix::copy_matrix;
use crate::cpu::vector::{Float, Lanes};

/// The most of the inner dimension taken at once.
const DEPTH: usize = if cfg!(target_family = "wasm") { 256 } else { 512 };
/// The most bytes of a packed block of `b`.
const BLOCK_BYTES: usize = 512 << 10;
/// The strips of `a` packed at once.
const STRIPS: usize = 8;

/// Room for packed operands, kept from one matrix of a batch to the next.
#[derive(Default)]
pub(in crate::cpu) struct Workspace(Option<Buffer>);

impl Workspace {
    fn reserve<T: Float>(&mut self, len: usize) -> Result<&mut [T]> {
        let buffer = match self.0.take() {
            Some(buffer) if buffer.elements::<T>().len() >= len => buffer,
            _ => Buffer::for_elements(len, size_of::<T>())?,
        };
        Ok(self.0.insert(buffer).elements_mut())
    }
}

/// The right operand of a product: a matrix, or something that stands for one.
pub(in crate::cpu) trait Panels<T>: Sync {
    /// Copies a block of it, each `width` columns into a row-major panel of their own. Spare columns become
    /// zeros, because leftovers there could be subnormal, and slow.
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]);
}

impl<T: Float> Panels<T> for ArrayView2<'_, T> {
    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]) {
        let block = self.slice_axis(Axis(0), rows.into());
        pack(block.slice_axis_move(Axis(1), columns.into()), width, panels);
    }
}

/// Sets `c` to `a` times the columns of `b` from `first`.
pub(super) fn multiply<T: Float>(
    a: ArrayView2<T>,
    (b, first): (&dyn Panels<T>, usize),
    c: ArrayViewMut2<T>,
    workspace: &mut Workspace,
) -> Result<()> {
    with_tile!(blocks::<T>(a, (b, first), c, workspace))
}

/// The size of equal parts of `len`, each at most `most` and a multiple of `unit`.
fn even_parts(len: usize, most: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil(most)).next_multiple_of(unit)
}

fn pack<T: Float>(matrix: ArrayView2<T>, width: usize, panels: &mut [T]) {
    for (columns, panel) in
        matrix.axis_chunks_iter(Axis(1), width).zip(panels.chunks_mut(matrix.nrows() * width))
    {
        if columns.ncols() < width {
            panel.fill(T::zero());
        }
        copy_matrix(columns, panel, width);
    }
}

#[inline(always)]
fn blocks<S: Simd, T: Float, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    a: ArrayView2<T>,
    (b, first): (&dyn Panels<T>, usize),
    mut c: ArrayViewMut2<T>,
    workspace: &mut Workspace,
) -> Result<()> {
    let ((m, n), lanes) = (c.dim(), Lanes::<S, T>::LEN);
    assert!(a.nrows() == m && (n == 1 || c.strides()[1] == 1));
    let width = (VECTORS * lanes).min(n.next_multiple_of(lanes));
    let depth = even_parts(a.ncols(), DEPTH * 4 / size_of::<T>(), 1);
    let breadth = even_parts(n, BLOCK_BYTES / size_of::<T>() / depth / width * width, width);
    let pack_a = ALWAYS_PACK || a.strides()[1] != 1;
    let a_room = if pack_a { depth * m.next_multiple_of(ROWS).min(STRIPS * ROWS) } else { 0 };
    let (packed_b, packed_a) =
        workspace.reserve::<T>(depth * breadth + a_room)?.split_at_mut(depth * breadth);
    let (c_start, c_pitch) = (c.as_mut_ptr(), c.strides()[0] as usize);

    for left in (0..n).step_by(breadth) {
        for (a, done) in a.axis_chunks_iter(Axis(1), depth).zip((0..).step_by(depth)) {
            let (depth, breadth) = (a.ncols(), breadth.min(n - left));
            b.pack(done..done + depth, first + left..first + left + breadth, width, packed_b);
            for (a, top) in a.axis_chunks_iter(Axis(0), STRIPS * ROWS).zip((0..).step_by(STRIPS * ROWS)) {
                if pack_a {
                    pack(a.t(), ROWS, packed_a);
                }
                for row in (0..a.nrows()).step_by(ROWS) {
                    let (a_start, a_strides) = match pack_a {
                        true => (packed_a[row * depth..].as_ptr(), [1, ROWS as isize]),
                        false => {
                            (a.as_ptr().wrapping_offset(row as isize * a.strides()[0]), [a.strides()[0], 1])
                        }
                    };
                    for column in (0..breadth).step_by(width) {
                        let tile = Tile {
                            depth,
                            a: a_start,
                            a_strides,
                            b: packed_b[column * depth..][..width * depth].as_ptr(),
                            b_pitch: width,
                            c: c_start.wrapping_add((top + row) * c_pitch + left + column),
                            c_pitch,
                            accumulate: done > 0,
                        };
                        // SAFETY: these rows and columns are within `a` and `c`, and the panel is whole vectors wide.
                        unsafe {
                            tile.compute::<S, ROWS, VECTORS>(
                                simd,
                                ROWS.min(a.nrows() - row),
                                width.min(breadth - column),
                            )
                        };
                    }
                }
            }
        }
    }
    Ok(())
}
