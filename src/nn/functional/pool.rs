//! Pooling.

use super::correlation::Correlation;
use super::extent::{Extent, Proposal, Slides, check_images, settle, shape_with};
use crate::error::{Result, ensure, named};
use crate::kernel::{Routine, Slide, Window};
use crate::layout::{Shape, check_shape};
use crate::ops::Takes;
use crate::{DType, Reduce, Tensor, is_grad_enabled, no_grad};

/// Windows are counted in a float32.
const MOST_TAPS: usize = 1 << 24;

/// The options of [`max_pool2d`] and its kin. A kernel size converts to it.
#[derive(Clone, Debug)]
pub struct MaxPool {
    /// The size of a window.
    pub kernel_size: Extent,
    /// The step between windows, by default their size.
    pub stride: Option<Extent>,
    /// What is added at both ends, at most half a window. It is never the greatest.
    pub padding: Extent,
    /// The step between the elements of a window.
    pub dilation: Extent,
    /// Whether a last window may run off the end.
    pub ceil_mode: bool,
}

impl<T: Into<Extent>> From<T> for MaxPool {
    fn from(size: T) -> Self {
        Self {
            kernel_size: size.into(),
            stride: None,
            padding: 0.into(),
            dilation: 1.into(),
            ceil_mode: false,
        }
    }
}

impl Default for MaxPool {
    fn default() -> Self {
        1.into()
    }
}

/// The options of [`avg_pool2d`] and its kin. A kernel size converts to it.
#[derive(Clone, Debug)]
pub struct AvgPool {
    /// The size of a window.
    pub kernel_size: Extent,
    /// The step between windows, by default their size.
    pub stride: Option<Extent>,
    /// The zeros at both ends, at most half a window.
    pub padding: Extent,
    /// Whether a last window may run off the end.
    pub ceil_mode: bool,
    /// Whether the padding counts towards the divisor.
    pub count_include_pad: bool,
    /// A divisor for every window.
    pub divisor_override: Option<i64>,
}

impl<T: Into<Extent>> From<T> for AvgPool {
    fn from(size: T) -> Self {
        let MaxPool { kernel_size, stride, padding, ceil_mode, .. } = size.into().into();
        Self { kernel_size, stride, padding, ceil_mode, count_include_pad: true, divisor_override: None }
    }
}

impl Default for AvgPool {
    fn default() -> Self {
        1.into()
    }
}

macro_rules! ranks {
    ($($rank:literal $words:literal: $max:ident, $located:ident, $avg:ident, $adaptive:ident;)*) => {$(
        #[doc = concat!("The greatest element of each window over the last ", $words, ".")]
        pub fn $max(input: &Tensor, options: impl Into<MaxPool>) -> Result<Tensor> {
            max_pool(stringify!($max), $rank, input, &options.into(), false).map(|(values, _)| values)
        }

        #[doc = concat!("[`", stringify!($max), "`], with the int64 position of each result in its flattened plane.")]
        pub fn $located(input: &Tensor, options: impl Into<MaxPool>) -> Result<(Tensor, Tensor)> {
            let (values, indices) = max_pool(stringify!($max), $rank, input, &options.into(), true)?;
            Ok((values, indices.expect("they were asked for").to(DType::Int64)?))
        }

        #[doc = concat!("The mean of each window over the last ", $words, ".")]
        pub fn $avg(input: &Tensor, options: impl Into<AvgPool>) -> Result<Tensor> {
            avg_pool(stringify!($avg), $rank, input, &options.into())
        }

        #[doc = concat!("The means of windows that share the last ", $words, " evenly among `output_size` places.")]
        pub fn $adaptive(input: &Tensor, output_size: impl Into<Extent>) -> Result<Tensor> {
            adaptive_avg_pool(stringify!($adaptive), $rank, input, &output_size.into())
        }
    )*};
}

ranks! {
    1 "dimension": max_pool1d, max_pool1d_with_indices, avg_pool1d, adaptive_avg_pool1d;
    2 "two dimensions": max_pool2d, max_pool2d_with_indices, avg_pool2d, adaptive_avg_pool2d;
    3 "three dimensions": max_pool3d, max_pool3d_with_indices, avg_pool3d, adaptive_avg_pool3d;
}

/// The windows over the last `rank` dimensions, and the shape of the result.
fn windows(op: &'static str, rank: usize, input: &Tensor, options: &MaxPool) -> Result<(Slides, Shape)> {
    check_images(op, input, rank)?;
    let MaxPool { kernel_size, stride, padding, dilation, ceil_mode } = options;
    let stride = stride.as_ref().filter(|stride| !stride.0.is_empty()).unwrap_or(kernel_size);
    let (taps, stride) = (kernel_size.each(op, "kernel size", rank, 1)?, stride.each(op, "stride", rank, 1)?);
    let (padding, dilation) =
        (padding.each(op, "padding", rank, 0)?, dilation.each(op, "dilation", rank, 1)?);
    let fits = (0..rank).all(|dim| padding[dim] <= taps[dim] / 2);
    ensure!(fits, Argument, op, "the padding {padding:?} is more than half of the kernel size {taps:?}");
    let (leading, sizes) = input.shape().split_at(input.ndim() - rank);
    let proposals = (0..rank).map(|dim| {
        let own = Proposal::new([sizes[dim], taps[dim], stride[dim], dilation[dim], padding[dim]]);
        let places = own.places(if *ceil_mode { own.stride - 1 } else { 0 });
        // No window starts in the padding at the end.
        (own, places - i64::from(*ceil_mode && (places - 1) * own.stride >= own.input + own.padding))
    });
    let slides = settle(op, input.shape(), &proposals.collect::<Vec<_>>())?;
    let shape = shape_with(leading, &slides, |slide| slide.places);
    check_shape(op, &shape).map(|_| (slides, shape))
}

/// The values, and their int32 positions if `locate` is set.
fn max_pool(
    op: &'static str,
    rank: usize,
    input: &Tensor,
    options: &MaxPool,
    locate: bool,
) -> Result<(Tensor, Option<Tensor>)> {
    let ((slides, shape), dtype) =
        (windows(op, rank, input, options)?, Takes::Numbers.check(op, input.dtype())?);
    Takes::Floats.check(op, dtype).or_else(|_| Takes::Integers.check(op, dtype))?;
    let window = Window::new(&slides);
    ensure!(
        window.taps() <= MOST_TAPS,
        Limit,
        op,
        "a window of {} elements is past the limit of {MOST_TAPS}",
        window.taps()
    );
    named(op, || {
        if input.numel() == 0 {
            return Ok((
                input.reshaped(&shape)?,
                Some(Tensor::zeros(&shape, (DType::Int32, input.device()))?),
            ));
        }
        let x = input.to(if dtype.is_float() { dtype.arithmetic() } else { DType::Float64 })?;
        let locate = locate || !dtype.is_float() || (x.requires_grad() && is_grad_enabled());
        let results = &[(x.dtype(), &shape[..]), (DType::Int32, &shape[..])][..1 + usize::from(locate)];
        let mut outputs = x
            .snapshot()
            .produce_all(Routine::MaxPool(window.into()), &[], results)?
            .into_iter()
            .map(Tensor::new);
        let (values, indices) = (outputs.next().expect("there is an output"), outputs.next());
        let values = match &indices {
            Some(indices) if !dtype.is_float() => picked(input, indices, window)?,
            Some(indices) => with_gradient(&values, &x, indices, window)?,
            None => values,
        };
        Ok((values.to(dtype)?, indices))
    })
}

/// The elements of each plane at its `indices`.
fn picked(x: &Tensor, indices: &Tensor, window: Window) -> Result<Tensor> {
    let rows = |x: &Tensor, len: usize| x.reshaped(&[x.numel() / len, len]);
    rows(x, window.plane())?
        .pick_along("max_pool", 1, &rows(indices, window.places())?, false)?
        .reshaped(indices.shape())
}

fn with_gradient(values: &Tensor, x: &Tensor, indices: &Tensor, window: Window) -> Result<Tensor> {
    let shape = Shape::from_slice(x.shape());
    let gradient = move |g: &Tensor, [indices]: [&Tensor; 1]| {
        let spread = g.snapshot().produce_all(
            Routine::Unpool(window.into()),
            &[&indices.value()],
            &[(g.dtype(), &shape)],
        )?;
        Tensor::new(spread[0].clone())
            .record("unpool")
            .wrt(g, [indices], move |g, [indices]| picked(g, indices, window))
            .finish()
    };
    values.record("max_pool").wrt(x, [indices], gradient).finish()
}

/// The sums are a convolution of each plane with ones.
fn avg_pool(op: &'static str, rank: usize, input: &Tensor, options: &AvgPool) -> Result<Tensor> {
    let AvgPool { kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override } =
        options.clone();
    ensure!(divisor_override != Some(0), Argument, op, "the divisor must not be zero");
    let (slides, shape) =
        windows(op, rank, input, &MaxPool { stride, padding, ceil_mode, ..kernel_size.into() })?;
    input.widened(op, Takes::Floats, |x| {
        let sums = if slides
            .iter()
            .all(|slide| slide.places == 1 && slide.taps as isize - slide.padding >= slide.input as isize)
        {
            x.sum(Reduce::keeping(&[-3, -2, -1][3 - rank..]))?
        } else {
            let planes =
                shape_with(&[shape[..shape.len() - rank].iter().product(), 1], &slides, |slide| slide.input);
            let ones = x.constant(1).broadcast_to(shape_with(&[1, 1], &slides, |slide| slide.taps))?;
            Correlation { groups: 1, slides: slides.clone() }
                .apply(&x.reshaped(&planes)?, &ones)?
                .reshaped(&shape)?
        };
        match divisor_override {
            Some(divisor) => sums / divisor,
            None => sums / divisors(x, &slides, count_include_pad)?,
        }
    })
}

/// How many elements each window holds.
fn divisors(x: &Tensor, slides: &[Slide], with_padding: bool) -> Result<Tensor> {
    let (mut common, mut varying) = (1.0, None::<Tensor>);
    for (dim, slide) in slides.iter().enumerate() {
        let margin = if with_padding { slide.padding } else { 0 };
        let counts = (0..slide.places).map(|place| {
            let start = (place * slide.stride) as isize - slide.padding;
            ((start + slide.taps as isize).min(slide.input as isize + margin) - start.max(-margin)) as i32
        });
        crate::cpu::ensure_room(slide.places, size_of::<i32>())?;
        let counts: Vec<i32> = counts.collect();
        if counts.iter().all(|&count| count == counts[0]) {
            common *= f64::from(counts[0]);
        } else {
            let counts =
                Tensor::from_slice(&counts, [counts.len()], x.device())?.lying_along(dim, slides.len())?;
            varying = Some(varying.map_or_else(|| counts.to(x.dtype()), |others| others * &counts)?);
        }
    }
    varying.map_or_else(|| Ok(x.constant(common)), |varying| varying * common)
}

pub(super) fn adaptive_avg_pool(
    op: &'static str,
    rank: usize,
    input: &Tensor,
    output_size: &Extent,
) -> Result<Tensor> {
    check_images(op, input, rank)?;
    let ((leading, sizes), places) =
        (input.shape().split_at(input.ndim() - rank), output_size.each(op, "output size", rank, 0)?);
    ensure!(
        !sizes.contains(&0),
        Shape,
        op,
        "the input, of shape {:?}, must have no empty spatial dimension",
        input.shape()
    );
    check_shape(op, &[leading, &places].concat())?;
    if sizes.iter().zip(&places).all(|(size, &places)| size.is_multiple_of(places)) {
        let kernel: Shape = sizes.iter().zip(&places).map(|(size, places)| size / places).collect();
        return avg_pool(op, rank, input, &kernel[..].into());
    }
    input.widened(op, Takes::Floats, |x| {
        (leading.len()..).zip(places).try_fold(x.clone(), |x, (dim, places)| uneven_means(&x, dim, places))
    })
}

/// The means of `places` windows along one dimension, each of which is gathered as if it were the longest.
fn uneven_means(x: &Tensor, dim: usize, places: usize) -> Result<Tensor> {
    let (size, rank) = (x.shape()[dim], x.ndim());
    if places == 0 {
        return x.sliced(dim, 0, 0, 1);
    }
    let longest = size.div_ceil(places) + 1;
    let (positions, inside, counts) = no_grad(|| {
        let count = |len: usize| Tensor::arange(0, len as i64, 1, (DType::Int64, x.device()));
        let bounds = (count(places)?.unsqueeze(1)? * size)?;
        let (starts, ends) =
            (bounds.floor_divide(places)?, (&bounds + (size + places - 1))?.floor_divide(places)?);
        let positions = (&starts + count(longest)?)?;
        let inside =
            positions.lt(&ends)?.reshaped(&[&[places, longest], &vec![1; rank - dim - 1][..]].concat())?;
        Ok::<_, crate::Error>((
            positions.clamp_max(size - 1)?.flattened()?,
            inside,
            (ends - starts)?.flattened()?,
        ))
    })?;
    let split = [&x.shape()[..dim], &[places, longest], &x.shape()[dim + 1..]].concat();
    let windows = x.index_select(dim as isize, &positions)?.reshaped(&split)?;
    inside.choose(windows, 0)?.sum(dim as isize + 1)? / counts.lying_along(dim, rank)?
}
