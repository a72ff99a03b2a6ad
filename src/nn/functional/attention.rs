//! Scaled dot-product attention: its checks, and the fused kernel.

use super::bands::Banded;
use super::check_probability;
use crate::engine::View;
use crate::error::{Result, ensure};
use crate::kernel::{Attention, Routine};
use crate::layout::{Layout, Shape, broadcast_shapes, check_shape};
use crate::ops::{Takes, pointwise};
use crate::{DType, Generator, Tensor, no_grad};

const OP: &str = "scaled_dot_product_attention";

/// The options of [`scaled_dot_product_attention`].
#[derive(Clone, Debug, Default)]
pub struct AttentionOptions {
    /// Bools that are true for the keys that each query may see, or floats to add to the scores.
    pub attn_mask: Option<Tensor>,
    /// The probability of dropping each weight.
    pub dropout_p: f64,
    /// Whether each query sees only the keys up to its own position.
    pub is_causal: bool,
    /// What the scores are multiplied by: by default, one over the root of the queries' length.
    pub scale: Option<f64>,
    /// Whether neighbouring heads of the query may share a head of the key and the value.
    pub enable_gqa: bool,
}

/// `softmax(query keyᵀ * scale + mask) value`. The matrix of scores is never stored whole, and a query that may see
/// no key gives zeros.
pub fn scaled_dot_product_attention(
    query: &Tensor,
    key: &Tensor,
    value: &Tensor,
    options: AttentionOptions,
) -> Result<Tensor> {
    let AttentionOptions { attn_mask, dropout_p, is_causal, scale, enable_gqa } = options;
    check_probability(OP, dropout_p)?;
    [key, value].into_iter().try_for_each(|other| query.check_alike(OP, other))?;
    let (shape, keys) = result_shape([query, key, value].map(Tensor::shape), enable_gqa)?;
    let (batch, queries) = (&shape[..shape.len() - 2], shape[shape.len() - 2]);
    if let Some(mask) = &attn_mask {
        query.check_same_device(OP, mask)?;
        let (dtype, own, scores) = (mask.dtype(), mask.shape(), [batch, &[queries, keys]].concat());
        ensure!(
            dtype == DType::Bool || dtype.is_float(),
            DType,
            OP,
            "the mask must hold bools or floats, not {dtype}"
        );
        let fits = own.len() <= scores.len()
            && own.iter().rev().zip(scores.iter().rev()).all(|(own, size)| [1, *size].contains(own));
        ensure!(fits, Shape, OP, "a mask of shape {own:?} does not broadcast to the scores' {scores:?}");
    }
    pointwise(OP, Takes::Floats, [query.into(), key.into(), value.into()], |[query, key, value]| {
        if keys == 0 || shape.contains(&0) || query.numel() == 0 {
            return query.matmul(&key.mt()?)?.softmax(-1)?.matmul(value);
        }
        let (outer, heads) = batch.split_at(batch.len().saturating_sub(1));
        let heads = heads.first().copied().unwrap_or(1);
        let query = four_dimensional(query, outer)?;
        let query = query.broadcast_to([&[outer.iter().product(), heads], &query.shape()[2..]].concat())?;
        let mask = attn_mask.map(|mask| {
            four_dimensional(&if mask.dtype().is_float() { mask.to(query.dtype())? } else { mask }, outer)
        });
        let (mut inputs, scale) =
            (vec![query.clone()], scale.unwrap_or((query.shape()[3] as f64).sqrt().recip()));
        for shared in [key, value] {
            let shared = four_dimensional(shared, outer)?;
            inputs.push(shared.broadcast_to([&query.shape()[..1], &shared.shape()[1..]].concat())?);
        }
        inputs.extend(mask.transpose()?);
        attend(
            inputs,
            Banded { scale, causal: is_causal, dropout: dropout_p, generator: Generator::global().clone() },
        )?
        .reshaped(&shape)
    })
}

/// The shape of the result, and the number of keys.
fn result_shape(shapes: [&[usize]; 3], grouped: bool) -> Result<(Shape, usize)> {
    let [query, key, value] = shapes;
    let fail = |cause: &str| {
        crate::error::error!(
            Shape,
            OP,
            "the query, key and value have shapes {query:?}, {key:?} and {value:?}, but {cause}"
        )
    };
    let (&[ref batch @ .., queries, depth], &[.., keys, key_depth], &[.., values, width]) =
        (query, key, value)
    else {
        return Err(fail("each must have at least two dimensions"));
    };
    if depth != key_depth || keys != values {
        return Err(fail("queries must be as long as keys, and there must be a value for each key"));
    }
    let mut shape = Shape::from(batch);
    for other in [key, value] {
        let mut own = Shape::from(&other[..other.len() - 2]);
        if let (true, Some(heads), Some(shared)) = (grouped, batch.last(), own.last_mut()) {
            if !heads.is_multiple_of(*shared) {
                return Err(fail("the heads of the key and the value must divide those of the query"));
            }
            *shared = *heads;
        }
        shape = broadcast_shapes(OP, &shape, &own)
            .map_err(|_| fail("their leading dimensions do not broadcast"))?;
    }
    shape.extend([queries, width]);
    check_shape(OP, &shape).map(|_| (shape, keys))
}

/// Merges the dimensions before the last three into one, which is of size one or else all of `outer`.
fn four_dimensional(x: &Tensor, outer: &[usize]) -> Result<Tensor> {
    let shape = [&[1, 1, 1][x.ndim().min(3)..], x.shape()].concat();
    let (own, last) = shape.split_at(shape.len() - 3);
    let whole =
        if own.iter().all(|&size| size == 1) { x.clone() } else { x.broadcast_to([outer, last].concat())? };
    whole.reshaped(&[&[whole.numel() / last.iter().product::<usize>()], last].concat())
}

/// A GPU's kernel is for float32. It gives all of a row's keys to one workgroup, and binds whole heads.
fn suits_kernel(inputs: &[Tensor]) -> bool {
    const MOST_GPU_KEYS: usize = 1 << 16;
    let Ok(gpu) = inputs[0].device().gpu_lane(OP) else { return true };
    let [query, key, value] = [0, 1, 2].map(|side| inputs[side].shape());
    let together = if key[1] == value[1] { query[1] / key[1] } else { query[1] };
    let head = inputs.iter().fold(query[2] * value[3], |most, x| most.max(x.shape()[2] * x.shape()[3]));
    inputs[0].dtype() == DType::Float32
        && key[2] <= MOST_GPU_KEYS
        && 4 * together as u64 * head as u64 <= gpu.info.max_buffer_bytes
}

/// `inputs` are the query, key, value and perhaps a mask, each of four dimensions.
fn attend(mut inputs: Vec<Tensor>, banded: Banded) -> Result<Tensor> {
    let (query, tracked) = (inputs[0].clone(), inputs.iter().any(Tensor::is_tracked));
    let fused = banded.dropout == 0.0 && suits_kernel(&inputs);
    if fused && !tracked {
        return kernel(&inputs, &banded);
    }
    for shared in inputs[1..3].iter_mut().filter(|shared| shared.shape()[1] != query.shape()[1]) {
        *shared = shared.repeat_interleave(query.shape()[1] / shared.shape()[1], Some(1))?;
    }
    let replay = Banded { generator: banded.generator.fork(), ..banded.clone() };
    let result = no_grad(|| if fused { kernel(&inputs, &banded) } else { banded.forward(&inputs) })?;
    let wanted: Vec<bool> = inputs.iter().map(Tensor::requires_grad).collect();
    let (inputs, saved): (Vec<_>, Vec<_>) =
        (inputs.iter().collect(), [&result].into_iter().chain(&inputs).collect());
    let gradients = move |g: &Tensor, saved: &[Tensor]| {
        Banded { generator: replay.generator.fork(), ..replay.clone() }.gradients(
            g,
            &saved[0],
            &saved[1..],
            &wanted,
        )
    };
    result.record(OP).jointly_saving(&inputs, &saved, gradients).finish()
}

fn kernel(inputs: &[Tensor], &Banded { scale, causal, .. }: &Banded) -> Result<Tensor> {
    let views: Vec<View> = inputs.iter().map(Tensor::snapshot).collect();
    let [query, key, value] = [0, 1, 2].map(|side| views[side].layout.clone());
    let mask = views.get(3).map(|mask| {
        (mask.layout.broadcast_to(&[&query.shape[..3], &key.shape[2..3]].concat()), mask.dtype())
    });
    // Heads that were split from the rows of the query can then be merged again with no copy.
    let order = if query.strides[1].abs() < query.strides[2].abs() { [0, 2, 1, 3] } else { [0, 1, 2, 3] };
    let result = Layout::ordered(&[&query.shape[..3], &value.shape[3..]].concat(), &order);
    let task = Attention { query, key, value, mask, causal, scale, result: result.clone() };
    let (nothing, operands) =
        (inputs[0].constant(0).snapshot(), views.iter().map(|view| &view.value).collect::<Vec<_>>());
    let outputs = nothing.produce_all(
        Routine::Attention(task.into()),
        &operands,
        &[(nothing.dtype(), &result.shape)],
    )?;
    Ok(Tensor::new(outputs[0].with_layout(result)))
}
