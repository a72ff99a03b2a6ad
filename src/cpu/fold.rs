//! The folds as scalar functions, and their vector loops.

use bytemuck::Pod;

use super::simd::{end_of_vector, with_simd};
use crate::DType;
use crate::kernel::Fold;

/// From this length, a row is folded in the widest vectors.
pub(super) const LONG: usize = 128;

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
            // As a copy of the closure's own, they stay in registers.
            let starts = rows.map(<[T]>::as_ptr);
            for (index, totals) in groups.iter_mut().enumerate() {
                let mut held = *totals;
                for start in starts {
                    // SAFETY: the assertion covers this group of this row.
                    self.pairwise(&mut held, &unsafe { start.cast::<[T; 16]>().add(index).read() });
                }
                *totals = held;
                end_of_vector();
            }
            for (total, column) in rest.iter_mut().zip(16 * groups.len()..) {
                *total = rows.iter().fold(*total, |total, row| (self.combine)(total, row[column]));
            }
        });
    }

    /// Folds each row of `len` values into its entry of `totals`.
    pub fn rows(self, values: &[T], len: usize, totals: &mut [T]) {
        with_simd!(_simd => for (total, row) in totals.iter_mut().zip(values.chunks(len)) {
            [*total] = self.side_by_side([row]);
        });
    }

    /// Folds two rows of one length at once, each in blocks whose totals are combined in turn.
    #[inline(always)]
    pub fn pair(self, [first, second]: [&[T]; 2], block: usize) -> [T; 2] {
        let mut totals = [self.identity; 2];
        for (index, blocks) in first.chunks(block).zip(second.chunks(block)).enumerate() {
            let next = self.side_by_side(blocks.into());
            if index == 0 { totals = next } else { self.pairwise(&mut totals, &next) }
        }
        totals
    }

    /// The totals of rows of one length, which do not depend on how many there are.
    #[inline(always)]
    fn side_by_side<const N: usize>(self, rows: [&[T]; N]) -> [T; N] {
        let mut totals = [self.identity; N];
        match rows[0].len() {
            ..16 => (0..N).for_each(
                #[inline(always)]
                |row| totals[row] = self.serial(self.identity, rows[row]),
            ),
            16..LONG => self.in_lanes::<8, N>(rows, &mut totals),
            // Enough independent totals to hide the latency, and few enough to stay in registers.
            _ => self.in_lanes::<32, N>(rows, &mut totals),
        }
        totals
    }

    #[inline(always)]
    fn serial(self, first: T, values: &[T]) -> T {
        values.iter().copied().fold(first, self.combine)
    }

    #[inline(always)]
    fn in_lanes<const LANES: usize, const N: usize>(self, rows: [&[T]; N], results: &mut [T; N]) {
        let groups = rows[0].len() / LANES;
        assert!(groups > 0 && rows.iter().all(|row| row.len() == rows[0].len()));
        // SAFETY: by the assertion, every row has this many groups.
        let group =
            |row: usize, index: usize| unsafe { &*rows[row].as_ptr().cast::<[T; LANES]>().add(index) };
        let mut totals: [[T; LANES]; N] = std::array::from_fn(
            #[inline(always)]
            |row| *group(row, 0),
        );
        for index in 1..groups {
            end_of_vector();
            for (row, totals) in totals.iter_mut().enumerate() {
                let group = group(row, index);
                for lane in 0..LANES {
                    totals[lane] = (self.combine)(totals[lane], group[lane]);
                }
            }
        }
        // Hidden, the totals are stored as whole vectors, which keeps the loop above in that form.
        let totals = std::hint::black_box(totals);
        for row in 0..N {
            results[row] = self.across_lanes(totals[row], &rows[row][groups * LANES..]);
        }
    }

    /// Folds the totals of the lanes, and the `rest` of their row.
    #[inline(always)]
    fn across_lanes<const LANES: usize>(self, mut totals: [T; LANES], rest: &[T]) -> T {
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
        halve!(16 8);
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
