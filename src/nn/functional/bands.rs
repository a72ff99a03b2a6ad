//! Attention as matrix products over bands of its scores, which bounds its memory. The gradient is always
//! computed this way, from weights that are made anew, and so is a result that the fused kernel cannot give.

use std::ops::Range;

use super::dropout;
use crate::error::Result;
use crate::tensor::tape::Gradients;
use crate::{DType, Generator, Reduce, Tensor};

/// About the scores in a band: on the CPU they stay in cache, and on a GPU they keep it busy.
const CPU_SCORES: usize = 1 << 17;
const GPU_SCORES: usize = 1 << 23;
/// Thinner bands would spend their time reading the keys.
const LEAST_ROWS: usize = 64;

#[derive(Clone)]
pub(super) struct Banded {
    pub scale: f64,
    pub causal: bool,
    pub dropout: f64,
    pub generator: Generator,
}

/// Part of the scores, by batch, head, query and key.
struct Band([Range<usize>; 4]);

impl Band {
    /// Its part of the query, key, value or mask, by that number. The result has the form of the query.
    fn of(&self, input: usize, x: &Tensor) -> Result<Tensor> {
        let [batch, heads, queries, keys] = &self.0;
        let ranges: &[_] = match input {
            0 => &[batch, heads, queries],
            1 | 2 => &[batch, heads, keys],
            _ => &[batch, heads, queries, keys],
        };
        let mut narrower = ranges.iter().enumerate().filter(|&(dim, range)| x.shape()[dim] > range.len());
        narrower.try_fold(x.clone(), |x, (dim, range)| x.sliced(dim, range.start, range.len(), 1))
    }

    /// Adds its share to a total of `shape`, which has the form of an input.
    fn add(&self, input: usize, share: Tensor, total: &mut Option<Tensor>, shape: &[usize]) -> Result<()> {
        let zeros = || Tensor::zeros(shape, (share.dtype(), share.device()));
        match total {
            None if share.shape() == shape => *total = Some(share),
            _ => {
                let total = total.insert(total.clone().map_or_else(zeros, Ok)?);
                let part = self.of(input, total)?;
                part.add_(share.sum_to(part.shape())?)?.compute()?;
            }
        }
        Ok(())
    }
}

impl Banded {
    fn bands(&self, inputs: &[Tensor]) -> impl Iterator<Item = Band> + use<> {
        let (sizes, keys, causal) =
            ([0, 1, 2].map(|dim| inputs[0].shape()[dim]), inputs[1].shape()[2], self.causal);
        let rows = (if inputs[0].device().is_gpu() { GPU_SCORES } else { CPU_SCORES } / keys).max(LEAST_ROWS);
        let steps = [rows / sizes[2] / sizes[1], rows / sizes[2], rows];
        let cut = move |dim: usize| {
            let step = steps[dim].max(1);
            (0..sizes[dim]).step_by(step).map(move |start| start..sizes[dim].min(start + step))
        };
        let pairs = cut(0).flat_map(move |batch| cut(1).map(move |heads| [batch.clone(), heads]));
        pairs.flat_map(move |[batch, heads]| {
            cut(2).map(move |queries| {
                let seen = if causal { keys.min(queries.end) } else { keys };
                Band([batch.clone(), heads.clone(), queries, 0..seen])
            })
        })
    }

    /// The weights of a band, and what dropout multiplies them by.
    fn weights(&self, band: &Band, inputs: &[Tensor]) -> Result<(Tensor, Option<Tensor>)> {
        let scores = (band.of(0, &inputs[0])? * self.scale)?.matmul(&band.of(1, &inputs[1])?.mt()?)?;
        let mask = inputs.get(3).map(|mask| band.of(3, mask)).transpose()?;
        let weights = attention_weights(scores, mask.as_ref(), self.causal.then_some(band.0[2].start))?;
        let ones = weights.constant(1).broadcast_to(weights.shape())?;
        let kept = (self.dropout > 0.0).then(|| dropout(&ones, self.dropout, true, Some(&self.generator)));
        Ok((weights, kept.transpose()?))
    }

    pub fn forward(&self, inputs: &[Tensor]) -> Result<Tensor> {
        let (shape, mut result) = ([&inputs[0].shape()[..3], &inputs[2].shape()[3..]].concat(), None);
        for band in self.bands(inputs) {
            let (weights, kept) = self.weights(&band, inputs)?;
            band.add(0, dropped(weights, &kept)?.matmul(&band.of(2, &inputs[2])?)?, &mut result, &shape)?;
        }
        Ok(result.expect("there is a band"))
    }

    /// The gradients of the `wanted` inputs, given that of the result.
    pub fn gradients(
        &self,
        g: &Tensor,
        result: &Tensor,
        inputs: &[Tensor],
        wanted: &[bool],
    ) -> Result<Gradients> {
        // Each row's sum of its weights times their gradients.
        let levels = (g * result)?.sum(Reduce::keeping(-1))?;
        let mut totals: Gradients = inputs.iter().map(|_| None).collect();
        for band in self.bands(inputs) {
            let ((weights, kept), g) = (self.weights(&band, inputs)?, band.of(0, g)?);
            let part = |input: usize| band.of(input, &inputs[input]);
            let of_scores =
                (&weights * (dropped(g.matmul(&part(2)?.mt()?)?, &kept)? - band.of(0, &levels)?))?;
            for input in (0..inputs.len()).filter(|&input| wanted[input]) {
                let share = match input {
                    0 => of_scores.matmul(&part(1)?)? * self.scale,
                    1 => of_scores.mt()?.matmul(&part(0)?)? * self.scale,
                    2 => dropped(weights.clone(), &kept)?.mt()?.matmul(&g),
                    _ => Ok(of_scores.clone()),
                };
                band.add(input, share?, &mut totals[input], inputs[input].shape())?;
            }
        }
        Ok(totals)
    }
}

fn dropped(x: Tensor, kept: &Option<Tensor>) -> Result<Tensor> {
    kept.iter().try_fold(x, |x, kept| x * kept)
}

/// The softmax of masked scores, with zeros for a row that is all masked. `causal` is the position of the first row.
fn attention_weights(mut scores: Tensor, mask: Option<&Tensor>, causal: Option<usize>) -> Result<Tensor> {
    const HIDDEN: f64 = f64::NEG_INFINITY;
    if let Some(top) = causal {
        let coordinate = |dim: usize| Tensor::coordinate(scores.device(), &scores.shape()[2..], dim);
        scores = coordinate(1).gt(coordinate(0) + top)?.choose(HIDDEN, &scores)?;
    }
    let Some(mask) = mask else { return scores.softmax(-1) };
    let scores = if mask.dtype() == DType::Bool { mask.choose(scores, HIDDEN) } else { scores + mask }?;
    let dead = scores.detach().amax(Reduce::keeping(-1))?.eq(HIDDEN)?;
    dead.choose(0, dead.choose(0, scores)?.softmax(-1))
}
