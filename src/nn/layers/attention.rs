//! Multi-head attention.

use super::{filled, scattered};
use crate::error::{Result, ensure, named};
use crate::nn::functional::{Attend, Heads, Projections, multi_head_attention};
use crate::nn::{Training, init, module};
use crate::{Create, Tensor};

/// The options of [`MultiheadAttention`].
#[derive(Clone, Copy, Debug)]
pub struct Multihead {
    /// The probability of dropping each weight in training.
    pub dropout: f64,
    /// Whether the projections have biases.
    pub bias: bool,
    /// Whether it learns one more key and value.
    pub add_bias_kv: bool,
    /// Whether it adds a key and a value of zeros.
    pub add_zero_attn: bool,
    /// The features of a key, by default those of a query.
    pub kdim: Option<usize>,
    /// The features of a value, by default those of a query.
    pub vdim: Option<usize>,
    /// Whether the batch comes before the sequence.
    pub batch_first: bool,
}

impl Default for Multihead {
    fn default() -> Self {
        Self {
            dropout: 0.0,
            bias: true,
            add_bias_kv: false,
            add_zero_attn: false,
            kdim: None,
            vdim: None,
            batch_first: false,
        }
    }
}

/// [`multi_head_attention`] with its own projections.
#[derive(Clone, Debug)]
pub struct MultiheadAttention {
    /// The weights for the query, the key and the value, stacked if they have the same features.
    pub in_proj_weight: Option<Tensor>,
    /// The weight for the query, if they do not.
    pub q_proj_weight: Option<Tensor>,
    /// The weight for the key, if they do not.
    pub k_proj_weight: Option<Tensor>,
    /// The weight for the value, if they do not.
    pub v_proj_weight: Option<Tensor>,
    /// Their three biases, end to end.
    pub in_proj_bias: Option<Tensor>,
    /// One more key.
    pub bias_k: Option<Tensor>,
    /// One more value.
    pub bias_v: Option<Tensor>,
    /// The weight for the merged heads.
    pub out_weight: Tensor,
    /// Its bias.
    pub out_bias: Option<Tensor>,
    /// How it attends.
    pub heads: Heads,
    /// Whether it drops weights.
    pub training: Training,
}

impl MultiheadAttention {
    /// A layer with random parameters.
    pub fn new(
        embed_dim: usize,
        num_heads: usize,
        options: Multihead,
        create: impl Into<Create>,
    ) -> Result<Self> {
        const OP: &str = "MultiheadAttention";
        let (Multihead { dropout, bias, add_bias_kv, add_zero_attn, kdim, vdim, batch_first }, create) =
            (options, &create.into());
        let fits = num_heads > 0 && embed_dim > 0 && embed_dim.is_multiple_of(num_heads);
        ensure!(fits, Argument, OP, "{embed_dim} features cannot be shared among {num_heads} heads");
        let (kdim, vdim, all) =
            (kdim.unwrap_or(embed_dim), vdim.unwrap_or(embed_dim), embed_dim.saturating_mul(3));
        let stacked = kdim == embed_dim && vdim == embed_dim;
        let zeros = |wanted: bool, shape: &[usize]| wanted.then(|| filled(shape, 0.0, create)).transpose();
        let weight = |wanted, shape: [usize; 2]| {
            zeros(wanted, &shape)?.map(|own| init::xavier_uniform_(&own, 1.0, None)).transpose()
        };
        let extra = || {
            zeros(add_bias_kv, &[1, 1, embed_dim])?
                .map(|own| init::xavier_normal_(&own, 1.0, None))
                .transpose()
        };
        named(OP, || {
            Ok(Self {
                in_proj_weight: weight(stacked, [all, embed_dim])?,
                q_proj_weight: weight(!stacked, [embed_dim, embed_dim])?,
                k_proj_weight: weight(!stacked, [embed_dim, kdim])?,
                v_proj_weight: weight(!stacked, [embed_dim, vdim])?,
                in_proj_bias: zeros(bias, &[all])?,
                bias_k: extra()?,
                bias_v: extra()?,
                out_weight: scattered(&[embed_dim, embed_dim], embed_dim, create)?,
                out_bias: zeros(bias, &[embed_dim])?,
                heads: Heads { num_heads, dropout, add_zero_attn, batch_first },
                training: Training::default(),
            })
        })
    }

    /// The result, and the weights if `options` needs them.
    pub fn forward(
        &self,
        query: &Tensor,
        key: &Tensor,
        value: &Tensor,
        options: Attend,
    ) -> Result<(Tensor, Option<Tensor>)> {
        let weights = [&self.in_proj_weight, &self.q_proj_weight, &self.k_proj_weight, &self.v_proj_weight];
        let projections = Projections {
            in_weights: weights.into_iter().flatten().cloned().collect(),
            in_bias: self.in_proj_bias.clone(),
            out_weight: self.out_weight.clone(),
            out_bias: self.out_bias.clone(),
            extra: self.bias_k.clone().zip(self.bias_v.clone()).map(Into::into),
        };
        let heads = Heads { dropout: if self.training.0 { self.heads.dropout } else { 0.0 }, ..self.heads };
        multi_head_attention([query, key, value], &projections, heads, options)
    }
}

module!(MultiheadAttention {
    in_proj_weight,
    q_proj_weight,
    k_proj_weight,
    v_proj_weight,
    in_proj_bias,
    bias_k,
    bias_v,
    out_weight = "out_proj.weight",
    out_bias = "out_proj.bias",
    training,
});
