//! Convolution, pooling and resizing.

use wasm_bindgen::JsValue;

use crate::js::args::FromArg;
use crate::js::declare::entries;
use crate::js::output::IntoJs;
use crate::js::stack::Arg;
use crate::nn::functional::{self as F, *};
use crate::{Result, Tensor};

impl<'a> FromArg<'a> for Extent {
    fn typescript() -> String {
        "number | readonly number[]".into()
    }

    fn expected() -> String {
        "a size or an array of them".into()
    }

    fn from_arg(arg: &'a Arg, all: &'a [Arg]) -> Result<Option<Self>> {
        Ok(Vec::from_arg(arg, all)?.map(|sizes: Vec<usize>| sizes[..].into()))
    }
}

impl<'a> FromArg<'a> for Padding {
    fn typescript() -> String {
        "number | readonly number[] | 'same' | 'valid'".into()
    }

    fn expected() -> String {
        "a size, an array of them, \"same\" or \"valid\"".into()
    }

    fn from_arg(arg: &'a Arg, all: &'a [Arg]) -> Result<Option<Self>> {
        Ok(match <&str>::from_arg(arg, all)? {
            Some("same") => Some(Self::Same),
            Some("valid") => Some(0.into()),
            _ => Extent::from_arg(arg, all)?.map(Self::Each),
        })
    }
}

impl IntoJs for Extent {
    fn typescript() -> String {
        "number | number[]".into()
    }

    fn into_js(self) -> JsValue {
        if let [size] = self.0[..] { size.into_js() } else { self.0.to_vec().into_js() }
    }
}

impl IntoJs for Padding {
    fn typescript() -> String {
        "number | number[] | 'same'".into()
    }

    fn into_js(self) -> JsValue {
        if let Self::Each(amounts) = self { amounts.into_js() } else { "same".into() }
    }
}

/// The values, or with `indices` the values and their positions.
fn greatest(
    input: &Tensor,
    options: MaxPool,
    indices: bool,
    alone: fn(&Tensor, MaxPool) -> Result<Tensor>,
    located: fn(&Tensor, MaxPool) -> Result<(Tensor, Tensor)>,
) -> Result<JsValue> {
    if indices {
        located(input, options).map(IntoJs::into_js)
    } else {
        alone(input, options).map(IntoJs::into_js)
    }
}

/// Sizes for the last dimensions of `input`, where `null` stands for its own.
fn or_own(sizes: &[Option<usize>], input: &Tensor) -> Extent {
    let own = input
        .shape()
        .iter()
        .skip(input.ndim().saturating_sub(sizes.len()))
        .copied()
        .chain(std::iter::repeat(0));
    Extent(sizes.iter().zip(own).map(|(size, own)| size.unwrap_or(own)).collect())
}

entries! {
    #[section = "Convolution and pooling"]
    #[namespace = "nn.functional"] conv1d(input: &Tensor, weight: &Tensor, bias: &Tensor [?], stride: Extent [Conv], padding: Padding [Conv], dilation: Extent [Conv], groups: usize [Conv]; padding_mode: PaddingMode [Conv]) => F::conv1d(input, weight, bias, Conv { stride, padding, dilation, groups, padding_mode });
    #[namespace = "nn.functional"] conv2d(input: &Tensor, weight: &Tensor, bias: &Tensor [?], stride: Extent [Conv], padding: Padding [Conv], dilation: Extent [Conv], groups: usize [Conv]; padding_mode: PaddingMode [Conv]) => F::conv2d(input, weight, bias, Conv { stride, padding, dilation, groups, padding_mode });
    #[namespace = "nn.functional"] conv3d(input: &Tensor, weight: &Tensor, bias: &Tensor [?], stride: Extent [Conv], padding: Padding [Conv], dilation: Extent [Conv], groups: usize [Conv]; padding_mode: PaddingMode [Conv]) => F::conv3d(input, weight, bias, Conv { stride, padding, dilation, groups, padding_mode });
    #[namespace = "nn.functional"] conv_transpose1d(input: &Tensor, weight: &Tensor, bias: &Tensor [?], stride: Extent [ConvTranspose], padding: Extent [ConvTranspose], output_padding: Extent [ConvTranspose], groups: usize [ConvTranspose], dilation: Extent [ConvTranspose]) => F::conv_transpose1d(input, weight, bias, ConvTranspose { stride, padding, output_padding, groups, dilation });
    #[namespace = "nn.functional"] conv_transpose2d(input: &Tensor, weight: &Tensor, bias: &Tensor [?], stride: Extent [ConvTranspose], padding: Extent [ConvTranspose], output_padding: Extent [ConvTranspose], groups: usize [ConvTranspose], dilation: Extent [ConvTranspose]) => F::conv_transpose2d(input, weight, bias, ConvTranspose { stride, padding, output_padding, groups, dilation });
    #[namespace = "nn.functional"] conv_transpose3d(input: &Tensor, weight: &Tensor, bias: &Tensor [?], stride: Extent [ConvTranspose], padding: Extent [ConvTranspose], output_padding: Extent [ConvTranspose], groups: usize [ConvTranspose], dilation: Extent [ConvTranspose]) => F::conv_transpose3d(input, weight, bias, ConvTranspose { stride, padding, output_padding, groups, dilation });
    /// The greatest element of each window over one dimension. With `returnIndices`, it gives those and their positions.
    #[namespace = "nn.functional"] #[module = "MaxPool1d"] #[returns = "Pooled"] max_pool1d(input: &Tensor, kernel_size: Extent, stride: Extent [?], padding: Extent [MaxPool], dilation: Extent [MaxPool], ceil_mode: bool [MaxPool], return_indices: bool = false) => greatest(input, MaxPool { kernel_size, stride, padding, dilation, ceil_mode }, return_indices, F::max_pool1d, F::max_pool1d_with_indices);
    /// The greatest element of each window over two dimensions. With `returnIndices`, it gives those and their positions.
    #[namespace = "nn.functional"] #[module = "MaxPool2d"] #[returns = "Pooled"] max_pool2d(input: &Tensor, kernel_size: Extent, stride: Extent [?], padding: Extent [MaxPool], dilation: Extent [MaxPool], ceil_mode: bool [MaxPool], return_indices: bool = false) => greatest(input, MaxPool { kernel_size, stride, padding, dilation, ceil_mode }, return_indices, F::max_pool2d, F::max_pool2d_with_indices);
    /// The greatest element of each window over three dimensions. With `returnIndices`, it gives those and their positions.
    #[namespace = "nn.functional"] #[module = "MaxPool3d"] #[returns = "Pooled"] max_pool3d(input: &Tensor, kernel_size: Extent, stride: Extent [?], padding: Extent [MaxPool], dilation: Extent [MaxPool], ceil_mode: bool [MaxPool], return_indices: bool = false) => greatest(input, MaxPool { kernel_size, stride, padding, dilation, ceil_mode }, return_indices, F::max_pool3d, F::max_pool3d_with_indices);
    /// The mean of each window over one dimension.
    #[namespace = "nn.functional"] #[module = "AvgPool1d"] avg_pool1d(input: &Tensor, kernel_size: Extent, stride: Extent [?], padding: Extent [AvgPool], ceil_mode: bool [AvgPool], count_include_pad: bool [AvgPool], divisor_override: i64 [?]) => F::avg_pool1d(input, AvgPool { kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override });
    /// The mean of each window over two dimensions.
    #[namespace = "nn.functional"] #[module = "AvgPool2d"] avg_pool2d(input: &Tensor, kernel_size: Extent, stride: Extent [?], padding: Extent [AvgPool], ceil_mode: bool [AvgPool], count_include_pad: bool [AvgPool], divisor_override: i64 [?]) => F::avg_pool2d(input, AvgPool { kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override });
    /// The mean of each window over three dimensions.
    #[namespace = "nn.functional"] #[module = "AvgPool3d"] avg_pool3d(input: &Tensor, kernel_size: Extent, stride: Extent [?], padding: Extent [AvgPool], ceil_mode: bool [AvgPool], count_include_pad: bool [AvgPool], divisor_override: i64 [?]) => F::avg_pool3d(input, AvgPool { kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override });
    /// The means of windows that share one dimension evenly among `outputSize` places.
    #[namespace = "nn.functional"] #[module = "AdaptiveAvgPool1d"] adaptive_avg_pool1d(input: &Tensor, output_size: Vec<Option<usize>>) => F::adaptive_avg_pool1d(input, or_own(&output_size, input));
    /// The means of windows that share two dimensions evenly among `outputSize` places.
    #[namespace = "nn.functional"] #[module = "AdaptiveAvgPool2d"] adaptive_avg_pool2d(input: &Tensor, output_size: Vec<Option<usize>>) => F::adaptive_avg_pool2d(input, or_own(&output_size, input));
    /// The means of windows that share three dimensions evenly among `outputSize` places.
    #[namespace = "nn.functional"] #[module = "AdaptiveAvgPool3d"] adaptive_avg_pool3d(input: &Tensor, output_size: Vec<Option<usize>>) => F::adaptive_avg_pool3d(input, or_own(&output_size, input));
    #[namespace = "nn.functional"] #[module = "Upsample"] interpolate(input: &Tensor, size: Extent [?], scale_factor: Vec<f64> [?], mode: InterpolateMode [Interpolate], align_corners: bool [?]) => F::interpolate(input, Interpolate { size, scale_factor, mode, align_corners });
}
