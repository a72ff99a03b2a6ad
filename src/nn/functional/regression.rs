//! Losses between an input and a target of its shape.

use super::Reduction;
use super::loss::weights_for;
use crate::error::{Result, ensure};
use crate::ops::{Takes, choices, pointwise};
use crate::{Tensor, no_grad};

fn of_difference(
    op: &'static str,
    [input, target]: [&Tensor; 2],
    reduction: Reduction,
    loss: &dyn Fn(Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    pointwise(op, Takes::Floats, [input.into(), target.into()], |[input, target]| {
        reduction.apply(&loss((input - target)?)?)
    })
}

/// The squared difference between `input` and `target`.
pub fn mse_loss(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    of_difference("mse_loss", [input, target], reduction, &|difference| difference.square())
}

/// The absolute difference between `input` and `target`.
pub fn l1_loss(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    of_difference("l1_loss", [input, target], reduction, &|difference| difference.abs())
}

/// Half the square of a difference below `bend`, and the straight line that continues that.
fn huber(difference: &Tensor, bend: f64) -> Result<Tensor> {
    let size = difference.abs()?;
    size.lt(bend)?.choose(difference.square()? * 0.5, (&size - 0.5 * bend)? * bend)
}

/// The absolute difference, rounded off into a parabola below `beta`.
pub fn smooth_l1_loss(input: &Tensor, target: &Tensor, reduction: Reduction, beta: f64) -> Result<Tensor> {
    const OP: &str = "smooth_l1_loss";
    ensure!(beta >= 0.0, Argument, OP, "beta must not be negative, but is {beta}");
    of_difference(OP, [input, target], reduction, &|difference| {
        if beta == 0.0 { difference.abs() } else { huber(&difference, beta)? / beta }
    })
}

/// Half the squared difference below `delta`, and a straight line beyond.
pub fn huber_loss(input: &Tensor, target: &Tensor, reduction: Reduction, delta: f64) -> Result<Tensor> {
    ensure!(delta > 0.0, Argument, "huber_loss", "delta must be positive, but is {delta}");
    of_difference("huber_loss", [input, target], reduction, &|difference| huber(&difference, delta))
}

/// Checks that the shapes match, and weighs and reduces the losses.
fn binary(
    op: &'static str,
    [input, target]: [&Tensor; 2],
    weight: Option<&Tensor>,
    reduction: Reduction,
    loss: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let (own, given) = (input.shape(), target.shape());
    ensure!(own == given, Shape, op, "the target has shape {given:?}, and the input {own:?}");
    pointwise(op, Takes::Floats, [input.into(), target.into()], |[x, target]| {
        let weighted = weight
            .iter()
            .try_fold(loss(x, target)?, |losses, weight| losses * weights_for(x, weight)?.broadcast_to(own));
        reduction.apply(&weighted?)
    })
}

/// The cross-entropy between probabilities and targets. Logarithms are held above -100.
pub fn binary_cross_entropy(
    input: &Tensor,
    target: &Tensor,
    weight: Option<&Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    const OP: &str = "binary_cross_entropy";
    binary(OP, [input, target], weight, reduction, &|p, target| {
        let logs = |p: &Tensor| {
            Ok::<_, crate::Error>([p.log()?.clamp_min(-100)?, p.neg()?.log1p()?.clamp_min(-100)?])
        };
        let losses = no_grad(|| {
            let ([yes, no], within) = (logs(p)?, |x: &Tensor| x.ge(0)? & x.le(1));
            let losses = ((target - 1)? * no - (target * yes)?)?;
            losses.provided(
                OP,
                &(within(p)? & within(target))?,
                "the input and the target must lie between 0 and 1",
            )
        })?;
        losses
            .record(OP)
            .wrt(p, [p, target], |g, [p, target]| (g * (p - target))? / ((1 - p)? * p)?.clamp_min(1e-12))
            .wrt(target, [p], move |g, [p]| logs(p).and_then(|[yes, no]| g * (no - yes)))
            .finish()
    })
}

/// The cross-entropy between the sigmoid of logits and targets. `pos_weight` weighs the positive targets.
pub fn binary_cross_entropy_with_logits(
    input: &Tensor,
    target: &Tensor,
    weight: Option<&Tensor>,
    reduction: Reduction,
    pos_weight: Option<&Tensor>,
) -> Result<Tensor> {
    binary("binary_cross_entropy_with_logits", [input, target], weight, reduction, &|x, target| {
        let weigh = |log: Tensor, weight: &Tensor| {
            log * (((weights_for(x, weight)?.broadcast_to(x.shape())? - 1)? * target)? + 1)
        };
        (1 - target)? * x - pos_weight.into_iter().try_fold(super::logsigmoid(x)?, weigh)?
    })
}

choices! {
    /// How the terms of [`kl_div`] are combined.
    #[derive(Default)]
    KlReduction {
        /// They are not.
        None = "none",
        /// The mean of them all.
        #[default]
        Mean = "mean",
        /// Their sum.
        Sum = "sum",
        /// Their sum over the size of the batch, which is the mean divergence.
        BatchMean = "batchmean",
    }
}

/// The Kullback-Leibler divergence from log-probabilities to `target`, which holds logarithms too with `log_target`.
pub fn kl_div(input: &Tensor, target: &Tensor, reduction: KlReduction, log_target: bool) -> Result<Tensor> {
    pointwise("kl_div", Takes::Floats, [input.into(), target.into()], |[x, target]| {
        let terms = match log_target {
            true => target.exp()? * (target - x),
            false => target * (target.eq(0)?.choose(1, target)?.log()? - x),
        }?;
        match reduction {
            KlReduction::None => Ok(terms),
            KlReduction::Mean => terms.mean(..),
            KlReduction::Sum => terms.sum(..),
            KlReduction::BatchMean => terms.sum(..)? / x.shape().first().copied().unwrap_or(1),
        }
    })
}
