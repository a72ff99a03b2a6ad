//! Convolutions: their options and checks.

use super::correlation::Correlation;
use super::extent::{Extent, Proposal, batched, settle};
use super::{Pad, PadMode, pad};
use crate::Tensor;
use crate::error::{Result, TryVec, ensure};
use crate::layout::{MAX_ELEMENTS, Shape};
use crate::ops::{Takes, choices, pointwise};

/// What is added around the input of a convolution. Whatever converts to an [`Extent`] converts to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Padding {
    /// So many at both ends of each dimension.
    Each(Extent),
    /// As many as keep the size of the input, with an odd one at the end. The stride must be one.
    Same,
}

impl<T: Into<Extent>> From<T> for Padding {
    fn from(amounts: T) -> Self {
        Self::Each(amounts.into())
    }
}

choices! {
    /// What the padding of a convolution holds.
    PaddingMode {
        /// Zeros.
        Zeros = "zeros",
        /// A mirror image that leaves out the edge.
        Reflect = "reflect",
        /// The edge.
        Replicate = "replicate",
        /// The other end.
        Circular = "circular",
    }
}

/// The options of [`conv1d`], [`conv2d`] and [`conv3d`].
#[derive(Clone, Debug)]
pub struct Conv {
    /// The step between windows.
    pub stride: Extent,
    /// What is added around the input.
    pub padding: Padding,
    /// The step between the elements of a window.
    pub dilation: Extent,
    /// How many separate convolutions the channels are shared among.
    pub groups: usize,
    /// What the padding holds.
    pub padding_mode: PaddingMode,
}

impl Default for Conv {
    fn default() -> Self {
        Self {
            stride: 1.into(),
            padding: 0.into(),
            dilation: 1.into(),
            groups: 1,
            padding_mode: PaddingMode::Zeros,
        }
    }
}

/// The options of [`conv_transpose2d`] and its kin, which are those of the convolution that it reverses.
#[derive(Clone, Debug)]
pub struct ConvTranspose {
    /// The step in the result for each step in the input.
    pub stride: Extent,
    /// What is cut from both ends of the result.
    pub padding: Extent,
    /// What is added to its end. It must be less than the stride or the dilation.
    pub output_padding: Extent,
    /// How many separate convolutions the channels are shared among.
    pub groups: usize,
    /// The step between the elements of a window.
    pub dilation: Extent,
}

impl Default for ConvTranspose {
    fn default() -> Self {
        Self { stride: 1.into(), padding: 0.into(), output_padding: 0.into(), groups: 1, dilation: 1.into() }
    }
}

macro_rules! ranks {
    ($($(#[$doc:meta])* $name:ident = $general:ident($rank:literal, $options:ty);)*) => {$(
        $(#[$doc])*
        pub fn $name(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, options: $options) -> Result<Tensor> {
            $general(stringify!($name), $rank, [input, weight], bias, &options)
        }
    )*};
}

ranks! {
    /// Slides filters of shape `[out, in / groups, size]` along `[batch, in, length]`.
    conv1d = conv(1, Conv);
    /// Slides filters of shape `[out, in / groups, height, width]` over `[batch, in, height, width]`.
    conv2d = conv(2, Conv);
    /// Slides filters of shape `[out, in / groups, depth, height, width]` through `[batch, in, depth, height, width]`.
    conv3d = conv(3, Conv);
    /// The gradient of `conv1d` for its input. The weight has shape `[in, out / groups, size]`.
    conv_transpose1d = conv_transpose(1, ConvTranspose);
    /// The gradient of `conv2d` for its input. The weight has shape `[in, out / groups, height, width]`.
    conv_transpose2d = conv_transpose(2, ConvTranspose);
    /// The gradient of `conv3d` for its input. The weight has shape `[in, out / groups, depth, height, width]`.
    conv_transpose3d = conv_transpose(3, ConvTranspose);
}

fn conv(
    op: &'static str,
    rank: usize,
    operands: [&Tensor; 2],
    bias: Option<&Tensor>,
    options: &Conv,
) -> Result<Tensor> {
    let Conv { stride, padding, dilation, groups, padding_mode } = options;
    let (stride, dilation) = (stride.each(op, "stride", rank, 1)?, dilation.each(op, "dilation", rank, 1)?);
    let amounts = match padding {
        Padding::Each(amounts) => Some(amounts.each(op, "padding", rank, 0)?),
        Padding::Same => None,
    };
    ensure!(
        amounts.is_some() || stride.iter().all(|&step| step == 1),
        Argument,
        op,
        "'same' padding needs a stride of 1, not {stride:?}"
    );
    layer(op, rank, *groups, operands, bias, |x, weight| {
        check_channels(op, x, weight, weight.shape()[1].saturating_mul(*groups))?;
        let proposals = (0..rank).map(|dim| {
            let padding = amounts.as_ref().map_or(0, |amounts| amounts[dim]);
            let own = Proposal::new([
                x.shape()[dim + 2],
                weight.shape()[dim + 2],
                stride[dim],
                dilation[dim],
                padding,
            ]);
            match amounts {
                Some(_) => (own, own.places(0)),
                None => (Proposal { padding: (own.span() - 1) / 2, ..own }, own.input),
            }
        });
        let (mut x, mut slides) = (x.clone(), settle(op, x.shape(), &proposals.collect::<Vec<_>>())?);
        let mode = match padding_mode {
            PaddingMode::Zeros => PadMode::Constant,
            PaddingMode::Reflect => PadMode::Reflect,
            PaddingMode::Replicate => PadMode::Replicate,
            PaddingMode::Circular => PadMode::Circular,
        };
        if mode != PadMode::Constant {
            let ends = slides.iter_mut().rev().flat_map(|slide| {
                let before = std::mem::take(&mut slide.padding);
                let after = (slide.reach() as isize - slide.input as isize - before).max(0);
                slide.input += (before + after) as usize;
                [before, after]
            });
            x = pad(&x, ends.collect::<Vec<_>>(), Pad { mode, value: None })?;
        }
        Correlation { groups: *groups, slides }.apply(&x, weight)
    })
}

fn conv_transpose(
    op: &'static str,
    rank: usize,
    operands: [&Tensor; 2],
    bias: Option<&Tensor>,
    options: &ConvTranspose,
) -> Result<Tensor> {
    let ConvTranspose { stride, padding, output_padding, groups, dilation } = options;
    let (stride, dilation) = (stride.each(op, "stride", rank, 1)?, dilation.each(op, "dilation", rank, 1)?);
    let (padding, extra) =
        (padding.each(op, "padding", rank, 0)?, output_padding.each(op, "output padding", rank, 0)?);
    let fits = (0..rank).all(|dim| extra[dim] < stride[dim].max(dilation[dim]));
    ensure!(
        fits,
        Argument,
        op,
        "the output padding {extra:?} must be less than the stride {stride:?} or the dilation {dilation:?}"
    );
    layer(op, rank, *groups, operands, bias, |x, weight| {
        check_channels(op, x, weight, weight.shape()[0])?;
        let proposals = (0..rank).map(|dim| {
            let own = Proposal::new([0, weight.shape()[dim + 2], stride[dim], dilation[dim], padding[dim]]);
            let places = x.shape()[dim + 2] as i64;
            let input =
                ((places - 1) * own.stride - 2 * own.padding).saturating_add(own.span() + extra[dim] as i64);
            ensure!(
                (1..=MAX_ELEMENTS as i64).contains(&input),
                Shape,
                op,
                "an input of shape {:?} would give a dimension of size {input}",
                x.shape()
            );
            Ok((Proposal { input, ..own }, places))
        });
        let slides = settle(op, x.shape(), &proposals.try_vec()?)?;
        Correlation { groups: *groups, slides }.transposed(x, weight)
    })
}

fn check_channels(op: &'static str, x: &Tensor, weight: &Tensor, channels: usize) -> Result<()> {
    let (own, weights) = (x.shape(), weight.shape());
    ensure!(
        own[1] == channels,
        Shape,
        op,
        "a weight of shape {weights:?} needs {channels} channels, but the input, of shape {own:?}, has {}",
        own[1]
    );
    Ok(())
}

/// What both directions share: dtypes, the optional batch dimension, and the bias.
fn layer(
    op: &'static str,
    rank: usize,
    groups: usize,
    [input, weight]: [&Tensor; 2],
    bias: Option<&Tensor>,
    slide: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    weight.check_rank(op, "the weight", rank + 2)?;
    let shape: Shape = weight.shape().into();
    ensure!(
        groups > 0 && shape[0].is_multiple_of(groups),
        Argument,
        op,
        "a weight of shape {shape:?} cannot be shared among {groups} groups"
    );
    [weight].into_iter().chain(bias).try_for_each(|parameter| input.check_alike(op, parameter))?;
    pointwise(op, Takes::Floats, [input.into(), weight.into()], |[input, weight]| {
        batched(op, input, rank, |x| {
            let y = slide(x, weight)?;
            let Some(bias) = bias else { return Ok(y) };
            let channels = y.shape()[1];
            ensure!(
                bias.shape() == [channels],
                Shape,
                op,
                "a bias of shape {:?} does not fit {channels} channels",
                bias.shape()
            );
            &y + bias.to(y.dtype())?.lying_along(1, rank + 2)
        })
    })
}
