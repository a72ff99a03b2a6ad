//! Attention against its definition in float64.

use tenrec::autograd::{GradcheckOptions, gradcheck};
use tenrec::nn::functional::{AttentionOptions, scaled_dot_product_attention};
use tenrec::{DType, Device, Generator, Result, Tensor, no_grad};

use super::{assert_all_close, leaf, with_gradients};
use crate::support::{assert_close, assert_exact, assert_fails, lanes, on_every_device, own_gpus, values};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mask {
    None,
    Causal,
    Keys,
    Learnt,
}

/// The first key is always kept.
fn kept(keys: usize, device: &Device) -> Result<Tensor> {
    Tensor::arange(0, keys as i64, 1, device)?.remainder(3)?.ne(2)
}

fn definition(t: &[Tensor], mask: Mask) -> Result<Tensor> {
    let shared = |x: &Tensor| x.repeat_interleave(t[0].shape()[1] / x.shape()[1], Some(1));
    let scores = (t[0].matmul(&shared(&t[1])?.mt()?)? / (t[0].shape()[3] as f64).sqrt())?;
    let hide = |seen: Tensor| scores.masked_fill(&seen.logical_not()?, f64::NEG_INFINITY);
    let scores = match mask {
        Mask::None => scores,
        Mask::Causal => hide(scores.ones_like(DType::Bool)?.tril(0)?)?,
        Mask::Keys => hide(kept(t[1].shape()[2], scores.device())?)?,
        Mask::Learnt => (scores + &t[3])?,
    };
    scores.softmax(-1)?.matmul(&shared(&t[2])?)
}

#[test]
fn results_and_gradients_match_the_definition() -> Result<()> {
    // The batch, the heads of the query and of the key, the queries, the keys, and the lengths of a key and a value.
    let cases = [
        ([2, 3, 3, 5, 7, 4, 3], Mask::None),
        ([1, 4, 2, 70, 131, 19, 70], Mask::Causal),
        ([2, 2, 1, 33, 65, 8, 8], Mask::Keys),
        ([1, 2, 2, 1, 200, 32, 32], Mask::None),
        ([2, 2, 2, 9, 12, 5, 6], Mask::Learnt),
        ([1, 1, 1, 420, 400, 4, 4], Mask::Causal),
        ([3, 2, 2, 200, 210, 2, 2], Mask::Learnt),
    ];
    for (turn, ([batch, heads, shared, queries, keys, depth, width], mask)) in cases.into_iter().enumerate() {
        let shapes = [
            [batch, heads, queries, depth],
            [batch, shared, keys, depth],
            [batch, shared, keys, width],
            [1, heads, queries, keys],
        ];
        let inputs = |dtype, device: &Device| -> Result<Vec<_>> {
            (0..3 + u64::from(mask == Mask::Learnt))
                .zip(shapes)
                .map(|(seed, shape)| leaf(seed, &shape, dtype, device))
                .collect()
        };
        let fused = |t: &[Tensor]| {
            let attn_mask =
                if mask == Mask::Keys { Some(kept(keys, t[0].device())?) } else { t.get(3).cloned() };
            let options = AttentionOptions {
                attn_mask,
                is_causal: mask == Mask::Causal,
                enable_gqa: true,
                ..Default::default()
            };
            scaled_dot_product_attention(&t[0], &t[1], &t[2], options)
        };
        let expected = with_gradients(&inputs(DType::Float64, &Device::cpu())?, |t| definition(t, mask))?;
        let (dtype, tolerance) = if turn == 0 { (DType::Float64, 1e-12) } else { (DType::Float32, 2e-5) };
        for device in lanes(turn) {
            let inputs = inputs(dtype, &device)?;
            assert_all_close(&with_gradients(&inputs, fused)?, &expected, tolerance);
            assert_close(&no_grad(|| fused(&inputs))?, &values(&expected[0])?, tolerance);
        }
    }
    Ok(())
}

#[test]
fn a_query_that_sees_nothing_gives_zeros() -> Result<()> {
    on_every_device(|device| {
        let x = Tensor::ones([2, 2], device)?.requires_grad_(true)?;
        let attn_mask = Some(Tensor::from_slice(&[true, false], [2, 1], device)?);
        let y =
            scaled_dot_product_attention(&x, &x, &x, AttentionOptions { attn_mask, ..Default::default() })?;
        assert_exact(&y, &[1, 1, 0, 0]);
        y.sum(..)?.backward()?;
        assert_exact(&x.grad().expect("it is tracked"), &[0.5; 4]);
        Ok(())
    })
}

/// Other tests draw from the global generator too, so this one can rely only on its own forward pass.
#[test]
fn the_gradient_drops_the_weights_that_the_result_did() -> Result<()> {
    on_every_device(|device| {
        let (x, value) =
            (Generator::new(1).randn([40, 3], device)?, Tensor::eye(40, 40, device)?.requires_grad_(true)?);
        let weights = scaled_dot_product_attention(
            &x,
            &x,
            &value,
            AttentionOptions { dropout_p: 0.5, ..Default::default() },
        )?;
        assert!((600..1000).contains(&weights.count_nonzero(..)?.item::<i64>()?));
        (&weights * value.detach())?.sum(..)?.backward()?;
        assert_close(&value.grad().expect("it is tracked").mt()?, &values(&weights)?, 1e-6);
        Ok(())
    })
}

#[test]
fn second_gradients_match_finite_differences() -> Result<()> {
    let inputs = (0..3)
        .map(|seed| leaf(seed, &[2, 4, 3], DType::Float64, &Device::cpu()))
        .collect::<Result<Vec<_>>>()?;
    let slope = |t: &[Tensor]| {
        let y = scaled_dot_product_attention(
            &t[0],
            &t[1],
            &t[2],
            AttentionOptions { is_causal: true, ..Default::default() },
        )?;
        let options = tenrec::autograd::GradOptions { create_graph: true, ..Default::default() };
        Tensor::cat(
            &tenrec::autograd::grad(&[y.square()?.sum(..)?], t, options)?
                .into_iter()
                .flatten()
                .collect::<Vec<_>>(),
            0,
        )
    };
    gradcheck(slope, &inputs, GradcheckOptions::default())
}

#[test]
fn the_scores_are_never_stored_and_a_growing_cache_compiles_nothing() -> Result<()> {
    for gpu in &own_gpus() {
        let cache = Generator::new(1).randn([1, 2, 600, 4], gpu)?;
        scaled_dot_product_attention(&cache, &cache, &cache, AttentionOptions::default())?.ready()?;
        let before = gpu.stats();
        assert!(before.peak_bytes < 600 * 600, "{before:?}");
        for len in [1, 2, 64, 65, 599] {
            let seen = cache.narrow(2, 0, len)?;
            scaled_dot_product_attention(
                &cache.narrow(2, len as isize, 1)?,
                &seen,
                &seen,
                AttentionOptions::default(),
            )?
            .ready()?;
        }
        assert_eq!((gpu.stats().kernels - before.kernels, gpu.stats().compiles), (5, before.compiles));
    }
    Ok(())
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> Result<()> {
    const OP: &str = "scaled_dot_product_attention";
    let (x, y) = (Tensor::ones([3, 4, 2], ())?, Tensor::ones([2, 4, 2], ())?);
    assert_fails(
        scaled_dot_product_attention(&x, &x.mt()?, &x, Default::default()),
        "shape",
        OP,
        "as long as",
    );
    assert_fails(scaled_dot_product_attention(&x, &y, &y, Default::default()), "shape", OP, "broadcast");
    let attn_mask = Some(Tensor::ones([4, 3], ())?);
    assert_fails(
        scaled_dot_product_attention(&x, &x, &x, AttentionOptions { attn_mask, ..Default::default() }),
        "shape",
        OP,
        "mask",
    );
    Ok(())
}
