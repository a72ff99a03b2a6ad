//! The norms that work on rows, and what batch norm shares with them.

use crate::error::{Result, TryVec, ensure};
use crate::kernel::{Norm, Routine};
use crate::ops::Takes;
use crate::{Dims, Reduce, Tensor, is_grad_enabled};

/// What the norms add to a variance unless they are told otherwise.
pub const NORM_EPS: f64 = 1e-5;
/// Longer rows are too much work for the one GPU workgroup that the kernel gives each.
const LONGEST_GPU_ROW: usize = 1 << 16;

/// An optional parameter in the dtype of `x`, once its shape is checked. As in PyTorch, it may be wider than the input.
pub(super) fn parameter(
    op: &'static str,
    what: &str,
    given: Option<&Tensor>,
    shape: &[usize],
    x: &Tensor,
) -> Result<Option<Tensor>> {
    let Some(given) = given else { return Ok(None) };
    ensure!(
        given.shape() == shape,
        Shape,
        op,
        "the {what} has shape {:?}, where {shape:?} is needed",
        given.shape()
    );
    x.check_alike(op, &given.to(given.dtype().arithmetic())?)?;
    given.to(x.dtype()).map(Some)
}

/// A checked weight and bias.
pub(super) struct Affine(pub [Option<Tensor>; 2]);

impl Affine {
    fn new(
        op: &'static str,
        weight: Option<&Tensor>,
        bias: Option<&Tensor>,
        shape: &[usize],
        x: &Tensor,
    ) -> Result<Self> {
        Ok(Self([parameter(op, "weight", weight, shape, x)?, parameter(op, "bias", bias, shape, x)?]))
    }

    /// For the channels in dimension 1 of `x`.
    pub(super) fn of_channels(
        op: &'static str,
        weight: Option<&Tensor>,
        bias: Option<&Tensor>,
        x: &Tensor,
    ) -> Result<Self> {
        ensure!(
            x.ndim() >= 2,
            Shape,
            op,
            "the input needs a batch and channels, but has shape {:?}",
            x.shape()
        );
        let [weight, bias] = Self::new(op, weight, bias, &x.shape()[1..2], x)?
            .0
            .map(|own| own.map(|own| own.lying_along(1, x.ndim())));
        Ok(Self([weight.transpose()?, bias.transpose()?]))
    }

    fn apply(&self, x: Tensor) -> Result<Tensor> {
        let scaled = self.0[0].iter().try_fold(x, |x, weight| x * weight)?;
        self.0[1].iter().try_fold(scaled, |x, bias| x + bias)
    }
}

/// The mean over `dims`, if `centred`, and the mean square about it.
pub(super) fn moments(x: &Tensor, dims: &Dims, centred: bool) -> Result<[Tensor; 2]> {
    let mean = if centred { x.mean(Reduce::keeping(dims.clone()))? } else { x.constant(0) };
    let variance = (x - &mean)?.square()?.mean(Reduce::keeping(dims.clone()))?;
    Ok([mean, variance])
}

/// Normalises the rows that `shape` covers at the end of `x`, with a weight and a bias of that shape.
fn rows(
    op: &'static str,
    x: &Tensor,
    shape: &[usize],
    centred: bool,
    eps: f64,
    affine: &Affine,
) -> Result<Tensor> {
    let (len, Affine([weight, bias])) = (shape.iter().product(), affine);
    let dims = Dims(Some((1..=shape.len() as isize).map(|dim| -dim).collect()));
    if x.numel() == 0 || (x.device().is_gpu() && len > LONGEST_GPU_ROW) {
        let [mean, variance] = moments(x, &dims, centred)?;
        return affine.apply(((x - mean)? * (variance + eps)?.rsqrt())?);
    }
    if let (None, Some(bias)) = (weight, bias) {
        return rows(op, x, shape, centred, eps, &Affine([None, None]))? + bias;
    }
    let norm = Norm { len, centred, eps };
    let y = row_kernel(Routine::Norm(norm), x, &[weight, bias].into_iter().flatten().collect::<Vec<_>>())?;

    let for_input = move |g: &Tensor, [x, weight]: [&Tensor; 2]| {
        let g = if weight.ndim() == 0 { g.clone() } else { (g * weight)? };
        if !is_grad_enabled() {
            return row_kernel(Routine::NormGradient(norm), &g, &[x]);
        }
        let ([mean, variance], over) = (moments(x, &dims, centred)?, Reduce::keeping(dims.clone()));
        let scale = (variance + eps)?.rsqrt()?;
        let (unit, level) =
            (((x - mean)? * &scale)?, if centred { g.mean(over.clone())? } else { g.constant(0) });
        ((&g - level)? - &unit * (&g * &unit)?.mean(over)?)? * scale
    };
    let mut record = y.record(op).wrt(x, [x, weight.as_ref().unwrap_or(&x.constant(1))], for_input);
    if let Some(weight) = weight {
        let shape = shape.to_vec();
        record = record
            .wrt(weight, [x], move |g, [x]| g * rows(op, x, &shape, centred, eps, &Affine([None, None])));
    }
    bias.iter().fold(record, |record, bias| record.through(bias)).finish()
}

fn row_kernel(routine: Routine, input: &Tensor, operands: &[&Tensor]) -> Result<Tensor> {
    let operands = operands.iter().map(|operand| Ok(operand.snapshot().packed(None)?.value)).try_vec()?;
    let outputs = input.snapshot().produce_all(
        routine,
        &operands.iter().collect::<Vec<_>>(),
        &[(input.dtype(), input.shape())],
    )?;
    Ok(Tensor::new(outputs[0].clone()))
}

fn check_trailing(op: &'static str, input: &Tensor, shape: &[usize]) -> Result<()> {
    let fits = !shape.is_empty() && input.shape().ends_with(shape);
    ensure!(
        fits,
        Shape,
        op,
        "an input of shape {:?} does not end in the normalised shape {shape:?}",
        input.shape()
    );
    Ok(())
}

/// Gives the last dimensions, which have `normalized_shape`, mean zero and variance one, then scales and shifts them.
pub fn layer_norm(
    input: &Tensor,
    normalized_shape: impl AsRef<[usize]>,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    eps: f64,
) -> Result<Tensor> {
    const OP: &str = "layer_norm";
    let shape = normalized_shape.as_ref();
    check_trailing(OP, input, shape)?;
    input.widened(OP, Takes::Floats, |x| {
        rows(OP, x, shape, true, eps, &Affine::new(OP, weight, bias, shape, x)?)
    })
}

/// Divides the last dimensions, which have `normalized_shape`, by their root mean square, then scales them. By
/// default `eps` is the precision of the arithmetic.
pub fn rms_norm(
    input: &Tensor,
    normalized_shape: impl AsRef<[usize]>,
    weight: Option<&Tensor>,
    eps: Option<f64>,
) -> Result<Tensor> {
    const OP: &str = "rms_norm";
    let shape = normalized_shape.as_ref();
    check_trailing(OP, input, shape)?;
    let eps = eps.unwrap_or(input.dtype().epsilon());
    input.widened(OP, Takes::Floats, |x| {
        rows(OP, x, shape, false, eps, &Affine::new(OP, weight, None, shape, x)?)
    })
}

/// Gives each group of each sample's channels mean zero and variance one, then scales and shifts each channel.
pub fn group_norm(
    input: &Tensor,
    num_groups: usize,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    eps: f64,
) -> Result<Tensor> {
    const OP: &str = "group_norm";
    input.widened(OP, Takes::Floats, |x| {
        let (affine, shape) = (Affine::of_channels(OP, weight, bias, x)?, x.shape());
        let fits = num_groups > 0 && shape[1].is_multiple_of(num_groups);
        ensure!(
            fits,
            Argument,
            OP,
            "the channels of shape {shape:?} cannot be shared among {num_groups} groups"
        );
        let len = shape[1..].iter().product::<usize>() / num_groups;
        let grouped = x.reshaped(&[shape[0], num_groups, len])?;
        affine.apply(rows(OP, &grouped, &[len], true, eps, &Affine([None, None]))?.reshaped(shape)?)
    })
}
