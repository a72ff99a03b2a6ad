//! The microkernel: a tile of the product, summed in registers.

use std::hint::black_box;

use fearless_simd::Simd;

use crate::cpu::vector::{Float, Lanes};
use crate::kernel::maths::Real;

/// wasm has no indexed addressing, so there `a` is always packed and its strides are constants.
pub(super) const ALWAYS_PACK: bool = cfg!(target_family = "wasm");

/// Calls a function whose last constants are the rows and vectors of the tallest and widest tile whose sums
/// stay in registers. Its first argument is the instruction set.
macro_rules! with_tile {
    ($function:ident::<$float:ty>($($argument:expr),*)) => {
        $crate::cpu::simd::with_simd!(simd => {
            if const { cfg!(target_family = "wasm") } {
                $function::<_, $float, 4, 2>(simd, $($argument),*)
            } else if cfg!(target_arch = "aarch64") || $crate::cpu::vector::is_widest(simd) {
                $function::<_, $float, 6, 4>(simd, $($argument),*)
            } else {
                $function::<_, $float, 6, 2>(simd, $($argument),*)
            }
        })
    };
}

pub(in crate::cpu) use with_tile;

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Tile<T> {
    pub depth: usize,
    pub a: *const T,
    pub a_strides: [isize; 2],
    pub b: *const T,
    pub b_pitch: usize,
    pub c: *mut T,
    pub c_pitch: usize,
    /// Whether to add to `c` rather than replace it.
    pub accumulate: bool,
}

impl<T: Float> Tile<T> {
    /// Computes up to `ROWS` rows and `VECTORS` vectors of columns, in smaller pieces at the edges.
    ///
    /// # Safety
    /// `a` and `c` must hold `rows` rows, `c` must hold `columns` columns, and `b` whole vectors of them.
    #[inline(always)]
    pub unsafe fn compute<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: usize,
        columns: usize,
    ) {
        let lanes = Lanes::<S, T>::LEN;
        if rows == ROWS && columns == VECTORS * lanes {
            // SAFETY: the caller's promise.
            return unsafe { self.piece::<S, ROWS, ROWS, VECTORS, true>(simd, columns) };
        }
        let mut row = 0;
        while row < rows {
            let height = [ROWS, 4, 2, 1].into_iter().find(|&height| height <= rows - row).unwrap_or(1);
            let piece = Self {
                a: self.a.wrapping_offset(row as isize * self.a_strides[0]),
                c: self.c.wrapping_add(row * self.c_pitch),
                ..self
            };
            macro_rules! sized {
                ($($height:expr),*) => {
                    $(if height == $height {
                        match columns.div_ceil(lanes) {
                            1 => piece.piece::<S, ROWS, { $height }, 1, false>(simd, columns),
                            2 => piece.piece::<S, ROWS, { $height }, 2, false>(simd, columns),
                            3 if VECTORS > 3 => piece.piece::<S, ROWS, { $height }, 3, false>(simd, columns),
                            _ => piece.piece::<S, ROWS, { $height }, VECTORS, false>(simd, columns),
                        }
                    } else)* {}
                };
            }
            // SAFETY: the piece lies within the tile.
            unsafe {
                sized!(ROWS, 4, 2, 1);
            }
            row += height;
        }
    }

    /// Sums `HEIGHT` rows and `VECTORS` vectors, and stores `width` columns of them. A `WHOLE` piece is a
    /// full tile.
    ///
    /// # Safety
    /// As for [`Tile::compute`].
    #[inline(never)]
    unsafe fn piece<
        S: Simd,
        const ROWS: usize,
        const HEIGHT: usize,
        const VECTORS: usize,
        const WHOLE: bool,
    >(
        &self,
        simd: S,
        width: usize,
    ) {
        // SAFETY: the caller's promise covers each row, column and step of the depth that is touched here.
        simd.vectorize(
            #[inline(always)]
            || unsafe {
                // This is a function of its own, so a constant from outside it would be read from memory.
                let Self { depth, a, a_strides, mut b, b_pitch, c, c_pitch, accumulate } = *self;
                let lanes = Lanes::<S, T>::LEN;
                let [down, along] = if ALWAYS_PACK { [1, ROWS as isize] } else { a_strides };
                let b_pitch = if WHOLE { VECTORS * lanes } else { b_pitch };
                let rows: [_; HEIGHT] = std::array::from_fn(|row| a.offset(row as isize * down));
                // Hidden, the rows keep a register each. The compiler would step from one to the next at every turn.
                let (rows, mut at) = (if ALWAYS_PACK { rows } else { black_box(rows) }, 0);
                let zero = Lanes::splat(simd, T::zero());
                let mut sums = [[zero; VECTORS]; HEIGHT];
                let end = b.wrapping_add(depth * b_pitch);
                while b != end {
                    let mut columns = [zero; VECTORS];
                    for (vector, column) in columns.iter_mut().enumerate() {
                        *column = Lanes::read(simd, b.add(vector * lanes));
                    }
                    for (row, sums) in rows.iter().zip(&mut sums) {
                        let factor = Lanes::splat(simd, *row.offset(at));
                        for (sum, column) in sums.iter_mut().zip(columns) {
                            *sum = factor.mul_add(column, *sum);
                        }
                    }
                    (at, b) = (at + along, b.wrapping_add(b_pitch));
                }

                let (rest, mut edge) = (if WHOLE { 0 } else { width % lanes }, [[T::zero(); 16]; HEIGHT]);
                for (row, sums) in sums.into_iter().enumerate() {
                    for (vector, sum) in sums.into_iter().enumerate() {
                        let c = c.add(row * c_pitch + vector * lanes);
                        if vector == VECTORS - 1 && rest > 0 {
                            sum.store(&mut edge[row]);
                        } else {
                            if accumulate { sum + Lanes::read(simd, c) } else { sum }.write(c);
                        }
                    }
                }
                if rest > 0 {
                    self.store_edge(&edge, width - rest, rest);
                }
            },
        );
    }

    /// Stores the first `len` sums of each row, from a column. They are too few for a vector.
    ///
    /// # Safety
    /// `c` must hold those rows and columns.
    #[inline(never)]
    unsafe fn store_edge(&self, rows: &[[T; 16]], column: usize, len: usize) {
        let mut done = 0;
        macro_rules! pieces {
            ($($size:literal)*) => {$(
                if len & $size != 0 {
                    for (row, sums) in rows.iter().enumerate() {
                        // SAFETY: the caller's promise.
                        let c = unsafe { &mut *self.c.add(row * self.c_pitch + column + done).cast::<[T; $size]>() };
                        let sums = &sums[done..][..$size];
                        *c = std::array::from_fn(|at| if self.accumulate { c[at] + sums[at] } else { sums[at] });
                    }
                    done += $size;
                }
            )*};
        }
        if !cfg!(target_family = "wasm") {
            pieces!(8 4);
        }
        pieces!(2 1);
        debug_assert_eq!(done, len);
    }
}
