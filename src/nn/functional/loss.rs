//! Losses over classes, and how any loss is reduced.

use crate::error::{Result, ensure, named};
use crate::ops::{Takes, choices, out_of_range};
use crate::{DType, Tensor};

choices! {
    /// How the losses of a batch are combined.
    #[derive(Default)]
    Reduction {
        /// They are not.
        None = "none",
        /// Their mean.
        #[default]
        Mean = "mean",
        /// Their sum.
        Sum = "sum",
    }
}

impl Reduction {
    pub(super) fn apply(self, losses: &Tensor) -> Result<Tensor> {
        match self {
            Self::None => Ok(losses.clone()),
            Self::Mean => losses.mean(..),
            Self::Sum => losses.sum(..),
        }
    }
}

/// Real weights in the dtype of `x`.
pub(super) fn weights_for(x: &Tensor, weights: &Tensor) -> Result<Tensor> {
    Takes::Bounds.check("weight", weights.dtype())?;
    weights.to(x.dtype())
}

/// The options of [`cross_entropy`] and [`nll_loss`].
#[derive(Clone, Debug)]
pub struct ClassLoss {
    /// A weight for each class.
    pub weight: Option<Tensor>,
    /// A label whose samples are left out.
    pub ignore_index: i64,
    /// With labels, the mean divides by the total weight of the samples that count.
    pub reduction: Reduction,
    /// The share of each target that is spread evenly over all classes.
    pub label_smoothing: f64,
}

impl Default for ClassLoss {
    fn default() -> Self {
        Self { weight: None, ignore_index: -100, reduction: Reduction::default(), label_smoothing: 0.0 }
    }
}

/// The cross-entropy between logits, with the classes in dimension 1, and labels or class probabilities.
pub fn cross_entropy(input: &Tensor, target: &Tensor, options: ClassLoss) -> Result<Tensor> {
    const OP: &str = "cross_entropy";
    input.widened(OP, Takes::Floats, |logits| {
        class_loss(OP, &logits.log_softmax(isize::from(input.ndim() > 1))?, target, options)
    })
}

/// Minus the log-probability, with the classes in dimension 1, of each label.
pub fn nll_loss(input: &Tensor, target: &Tensor, options: ClassLoss) -> Result<Tensor> {
    Takes::Integers.check("nll_loss", target.dtype())?;
    input.widened("nll_loss", Takes::Floats, |input| class_loss("nll_loss", input, target, options))
}

fn class_loss(op: &'static str, log_p: &Tensor, target: &Tensor, options: ClassLoss) -> Result<Tensor> {
    let ClassLoss { weight, ignore_index, reduction, label_smoothing: smoothing } = options;
    ensure!(
        (0.0..=1.0).contains(&smoothing),
        Argument,
        op,
        "the label smoothing {smoothing} is not between 0 and 1"
    );
    log_p.check_same_device(op, target)?;
    let (shape, dim) = (log_p.shape(), log_p.real_dim(op, isize::from(log_p.ndim() > 1))?);
    let classes = shape[dim];
    let weight = weight.map(|weight| {
        ensure!(
            weight.shape() == [classes],
            Shape,
            op,
            "weights of shape {:?} do not match {classes} classes",
            weight.shape()
        );
        weights_for(log_p, &weight)?.lying_along(dim, shape.len())
    });
    let weight = weight.transpose()?;
    let weighted = weight.as_ref().map_or_else(|| Ok(log_p.clone()), |weight| log_p * weight)?;
    let smoothed = |picked: Tensor| match smoothing {
        0.0 => -picked,
        _ => (picked * (smoothing - 1.0))? - weighted.sum(dim as isize)? * (smoothing / classes as f64),
    };

    if target.dtype().is_float() && target.shape() == shape {
        return reduction.apply(&smoothed((&weighted * target.to(log_p.dtype()))?.sum(dim as isize)?)?);
    }
    let expected = [&shape[..dim], &shape[dim + 1..]].concat();
    let target =
        if expected.is_empty() && target.shape() == [1] { target.reshaped(&[])? } else { target.clone() };
    ensure!(
        target.shape() == expected,
        Shape,
        op,
        "labels of shape {:?} do not fit an input of shape {shape:?}",
        target.shape()
    );
    let (labels, counted) = checked_labels(op, &target, dim, classes, ignore_index)?;
    let labels = labels.unsqueeze(dim as isize)?;
    let at_labels = |x: &Tensor| x.spread_to(shape)?.pick_along(op, dim, &labels, true)?.reshaped(&expected);
    let only_counted =
        |x: Tensor| counted.as_ref().map_or_else(|| Ok(x.clone()), |counted| counted.choose(&x, 0));

    let losses = only_counted(smoothed(at_labels(&weighted)?)?)?;
    match (reduction, &weight, &counted) {
        (Reduction::Mean, Some(weight), _) => losses.sum(..)? / only_counted(at_labels(weight)?)?.sum(..),
        (Reduction::Mean, None, Some(counted)) => losses.sum(..)? / counted.sum(..),
        _ => reduction.apply(&losses),
    }
}

/// The labels as indices, and which of them count, unless all are known to.
fn checked_labels(
    op: &'static str,
    target: &Tensor,
    dim: usize,
    classes: usize,
    ignored: i64,
) -> Result<(Tensor, Option<Tensor>)> {
    if !target.dtype().is_integer()
        || target.snapshot().known_range().is_some_and(|(range, _)| !range.contains(&ignored))
    {
        return Ok((target.checked_index(op, dim, classes, false)?, None));
    }
    if let Some((range, true)) = target.snapshot().known_range() {
        let stray = [*range.start(), *range.end()]
            .into_iter()
            .find(|&label| label != ignored && !(0..classes as i64).contains(&label));
        stray.map_or(Ok(()), |label| Err(out_of_range(op, label.into(), dim, classes)))?;
    }
    named(op, || {
        let counted = target.to(DType::Int64)?.ne(ignored)?;
        Ok((counted.choose(target, 0)?.checked_index(op, dim, classes, false)?, Some(counted)))
    })
}
