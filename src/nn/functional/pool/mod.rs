//! Pooling: its options, and the windows that they give.

mod average;
mod max;

pub(super) use average::adaptive_avg_pool;

use super::extent::{Extent, Proposal, Slides, check_images, settle, shape_with};
use crate::error::{Result, ensure};
use crate::layout::{Shape, check_shape};
use crate::{DType, Tensor};
use average::avg_pool;
use max::max_pool;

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
