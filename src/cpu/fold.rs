//! The folds as scalar functions, and their vector loops.

use bytemuck::Pod;

use super::simd::{end_of_vector, with_simd};
use crate::DType;
use crate::kernel::Fold;

/// One [`Fold`] in one accumulator dtype.
#[derive(Clone, Copy)]
pub(super) struct Folder<T, F> {
    pub identity: T,
    pub combine: F,
}

/// What a [`Folder`] combines with.
pub(super) trait Combine<T>: Fn(T, T) -> T + Copy + Send + Sync {}
impl<T, F: Fn(T, T) -> T + Copy + Send + Sync> Combine<T> for F {}

impl<T: Pod, F: Combine<T>> Folder<T, F> {
    pub fn new(fold: Fold, dtype: DType, combine: F) -> Self {
        let bytes = u128::from(fold.identity(dtype).to_bits(dtype)).to_le_bytes();
        Self { identity: bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()]), combine }
    }

    /// Combines `values` into `totals`, pair by pair.
    #[inline(always)]
    pub fn pairwise(self, totals: &mut [T], values: &[T]) {
        totals.iter_mut().zip(values).for_each(|(total, &value)| *total = (self.combine)(*total, value));
    }

    /// Combines `rows` into `totals` in turn.
    pub fn accumulate<const N: usize>(self, totals: &mut [T], rows: [&[T]; N]) {
        assert!(rows.iter().all(|row| row.len() >= totals.len()));
        let (groups, rest) = totals.as_chunks_mut::<16>();
        with_simd!(_simd => {
            for (index, totals) in groups.iter_mut().enumerate() {
                let mut held = *totals;
                for row in rows {
                    // SAFETY: the assertion covers this group of this row.
                    self.pairwise(&mut held, &unsafe { row.as_ptr().cast::<[T; 16]>().add(index).read() });
                }
                *totals = held;
                end_of_vector();
            }
            for (total, column) in rest.iter_mut().zip(16 * groups.len()..) {
                *total = rows.iter().fold(*total, |total, row| (self.combine)(total, row[column]));
            }
        });
    }

    /// Folds each row of `len` values into its entry of `totals`. The last may be shorter.
    pub fn rows(self, values: &[T], len: usize, totals: &mut [T]) {
        with_simd!(_simd => {
            for (total, row) in totals.iter_mut().zip(values.chunks(len)) {
                *total = match row.len() {
                    ..16 => self.serial(self.identity, row),
                    16..128 => self.in_lanes::<8>(row),
                    // Enough independent totals to hide the latency, and few enough to stay in registers.
                    _ if cfg!(target_arch = "x86_64") => self.in_lanes::<64>(row),
                    _ => self.in_lanes::<32>(row),
                };
            }
        });
    }

    #[inline(always)]
    fn serial(self, first: T, values: &[T]) -> T {
        values.iter().copied().fold(first, self.combine)
    }

    #[inline(always)]
    fn in_lanes<const LANES: usize>(self, values: &[T]) -> T {
        let (groups, rest) = values.as_chunks::<LANES>();
        let mut totals = groups[0];
        for group in &groups[1..] {
            end_of_vector();
            for lane in 0..LANES {
                totals[lane] = (self.combine)(totals[lane], group[lane]);
            }
        }
        // Hidden, the totals are stored as whole vectors, which keeps the loop above in that form.
        let mut totals = std::hint::black_box(totals);
        // Each width is written out, so that each is one vector operation.
        macro_rules! halve {
            ($($width:literal)*) => {$(
                if LANES > $width {
                    for lane in 0..$width {
                        totals[lane % LANES] = (self.combine)(totals[lane % LANES], totals[(lane + $width) % LANES]);
                    }
                }
            )*};
        }
        halve!(32 16 8);
        let (mut eight, (eighths, rest)) = (totals.as_chunks::<8>().0[0], rest.as_chunks::<8>());
        for group in eighths {
            end_of_vector();
            self.pairwise(&mut eight, group);
        }
        let (low, high) = eight.split_at_mut(4);
        self.pairwise(low, high);
        self.serial((self.combine)((self.combine)(low[0], low[2]), (self.combine)(low[1], low[3])), rest)
    }
}

/// Runs `$body` with the [`Folder`] for a fold and one of its accumulator dtypes.
macro_rules! with_folder {
    ($fold:expr, $dtype:expr, $folder:ident => $body:expr) => {
        $crate::cpu::fold::with_folder!($fold, $dtype, $folder => $body;
            Sum Int32 i32::wrapping_add,
            Sum Int64 i64::wrapping_add,
            Sum Float32 |a: f32, b| a + b,
            Sum Float64 |a: f64, b| a + b,
            Sum Complex64 |a: $crate::Complex32, b| a + b,
            Sum Complex128 |a: $crate::Complex64, b| a + b,
            Product Complex64 |a: $crate::Complex32, b| a * b,
            Product Complex128 |a: $crate::Complex64, b| a * b,
            Product Int64 i64::wrapping_mul,
            Product Float32 |a: f32, b| a * b,
            Product Float64 |a: f64, b| a * b,
            Max Bool |a: u8, b| a | b,
            Max Int32 i32::max,
            Max Int64 i64::max,
            Max UInt64 u64::max,
            Max Float32 |a: f32, b: f32| f32::from_bits(if b > a { b } else { a }.to_bits() | u32::from(b.is_nan()).wrapping_neg()),
            Max Float64 |a: f64, b: f64| f64::from_bits(if b > a { b } else { a }.to_bits() | u64::from(b.is_nan()).wrapping_neg()),
            Min Bool |a: u8, b| a & b,
            Min Int32 i32::min,
            Min Int64 i64::min,
            Min UInt64 u64::min,
            Min Float32 |a: f32, b: f32| f32::from_bits(if b < a { b } else { a }.to_bits() | u32::from(b.is_nan()).wrapping_neg()),
            Min Float64 |a: f64, b: f64| f64::from_bits(if b < a { b } else { a }.to_bits() | u64::from(b.is_nan()).wrapping_neg())
        )
    };
    ($fold:expr, $dtype:expr, $folder:ident => $body:expr; $($kind:ident $type:ident $combine:expr),*) => {
        match ($fold, $dtype) {
            $((fold @ $crate::kernel::Fold::$kind, dtype @ $crate::DType::$type) => {
                let $folder = $crate::cpu::fold::Folder::new(fold, dtype, $combine);
                $body
            })*
            (fold, dtype) => unreachable!("{fold:?} does not accumulate in {dtype}"),
        }
    };
}

pub(super) use with_folder;
