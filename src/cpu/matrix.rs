//! Matrices within buffers, and copies of them.

use bytemuck::Pod;
use fearless_simd::{prelude::*, u8x16, u16x8, u32x4, u64x2};
use ndarray::{ArrayView2, ShapeBuilder};

use super::simd::with_simd;

/// Rows shorter than this are copied by element, since a call to `memcpy` would cost more.
pub(super) const SHORT: usize = 16;
/// A transposition goes by squares that are this many bytes wide, so that both sides use whole cache lines.
const SQUARE: usize = 256;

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

/// A pitch for rows of `len` elements of `size` bytes. An odd number of cache lines keeps them off the same cache sets.
pub(super) fn skewed_pitch(len: usize, size: usize) -> usize {
    ((len * size).div_ceil(64) | 1) * 64 / size
}

/// Copies a matrix of any strides into rows that are `pitch` apart.
#[inline(always)]
pub(super) fn copy_matrix<W: Pod>(source: ArrayView2<W>, target: &mut [W], pitch: usize) {
    let ((rows, columns), strides) = (source.dim(), [source.strides()[0], source.strides()[1]]);
    assert!(rows > 0 && columns <= pitch && (rows - 1) * pitch + columns <= target.len());
    let copy = Transfer { from: source.as_ptr(), strides, to: target.as_mut_ptr(), pitch, rows, columns };
    // SAFETY: the view covers every position read, and the assertion every one written.
    unsafe { copy.run() }
}

/// A copy of a matrix. Its methods are safe to call if both sides hold all the rows and columns, and do not overlap.
#[derive(Clone, Copy)]
struct Transfer<W> {
    from: *const W,
    strides: [isize; 2],
    to: *mut W,
    pitch: usize,
    rows: usize,
    columns: usize,
}

impl<W: Pod> Transfer<W> {
    #[inline(always)]
    fn at(self, row: usize, column: usize) -> (*const W, *mut W) {
        let from =
            self.from.wrapping_offset(row as isize * self.strides[0] + column as isize * self.strides[1]);
        (from, self.to.wrapping_add(row * self.pitch + column))
    }

    /// Copies `len` adjacent elements of each row, from a column.
    #[inline(always)]
    unsafe fn down(self, column: usize, len: usize) {
        for row in 0..self.rows {
            let (from, to) = self.at(row, column);
            // SAFETY: the caller's promise.
            unsafe { from.copy_to_nonoverlapping(to, len) };
        }
    }

    #[inline(never)]
    unsafe fn run(self) {
        let (Self { rows, columns, strides, .. }, side) = (self, self.rows.min(self.columns));
        // SAFETY: the caller's promise. Each piece is as long as it is copied, and the last overlaps the one before.
        unsafe {
            if strides[1] == 1 && columns > 4 * SHORT {
                self.down(0, columns);
            } else if strides[1] == 1 && columns >= SHORT {
                with_simd!(_simd => (0..columns).step_by(SHORT).for_each(#[inline(always)] |column| self.down(column.min(columns - SHORT), SHORT)));
            } else if strides[1] == 1 && columns >= 4 {
                (0..columns).step_by(4).for_each(|column| self.down(column.min(columns - 4), 4));
            } else if strides[0] == 1 && size_of::<W>() <= 8 && side >= 16 / size_of::<W>() {
                with_simd!(simd => self.transpose(simd, side));
            } else if columns < 8 {
                (0..columns).for_each(|column| self.down(column, 1));
            } else {
                for row in 0..rows {
                    for column in 0..columns {
                        let (from, to) = self.at(row, column);
                        to.write(from.read());
                    }
                }
            }
        }
    }

    /// With the widest vectors that fit its shorter `side`, and whose tiles fit the registers.
    #[inline(always)]
    unsafe fn transpose<S: Simd>(self, _: S, side: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match size_of::<W>() {
                1 => self.by_tiles::<S, u8x16<S>>(),
                2 => self.by_tiles::<S, u16x8<S>>(),
                4 if S::u32s::LEN > 4 && side >= S::u32s::LEN => self.by_tiles::<S, S::u32s>(),
                4 => self.by_tiles::<S, u32x4<S>>(),
                _ if S::u64s::LEN > 2 && side >= S::u64s::LEN => self.by_tiles::<S, S::u64s>(),
                _ => self.by_tiles::<S, u64x2<S>>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn by_tiles<S: Simd, V: SimdBase<S>>(self) {
        let (Self { rows, columns, .. }, square) = (self, SQUARE / size_of::<W>());
        for top in (0..rows).step_by(square) {
            for left in (0..columns).step_by(square) {
                for row in (top..rows.min(top + square)).step_by(V::LEN) {
                    for column in (left..columns.min(left + square)).step_by(V::LEN) {
                        // The last tiles overlap those before them.
                        let (from, to) = self.at(row.min(rows - V::LEN), column.min(columns - V::LEN));
                        let from = |line: usize| from.wrapping_offset(line as isize * self.strides[1]);
                        // SAFETY: the caller's promise.
                        unsafe { transpose::<S, V, W>(from, |line| to.add(line * self.pitch)) };
                    }
                }
            }
        }
    }
}

/// Copies as many lines as a vector has lanes, so that element `j` of line `i` becomes element `i` of line `j`.
///
/// # Safety
/// Each line must hold a vector, whose lanes are the size of `W`, and those of `to` must overlap none of `from`.
#[inline(always)]
pub(super) unsafe fn transpose<S: Simd, V: SimdBase<S>, W>(
    from: impl Fn(usize) -> *const W,
    to: impl Fn(usize) -> *mut W,
) {
    // Written out, the steps keep every line in a register whatever the compiler would unroll.
    macro_rules! each {
        ($index:ident < $count:expr => $body:expr) => {
            each!($index < $count => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
        };
        ($index:ident < $count:expr => $body:expr; $($value:literal)*) => {$(
            if const { $value < $count } {
                let $index: usize = $value;
                $body;
            }
        )*};
    }
    // SAFETY: the caller's promise.
    unsafe {
        let mut lines = [from(0).cast::<V>().read_unaligned(); 16];
        each!(line < V::LEN => lines[line] = from(line).cast::<V>().read_unaligned());
        each!(_round < V::LEN.ilog2() => {
            let before = lines;
            each!(pair < V::LEN / 2 => (lines[2 * pair], lines[2 * pair + 1]) = before[pair].interleave(before[pair + V::LEN / 2]); 0 1 2 3 4 5 6 7);
        }; 0 1 2 3);
        each!(line < V::LEN => to(line).cast::<V>().write_unaligned(lines[line]));
    }
}
