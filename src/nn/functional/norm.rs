//! Normalisation.

use smallvec::smallvec;

use crate::engine;
use crate::error::{Result, ensure, error};
use crate::kernel::{Norm as RowNorm, Routine};
use crate::ops::{Takes, pointwise};
use crate::{DType, Dims, Norm, Operand, Reduce, Tensor, is_grad_enabled, no_grad};

/// What the norms add to a variance unless they are told otherwise.
pub const NORM_EPS: f64 = 1e-5;
/// Longer rows are too much work for the one GPU workgroup that the kernel gives each.
const LONGEST_GPU_ROW: usize = 1 << 16;

/// The options of [`batch_norm`].
#[derive(Clone, Copy, Debug)]
pub struct BatchNormOptions {
    /// Whether to use the batch's own statistics, and move the running ones towards them.
    pub training: bool,
    /// How far they move.
    pub momentum: f64,
    /// What is added to the variance.
    pub eps: f64,
}

impl Default for BatchNormOptions {
    fn default() -> Self {
        Self { training: false, momentum: 0.1, eps: NORM_EPS }
    }
}

/// An optional parameter in the dtype of `x`, once its shape is checked. As in PyTorch, it may be wider than the input.
fn parameter(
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
struct Affine([Option<Tensor>; 2]);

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
    fn of_channels(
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
fn moments(x: &Tensor, dims: &Dims, centred: bool) -> Result<[Tensor; 2]> {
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
    let dims = Dims((1..=shape.len() as isize).map(|dim| Some(-dim)).collect());
    if x.numel() == 0 || (x.device().is_gpu() && len > LONGEST_GPU_ROW) {
        let [mean, variance] = moments(x, &dims, centred)?;
        return affine.apply(((x - mean)? * (variance + eps)?.rsqrt())?);
    }
    if let (None, Some(bias)) = (weight, bias) {
        return rows(op, x, shape, centred, eps, &Affine([None, None]))? + bias;
    }
    let norm = RowNorm { len, centred, eps };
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
    let operands = operands
        .iter()
        .map(|operand| Ok(operand.snapshot().packed(None)?.value))
        .collect::<Result<Vec<_>>>()?;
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
    let eps = eps.unwrap_or(if input.dtype() == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() });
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

/// Normalises each channel by the batch's statistics, or by the running ones, then scales and shifts it.
pub fn batch_norm(
    input: &Tensor,
    running_mean: Option<&Tensor>,
    running_var: Option<&Tensor>,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    BatchNormOptions { training, momentum, eps }: BatchNormOptions,
) -> Result<Tensor> {
    batch_norm_by(input, [running_mean, running_var], [weight, bias], training, momentum.into(), eps)
}

/// [`batch_norm`], with a momentum that may be a tensor.
pub(crate) fn batch_norm_by(
    input: &Tensor,
    [running_mean, running_var]: [Option<&Tensor>; 2],
    [weight, bias]: [Option<&Tensor>; 2],
    training: bool,
    momentum: Operand,
    eps: f64,
) -> Result<Tensor> {
    const OP: &str = "batch_norm";
    input.widened(OP, Takes::Floats, |x| {
        if x.shape() == [0] {
            return x.copy();
        }
        let (affine, channels) = (Affine::of_channels(OP, weight, bias, x)?, x.shape()[1]);
        let running = [("running mean", running_mean), ("running variance", running_var)];
        let [mean, variance] = running.map(|(what, given)| parameter(OP, what, given, &[channels], x));
        let running = match (mean?, variance?) {
            (Some(mean), Some(variance)) => Some([mean.detach(), variance.detach()]),
            (None, None) if training => None,
            _ => {
                return Err(error!(
                    Argument,
                    OP, "it needs both a running mean and a running variance, or in training neither"
                ));
            }
        };
        let standardised = |[mean, variance]: &[Tensor; 2]| {
            let scale =
                affine.0[0].iter().try_fold((variance + eps)?.rsqrt()?, |scale, weight| scale * weight)?;
            affine.0[1].iter().try_fold(((x - mean)? * scale)?, |y, bias| y + bias)
        };
        if let (false, Some([mean, variance])) = (training, &running) {
            return standardised(&[mean.lying_along(1, x.ndim())?, variance.lying_along(1, x.ndim())?]);
        }
        let count = x.shape()[0] * x.shape()[2..].iter().product::<usize>();
        ensure!(
            count != 1,
            Shape,
            OP,
            "training needs more than one value for each channel, but the input has shape {:?}",
            x.shape()
        );
        let dims = Dims((0..x.ndim() as isize).filter(|&dim| dim != 1).map(Some).collect());
        let own = no_grad(|| moments(x, &dims, true))?;
        let y = no_grad(|| standardised(&own))?;
        if let (Some(earlier), Some((mean, variance)), 1..) = (&running, running_mean.zip(running_var), count)
        {
            let unbiased = (&own[1] * (count as f64 / (count as f64 - 1.0)))?;
            no_grad(|| advance([mean, variance], earlier, [&own[0], &unbiased], momentum))?;
        }
        with_batch_gradient(&y, x, &affine, &own, dims, eps)
    })
}

/// Moves running statistics towards a batch's, in one kernel.
fn advance(targets: [&Tensor; 2], earlier: &[Tensor; 2], own: [&Tensor; 2], momentum: Operand) -> Result<()> {
    let [mean, variance] =
        [0, 1].map(|n| earlier[n].lerp(own[n].flattened(), momentum.clone())?.to(targets[n].dtype()));
    let moved = [mean?, variance?];
    engine::compute(&moved.each_ref().map(Tensor::value))?;
    targets.into_iter().zip(moved).try_for_each(|(target, moved)| target.copy_(moved).map(drop))
}

/// All three gradients share two sums.
fn with_batch_gradient(
    y: &Tensor,
    x: &Tensor,
    Affine([weight, bias]): &Affine,
    [mean, variance]: &[Tensor; 2],
    dims: Dims,
    eps: f64,
) -> Result<Tensor> {
    let one = x.constant(1);
    let [weight, bias] = [weight, bias].map(|own| own.as_ref().unwrap_or(&one));
    let gradients = move |g: &Tensor, saved: &[Tensor]| {
        let (x, weight, over) = (&saved[0], &saved[1], Reduce::keeping(dims.clone()));
        let [mean, variance] =
            if is_grad_enabled() { moments(x, &dims, true)? } else { [saved[2].clone(), saved[3].clone()] };
        let (scale, share) = ((variance + eps)?.rsqrt()?, mean.numel() as f64 / x.numel() as f64);
        let (total, moment) = (g.sum(over.clone())?, ((g * (x - &mean))?.sum(over)? * &scale)?);
        let for_input = (g - &total * share)? - (x - &mean)? * ((&moment * &scale)? * share);
        Ok(smallvec![Some((for_input * (&scale * weight)?)?), Some(moment), Some(total)])
    };
    y.record("batch_norm")
        .jointly_saving(&[x, weight, bias], &[x, weight, mean, variance], gradients)
        .finish()
}

/// The options of [`normalize`].
#[derive(Clone, Debug)]
pub struct Normalize {
    /// The power of the norm.
    pub p: f64,
    /// The dimensions of a vector.
    pub dim: Dims,
    /// The least divisor.
    pub eps: f64,
}

impl Default for Normalize {
    fn default() -> Self {
        Self { p: 2.0, dim: 1.into(), eps: 1e-12 }
    }
}

/// Divides each vector by its norm.
pub fn normalize(input: &Tensor, Normalize { p, dim, eps }: Normalize) -> Result<Tensor> {
    input.widened("normalize", Takes::Floats, |x| {
        x / x.norm(Norm { ord: p, dim, keepdim: true })?.clamp_min(eps)
    })
}

/// The options of [`cosine_similarity`].
#[derive(Clone, Copy, Debug)]
pub struct CosineSimilarity {
    /// The dimension of the vectors.
    pub dim: isize,
    /// The least that each one's norm is taken to be.
    pub eps: f64,
}

impl Default for CosineSimilarity {
    fn default() -> Self {
        Self { dim: 1, eps: 1e-8 }
    }
}

/// The cosine of the angle between each pair of vectors.
pub fn cosine_similarity(
    x1: &Tensor,
    x2: &Tensor,
    CosineSimilarity { dim, eps }: CosineSimilarity,
) -> Result<Tensor> {
    const OP: &str = "cosine_similarity";
    pointwise(OP, Takes::Floats, [x1.into(), x2.into()], |[a, b]| {
        let shape = crate::layout::broadcast_shapes(OP, a.shape(), b.shape())?;
        let unit = |x: &Tensor| {
            let x = x.broadcast_to(&shape)?;
            let norm = x.norm(Reduce::keeping(dim))?;
            // As in PyTorch, the gradient passes the bound as if it were not there.
            let bounded = no_grad(|| norm.clamp_min(eps)?.copy())?.record(OP).through(&norm).finish()?;
            x / bounded
        };
        (unit(a)? * unit(b)?)?.sum(dim)
    })
}
