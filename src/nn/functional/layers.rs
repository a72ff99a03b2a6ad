//! Simple layers.

use crate::error::{Result, ensure, named};
use crate::ops::{Takes, pointwise};
use crate::{DType, Generator, Tensor};

/// `input` times the transpose of `weight`, plus `bias`.
pub fn linear(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    const OP: &str = "linear";
    let (own, weights) = (input.shape(), weight.shape());
    let fits = matches!(weights.len(), 1 | 2) && own.last() == weights.last();
    ensure!(
        fits,
        Shape,
        OP,
        "an input of shape {own:?} does not fit a weight of shape {weights:?}, which is outputs by inputs"
    );
    let Some(bias) = bias else { return input.checked_matmul(OP, &weight.t()?, None) };
    [weight, bias].into_iter().try_for_each(|parameter| input.check_alike(OP, parameter))?;
    pointwise(OP, Takes::Numbers, [input.into(), weight.into(), bias.into()], |[input, weight, bias]| {
        let product = input.matmul(&weight.t()?)?;
        &product + bias.broadcast_to(product.shape())
    })
}

pub(crate) fn check_probability(op: &'static str, p: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&p), Argument, op, "the probability {p} is not between 0 and 1");
    Ok(())
}

/// While `training`, zeroes each element with probability `p`, and scales the rest to keep the mean.
pub fn dropout(input: &Tensor, p: f64, training: bool, generator: Option<&Generator>) -> Result<Tensor> {
    check_probability("dropout", p)?;
    if !training || p == 0.0 {
        return Ok(input.clone());
    }
    input.widened("dropout", Takes::Floats, |x| {
        let kept = generator.unwrap_or(Generator::global()).rand(x.shape(), x.device())?.ge(p)?;
        x * kept * x.constant(if p < 1.0 { 1.0 / (1.0 - p) } else { 0.0 })
    })
}

/// For each index, `num_classes` int64s that are one at that index and zero elsewhere.
pub fn one_hot(input: &Tensor, num_classes: usize) -> Result<Tensor> {
    named("one_hot", || {
        let indices = input.checked_index("one_hot", input.ndim(), num_classes, false)?.unsqueeze(-1)?;
        let zeros = Tensor::zeros([input.shape(), &[num_classes]].concat(), (DType::Int64, input.device()))?;
        zeros.store_along(input.ndim(), &indices, &zeros.constant(1))
    })
}

/// The row of `weight` for each index. The row at `padding_idx` gets no gradient.
pub fn embedding(input: &Tensor, weight: &Tensor, padding_idx: Option<isize>) -> Result<Tensor> {
    const OP: &str = "embedding";
    weight.check_rank(OP, "the weight", 2)?;
    let padding = padding_idx.map(|index| padding_row(OP, index, weight.shape()[0])).transpose()?;
    named(OP, || {
        let indices = input.flattened()?;
        let mut rows = weight.index_select(0, &indices)?;
        if let Some(padding) = padding {
            let gradient =
                move |g: &Tensor, [indices]: [&Tensor; 1]| indices.eq(padding)?.unsqueeze(1)?.choose(0, g);
            rows = Tensor::new(rows.snapshot()).record(OP).wrt(&rows, [&indices], gradient).finish()?;
        }
        rows.reshaped(&[input.shape(), &weight.shape()[1..]].concat())
    })
}

/// A padding index, which may count from the end, as one of `rows`.
pub(crate) fn padding_row(op: &'static str, index: isize, rows: usize) -> Result<isize> {
    let count = rows as isize;
    ensure!(
        (-count..count).contains(&index),
        Index,
        op,
        "the padding index {index} is out of range for {rows} rows"
    );
    Ok(index.rem_euclid(count))
}
