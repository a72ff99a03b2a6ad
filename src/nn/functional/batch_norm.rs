//! Batch normalisation: two fused reductions and a fused map, both forward and backward.

use smallvec::SmallVec;

use super::norm::{Affine, NORM_EPS, moments, parameter};
use crate::error::{Result, ensure, error};
use crate::ops::Takes;
use crate::{Dims, Operand, Reduce, Tensor, engine, is_grad_enabled, no_grad};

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
        let dims = Dims(Some((0..x.ndim() as isize).filter(|&dim| dim != 1).collect()));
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
        Ok(SmallVec::from([Some((for_input * (&scale * weight)?)?), Some(moment), Some(total)]))
    };
    y.record("batch_norm")
        .jointly_saving(&[x, weight, bias], &[x, weight, mean, variance], gradients)
        .finish()
}
