//! 3×3 convolution by Winograd's F(2×2, 3×3), which takes 16 multiplications for a tile of four places, not 36.
//!
//! Its transforms only add and halve, so it is as accurate as the plain sum. Larger tiles are not.

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayViewMut3, Axis};

use super::Operands;
use crate::Result;
use crate::cpu::frame::Frame;
use crate::cpu::matmul::tile::{Tile, with_tile};
use crate::cpu::vector::{Float, Lanes};
use crate::cpu::walk::gather;
use crate::cpu::{Buffer, parallel};
use crate::kernel::maths::Real;
use crate::kernel::{Convolution, Slide, Window};

/// Fewer channels or filters leave the transforms most of the work.
const LEAST_BREADTH: usize = 16;
/// The least tiles in an image, and in all, that repay the spare ones and the transform of the filters.
const LEAST_TILES: [usize; 2] = [36, if cfg!(target_family = "wasm") { 48 } else { 160 }];
/// About the bytes of the transformed inputs and products of one band, which stay in L2.
const BAND_BYTES: usize = 512 << 10;
/// Keeps the sixteen streams of a transform off the same cache sets.
const SKEW: usize = 16;

pub(super) fn suits(task: &Convolution) -> bool {
    let ([depth, plane @ ..], [images, _, channels, filters]) = (task.window.0, task.sizes());
    let tiles: usize = plane.iter().map(|slide| slide.places.div_ceil(2)).product();
    let fits = |slide: &Slide| (slide.taps, slide.stride, slide.dilation) == (3, 1, 1) && slide.places >= 8;
    !task.of_filters
        && depth == Slide::NONE
        && plane.iter().all(fits)
        && channels.min(filters) >= LEAST_BREADTH
        && tiles >= LEAST_TILES[0]
        && images * tiles >= LEAST_TILES[1]
}

/// Returns false if a result is not finite: the transforms turn an infinity into NaN, which the plain sum may not.
pub(super) fn run<T: Float>(operands: Operands<T>, output: &mut [T]) -> Result<bool> {
    let (task, [images, groups, channels, filters]) = (operands.task, operands.task.sizes());
    let [_, height, width] = task.window.0;
    let transformed = with_tile!(transform_filters::<T>(operands))?;
    // A large set of filters is read once for each band, and then cannot stay in cache anyway.
    let tiles = (BAND_BYTES / (16 * size_of::<T>() * (channels + filters))).max(64);
    let tile_rows = height.places.div_ceil(2);
    let rows = 2 * tile_rows.div_ceil(tile_rows.div_ceil(tiles.div_ceil(width.places.div_ceil(2))));

    let mut bands = Vec::new();
    for (planes, index) in output.chunks_mut(filters * task.window.places()).zip(0..images * groups) {
        let mut rest =
            ArrayViewMut3::from_shape((filters, height.places, width.places), planes).expect("it fits");
        for top in (0..height.places).step_by(rows) {
            let result;
            (result, rest) = rest.split_at(Axis(1), rows.min(height.places - top));
            bands.push(Band { index, top, result, finite: true });
        }
    }
    let cost = (bands.len() * rows * width.places).saturating_mul(channels * filters) / 2;
    parallel::split(&mut bands, 1, cost, |_, bands| {
        bands
            .iter_mut()
            .try_for_each(|band| with_tile!(convolve::<T>(operands, transformed.elements(), band)))
    })?;
    Ok(bands.iter().all(|band| band.finite))
}

/// Some rows of the result, for all the filters of one image and group.
struct Band<'a, T> {
    index: usize,
    top: usize,
    result: ArrayViewMut3<'a, T>,
    finite: bool,
}

/// Transforms three taps, of each of several filters, into four.
#[inline(always)]
fn widen<T: Float, const N: usize>([a, b, c]: [[T; N]; 3]) -> [[T; N]; 4] {
    let half = T::from_f64(0.5);
    [
        a,
        std::array::from_fn(|n| (a[n] + c[n] + b[n]) * half),
        std::array::from_fn(|n| (a[n] + c[n] - b[n]) * half),
        c,
    ]
}

/// The filters as `[groups, strips, 16, channels, ROWS]`.
#[inline(always)]
fn transform_filters<S: Simd, T: Float, const ROWS: usize, const VECTORS: usize>(
    _: S,
    operands: Operands<T>,
) -> Result<Buffer> {
    let [_, groups, channels, filters] = operands.task.sizes();
    let strips = filters.div_ceil(ROWS);
    let mut transformed =
        Buffer::for_elements((groups * strips * ROWS * channels).saturating_mul(16), size_of::<T>())?;
    let mut packed = Buffer::for_elements(9 * channels * ROWS, size_of::<T>())?;
    for (strip, index) in transformed.elements_mut::<T>().chunks_mut(16 * channels * ROWS).zip(0..) {
        let first = index % strips * ROWS;
        let weights = operands
            .filters(index / strips)
            .slice_axis_move(Axis(0), (first..filters.min(first + ROWS)).into());
        crate::cpu::matrix::copy_matrix(weights.t(), packed.elements_mut::<T>(), ROWS);
        let strip = strip.as_chunks_mut::<ROWS>().0;
        for (channel, taps) in
            packed.elements::<T>().as_chunks::<ROWS>().0.as_chunks::<9>().0.iter().enumerate()
        {
            let rows = [
                widen([taps[0], taps[1], taps[2]]),
                widen([taps[3], taps[4], taps[5]]),
                widen([taps[6], taps[7], taps[8]]),
            ];
            for x in 0..4 {
                for (y, weights) in widen([rows[0][x], rows[1][x], rows[2][x]]).into_iter().enumerate() {
                    strip[(4 * y + x) * channels + channel] = weights;
                }
            }
        }
    }
    Ok(transformed)
}

#[inline(always)]
fn convolve<S: Simd, T: Float, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    operands: Operands<T>,
    transformed: &[T],
    band: &mut Band<T>,
) -> Result<()> {
    let ([_, groups, channels, filters], [_, down, across]) = (operands.task.sizes(), operands.task.window.0);
    let (lanes, (_, height, width)) = (Lanes::<S, T>::LEN, band.result.dim());
    let tiled =
        |slide: Slide, places: usize| Slide { places: places.div_ceil(2), taps: 4, stride: 2, ..slide };
    let down = Slide { padding: down.padding - band.top as isize, ..down };
    let frame = Frame::new(&Window::new(&[tiled(down, height), tiled(across, width)]))?;
    // Tiles are numbered by their address in the frame, which leaves a spare one after each row.
    let (taps, pitch) = (frame.taps()?, frame.pitch());
    let (tiles, panel) = ((height.div_ceil(2) * pitch - 1).next_multiple_of(lanes), VECTORS * lanes);
    let (input_step, sum_step) = (channels * tiles.next_multiple_of(panel) + SKEW, ROWS * tiles + SKEW);

    let mut held = frame.blank(1, T::zero())?;
    let mut scratch = Buffer::for_elements(16 * (input_step + sum_step) + 4 * tiles, size_of::<T>())?;
    let (inputs, rest) = scratch.elements_mut::<T>().split_at_mut(16 * input_step);
    let (sums, lines) = rest.split_at_mut(16 * sum_step);
    for channel in 0..channels {
        frame.hold(operands.plane(band.index * channels + channel), held.elements_mut());
        for tile in (0..tiles).step_by(lanes) {
            let target = &mut inputs[(tile / panel * channels * panel) + channel * panel + tile % panel..];
            transform_input(simd, &held.elements()[tile..], &taps, target, input_step);
        }
    }

    let strips = transformed.chunks(16 * channels * ROWS).skip(band.index % groups * filters.div_ceil(ROWS));
    let mut excess = Lanes::splat(simd, T::zero());
    for (strip, mut result) in strips.zip(band.result.axis_chunks_iter_mut(Axis(0), ROWS)) {
        for (part, weights) in strip.chunks(channels * ROWS).enumerate() {
            for first in (0..tiles).step_by(panel) {
                let tile = Tile {
                    depth: channels,
                    a: weights.as_ptr(),
                    a_strides: [1, ROWS as isize],
                    b: inputs[part * input_step + first * channels..][..channels * panel].as_ptr(),
                    b_pitch: panel,
                    c: sums[part * sum_step..][..ROWS * tiles][first..].as_mut_ptr(),
                    c_pitch: tiles,
                    accumulate: false,
                };
                // SAFETY: the three slices above hold the tile's rows, columns and depth.
                unsafe {
                    tile.compute::<S, ROWS, VECTORS>(simd, result.len_of(Axis(0)), panel.min(tiles - first))
                };
            }
        }
        for (filter, plane) in result.outer_iter_mut().enumerate() {
            for tile in (0..tiles).step_by(lanes) {
                let [upper, lower] = transform_sums(simd, &sums[filter * tiles + tile..], sum_step);
                for (line, [left, right]) in [(0, upper), (2 * tiles, lower)] {
                    excess = (left + right).mul_add(excess.of(0.0), excess);
                    let (low, high) = left.0.interleave(right.0);
                    left.with(low).store(&mut lines[line + 2 * tile..]);
                    left.with(high).store(&mut lines[line + 2 * tile + lanes..]);
                }
            }
            for (y, row) in plane.into_slice().expect("its rows are adjacent").chunks_mut(width).enumerate() {
                gather(lines, y % 2 * 2 * tiles + y / 2 * 2 * pitch, 1, row);
            }
        }
    }
    band.finite = excess.0.reduce_sum().is_finite();
    Ok(())
}

/// Transforms a vector of tiles, whose elements are at `taps`, into sixteen vectors that are `step` apart.
#[inline(always)]
fn transform_input<S: Simd, T: Float>(simd: S, frame: &[T], taps: &[usize], target: &mut [T], step: usize) {
    #[inline(always)]
    fn row<S: Simd, T: Float>(simd: S, frame: &[T], taps: &[usize]) -> [Lanes<S, T>; 4] {
        let (a, b) = (Lanes::load(simd, &frame[taps[0]..]), Lanes::load(simd, &frame[taps[1]..]));
        let (c, d) = (Lanes::load(simd, &frame[taps[2]..]), Lanes::load(simd, &frame[taps[3]..]));
        [a - c, b + c, c - b, b - d]
    }
    // In this order, no more than three rows are live at once.
    let (second, third) = (row(simd, frame, &taps[4..]), row(simd, frame, &taps[8..]));
    for (x, first) in row(simd, frame, taps).into_iter().enumerate() {
        (first - third[x]).store(&mut target[x * step..]);
        (second[x] + third[x]).store(&mut target[(4 + x) * step..]);
        (third[x] - second[x]).store(&mut target[(8 + x) * step..]);
    }
    for (x, fourth) in row(simd, frame, &taps[12..]).into_iter().enumerate() {
        (second[x] - fourth).store(&mut target[(12 + x) * step..]);
    }
}

/// The two rows of a vector of tiles, from sixteen vectors of sums that are `step` apart.
#[inline(always)]
fn transform_sums<S: Simd, T: Float>(simd: S, sums: &[T], step: usize) -> [[Lanes<S, T>; 2]; 2] {
    #[inline(always)]
    fn narrow<R: Real>([a, b, c, d]: [R; 4]) -> [R; 2] {
        [a + b + c, b - c - d]
    }
    let mut columns = [[Lanes::splat(simd, T::zero()); 2]; 4];
    for (x, column) in columns.iter_mut().enumerate() {
        let (a, b) = (Lanes::load(simd, &sums[x * step..]), Lanes::load(simd, &sums[(4 + x) * step..]));
        let (c, d) =
            (Lanes::load(simd, &sums[(8 + x) * step..]), Lanes::load(simd, &sums[(12 + x) * step..]));
        *column = narrow([a, b, c, d]);
    }
    let [a, b, c, d] = columns;
    [narrow([a[0], b[0], c[0], d[0]]), narrow([a[1], b[1], c[1], d[1]])]
}
