//! Multi-head attention, with its projections.

use super::{AttentionOptions, Pad, dropout, linear, pad, scaled_dot_product_attention};
use crate::error::{Result, ensure, named};
use crate::{DType, Tensor};

const OP: &str = "multi_head_attention";

/// The learnt parts of [`multi_head_attention`].
#[derive(Clone, Debug)]
pub struct Projections {
    /// The weights for the query, the key and the value, or one tensor that stacks all three.
    pub in_weights: Vec<Tensor>,
    /// Their three biases, end to end.
    pub in_bias: Option<Tensor>,
    /// The weight for the merged heads.
    pub out_weight: Tensor,
    /// Its bias.
    pub out_bias: Option<Tensor>,
    /// One more key and value, which come after the others.
    pub extra: Option<[Tensor; 2]>,
}

/// What is fixed about [`multi_head_attention`].
#[derive(Clone, Copy, Debug)]
pub struct Heads {
    /// How many heads share the features.
    pub num_heads: usize,
    /// The probability of dropping each weight.
    pub dropout: f64,
    /// Whether to add a key and a value of zeros.
    pub add_zero_attn: bool,
    /// Whether the batch comes before the sequence.
    pub batch_first: bool,
}

/// What each call of [`multi_head_attention`] may choose. A mask is true where attention is *not* allowed, or
/// holds floats to add to the scores.
#[derive(Clone, Debug)]
pub struct Attend {
    /// A mask of shape `[batch, keys]`.
    pub key_padding_mask: Option<Tensor>,
    /// Whether to give the weights too, which means storing them.
    pub need_weights: bool,
    /// A mask of shape `[queries, keys]` or `[batch * heads, queries, keys]`.
    pub attn_mask: Option<Tensor>,
    /// Whether the weights that it gives are the mean over the heads.
    pub average_attn_weights: bool,
    /// Whether each query sees only the keys up to its own position.
    pub is_causal: bool,
}

impl Default for Attend {
    fn default() -> Self {
        Self {
            key_padding_mask: None,
            need_weights: true,
            attn_mask: None,
            average_attn_weights: true,
            is_causal: false,
        }
    }
}

/// Projects sequences of queries, keys and values, lets each head attend, and projects the merged heads. It gives
/// the result, and the weights if they are needed.
pub fn multi_head_attention(
    sequences: [&Tensor; 3],
    projections: &Projections,
    heads: Heads,
    options: Attend,
) -> Result<(Tensor, Option<Tensor>)> {
    let (shapes, rank) = (sequences.map(Tensor::shape), sequences[0].ndim());
    let ranked = matches!(rank, 2 | 3) && shapes.iter().all(|shape| shape.len() == rank);
    ensure!(
        ranked,
        Shape,
        OP,
        "the query, key and value must all have 3 dimensions, or 2 with no batch, but have shapes {shapes:?}"
    );
    let batch_first = |x: &Tensor| match rank {
        2 => x.unsqueeze(0),
        _ if heads.batch_first => Ok(x.clone()),
        _ => x.transpose(0, 1),
    };
    named(OP, || {
        let [query, key, value] = project(sequences, projections)?.map(|x| batch_first(&x));
        let (query, mut key, mut value) = (query?, key?, value?);
        let ([batch, queries, features], keys) = ([0, 1, 2].map(|dim| query.shape()[dim]), key.shape()[1]);
        ensure!(
            key.shape()[0] == batch && key.shape() == value.shape(),
            Shape,
            OP,
            "the query, key and value of shapes {shapes:?} differ in their batches or keys"
        );
        let count = heads.num_heads;
        ensure!(
            count > 0 && features.is_multiple_of(count),
            Argument,
            OP,
            "{features} features cannot be shared among {count} heads"
        );
        let zero = heads.add_zero_attn.then(|| [query.constant(0), query.constant(0)]);
        for extra in projections.extra.iter().chain(&zero) {
            let append =
                |x: Tensor, extra: &Tensor| Tensor::cat(&[x, extra.broadcast_to([batch, 1, features])?], 1);
            (key, value) = (append(key, &extra[0])?, append(value, &extra[1])?);
        }
        let added = key.shape()[1] - keys;
        let is_causal = options.is_causal && added == 0 && !options.need_weights;
        let mask =
            merged_mask(&options, options.is_causal && !is_causal, &query, [batch, count, queries, keys])?;
        let mask = mask
            .map(|mask| if added > 0 { pad(&mask, [0, added as isize], Pad::default()) } else { Ok(mask) })
            .transpose()?;

        let split = |x: Tensor| x.reshaped(&[batch, x.shape()[1], count, features / count])?.transpose(1, 2);
        let (query, key, value) = (split(query)?, split(key)?, split(value)?);
        let (attended, weights) = if options.need_weights {
            let scores = (query * ((features / count) as f64).sqrt().recip())?.matmul(&key.mt()?)?;
            let weights = dropout(
                &mask.iter().try_fold(scores, |scores, mask| scores + mask)?.softmax(-1)?,
                heads.dropout,
                true,
                None,
            )?;
            let shown = if options.average_attn_weights { weights.mean(1)? } else { weights.clone() };
            (weights.matmul(&value)?, Some(if rank == 2 { shown.squeeze(0)? } else { shown }))
        } else {
            let options = AttentionOptions {
                attn_mask: mask,
                dropout_p: heads.dropout,
                is_causal,
                ..AttentionOptions::default()
            };
            (scaled_dot_product_attention(&query, &key, &value, options)?, None)
        };
        let merged =
            attended.permuted(if rank == 3 && !heads.batch_first { &[2, 0, 1, 3] } else { &[0, 2, 1, 3] })?;
        let merged = merged.reshaped(&[&shapes[0][..rank - 1], &[features]].concat())?;
        Ok((linear(&merged, &projections.out_weight, projections.out_bias.as_ref())?, weights))
    })
}

fn project(
    sequences: [&Tensor; 3],
    Projections { in_weights, in_bias, .. }: &Projections,
) -> Result<[Tensor; 3]> {
    let thirds = |x: &Tensor, dim| {
        let parts = <[Tensor; 3]>::try_from(x.chunk(3, dim)?);
        parts.map_err(|_| {
            crate::error::error!(Shape, OP, "shape {:?} does not hold three projections", x.shape())
        })
    };
    let weights = match &in_weights[..] {
        // Self-attention takes one product.
        [stacked] if sequences.iter().all(|x| x.id() == sequences[0].id()) => {
            return thirds(&linear(sequences[0], stacked, in_bias.as_ref())?, -1);
        }
        [stacked] => thirds(stacked, 0)?,
        [query, key, value] => [query, key, value].map(Tensor::clone),
        others => {
            return Err(crate::error::error!(
                Argument,
                OP,
                "it takes one or three weights, not {}",
                others.len()
            ));
        }
    };
    let biases = in_bias.as_ref().map(|bias| thirds(bias, 0)).transpose()?;
    let [query, key, value] =
        [0, 1, 2].map(|n| linear(sequences[n], &weights[n], biases.as_ref().map(|biases| &biases[n])));
    Ok([query?, key?, value?])
}

/// All the masks as floats to add to scores of `shape`.
fn merged_mask(options: &Attend, causal: bool, beside: &Tensor, shape: [usize; 4]) -> Result<Option<Tensor>> {
    let ([batch, heads, queries, keys], mut masks) = (shape, Vec::new());
    if let Some(mask) = &options.attn_mask {
        let own = mask.shape();
        let fits = own == [queries, keys] || own == [batch * heads, queries, keys];
        ensure!(fits, Shape, OP, "an attention mask of shape {own:?} does not fit scores of shape {shape:?}");
        masks.push(mask.reshaped(&shape[if own.len() == 2 { 2 } else { 0 }..])?);
    }
    if let Some(mask) = &options.key_padding_mask {
        let own = mask.shape();
        let fits = own == [batch, keys] || (batch == 1 && own == [keys]);
        ensure!(
            fits,
            Shape,
            OP,
            "a key padding mask of shape {own:?} does not fit scores of shape {shape:?}"
        );
        masks.push(mask.reshaped(&[batch, 1, 1, keys])?);
    }
    if causal {
        masks.push(Tensor::ones([queries, keys], (DType::Bool, beside.device()))?.triu(1)?);
    }
    let additive = masks.into_iter().map(|mask| {
        ensure!(
            mask.dtype() == DType::Bool || mask.dtype().is_float(),
            DType,
            OP,
            "a mask must hold bools or floats, not {}",
            mask.dtype()
        );
        if mask.dtype() == DType::Bool {
            mask.choose(beside.constant(f64::NEG_INFINITY), 0)
        } else {
            mask.to(beside.dtype())
        }
    });
    additive.reduce(|total, mask| total + mask?).transpose()
}
