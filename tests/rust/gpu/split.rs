//! With tiny buffers, small tensors are split as large ones are. They must give the CPU's answers.

use std::sync::LazyLock;

use fastrand::Rng;
use tenrec::autograd::BackwardOptions;
use tenrec::nn::functional::{self as F, AttentionOptions, Conv};
use tenrec::{CustomKernel, DType, Device, Result, Scalar, Tensor, fft, linalg};

use super::limited;
use crate::support::{Sample, assert_close, assert_exact, assert_fails, scalars, table};

/// 192 float32, which no power of two is a multiple of.
const PAGE: u64 = 768;
static TINY: LazyLock<Option<Device>> = LazyLock::new(|| limited(PAGE));

type Cases = &'static [(&'static str, fn(&[Tensor]) -> Result<Tensor>)];

fn small(rng: &mut Rng) -> Scalar {
    rng.i32(-3..4).into()
}

fn plain(dtype: DType, shapes: &[&[usize]]) -> Vec<Sample> {
    let rng = &mut Rng::with_seed(1);
    shapes.iter().map(|shape| Sample::plain(rng, shape, dtype, small)).collect()
}

fn compare(samples: &[Sample], tolerance: f64, cases: Cases) -> Result<()> {
    let Some(gpu) = &*TINY else { return Ok(()) };
    for (name, case) in cases {
        println!("{name}");
        let run = |device| case(&samples.iter().map(|sample| sample.on(device)).collect::<Vec<_>>());
        let (expected, actual) = (run(&Device::cpu())?, run(gpu)?);
        assert_eq!(actual.shape(), expected.shape());
        assert_close(&actual, &scalars(&expected)?, tolerance);
    }
    Ok(())
}

/// The result and the gradients of the sum of its squares, in one vector.
fn with_gradients(inputs: &[Tensor], body: impl Fn(&[Tensor]) -> Result<Tensor>) -> Result<Tensor> {
    let leaves = inputs.iter().map(|x| x.requires_grad_(true)).collect::<Result<Vec<_>>>()?;
    let result = body(&leaves)?;
    result.backward_with(BackwardOptions { gradient: Some(result.detach()), ..Default::default() })?;
    let all = leaves.iter().filter_map(Tensor::grad).chain([result.detach()]);
    Tensor::cat(&all.map(|x| x.flatten(0, -1)).collect::<Result<Vec<_>>>()?, 0)
}

#[test]
fn any_view_of_any_width_is_copied_and_written() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    for dtype in [DType::UInt8, DType::Float16, DType::Float32, DType::Int64, DType::Complex128] {
        for shape in [[3, 17, 19], [2, 2, 401]] {
            let samples =
                [Sample::strided(rng, &shape, dtype, small), Sample::plain(rng, &shape, dtype, small)];
            let cases: Cases = table!(
                |t| t[0].copy(),
                t[1].flatten(0, -1)?.narrow(0, 191, 771),
                t[1].flip([2])?.narrow(2, 1, 15)?.copy_(&t[0].narrow(2, 3, 15)?).map(|_| t[1].clone()),
                t[1].narrow(2, 1, 15)?.copy_(&t[0].narrow(2, 3, 15)?).map(|_| t[1].clone()),
                Tensor::cat(t, 2),
            );
            compare(&samples, 0.0, cases)?;
        }
    }
    Ok(())
}

#[test]
fn elementwise() -> Result<()> {
    let cases: Cases = table!(
        |t| (&t[0] * t[1].t()?)? + &t[2],
        &t[0] - t[0].t()?,
        Tensor::r#where(&t[0].gt(0)?, &t[1], &t[2]),
        t[0].to(DType::Int8),
        t[0].flatten(0, -1)?.unfold(0, 7, 3)? + 1,
        (0..11).try_fold(t[2].zeros_like(())?, |sum, row| sum + t[0].narrow(0, row, 26)?),
        t[0].flatten(0, -1)?.narrow(0, 1, 1300)?.copy_(&t[0].flatten(0, -1)?.narrow(0, 0, 1300)?),
        Tensor::arange(0, 1001, 1, t[0].device()),
        tenrec::Generator::new(5).randint(0, 9, [31, 33], t[0].device()),
    );
    compare(&plain(DType::Float32, &[&[37, 37], &[37, 37], &[37]]), 0.0, cases)
}

#[test]
fn reductions_and_scans() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    for shape in [[5, 13, 17], [2, 3, 201], [2, 250, 3]] {
        let samples = [
            Sample::plain(rng, &shape, DType::Float32, small),
            Sample::strided(rng, &shape, DType::Float32, small),
        ];
        let cases: Cases = table!(
            |t| t[0].sum(..),
            t[0].sum(0),
            t[0].sum(1),
            t[0].sum(2),
            t[1].sum(&[0, 2][..]),
            t[0].argmax(1),
            t[1].gt(1)?.nonzero(),
            t[0].gt(2)?.any(0),
            t[0].cumsum(0, None),
            t[0].cumsum(1, None),
            t[1].cumsum(2, None),
        );
        compare(&samples, 0.0, cases)?;
    }
    Ok(())
}

#[test]
fn indexing() -> Result<()> {
    let rng = &mut Rng::with_seed(4);
    for (dtype, rows, width, count) in [
        (DType::Float32, 41, 11, 9),
        (DType::Float32, 5, 203, 7),
        (DType::Float32, 300, 1, 450),
        (DType::Int8, 90, 9, 95),
    ] {
        let samples = [
            Sample::plain(rng, &[rows, width], dtype, small),
            Sample::plain(rng, &[count], DType::Int64, |rng| rng.usize(..rows).into()),
            Sample::plain(rng, &[count, width], dtype, small),
        ];
        let cases: Cases = table!(
            |t| t[0].index_select(0, &t[1]),
            t[0].t()?.index_select(1, &t[1]),
            t[0].index_add(0, &t[1], &t[2], 1),
            t[0].set(&t[1], &t[2]),
        );
        compare(&samples, 0.0, cases)?;
    }
    Ok(())
}

#[test]
fn matrix_products() -> Result<()> {
    for [batch, m, k, n] in [[1, 1, 23, 45], [1, 21, 19, 23], [1, 2, 450, 3], [1, 30, 2, 31], [29, 3, 4, 5]] {
        let cases: Cases = table!(
            |t| t[0].matmul(&t[1]),
            (t[0].matmul(&t[2].mt()?)? + 1)?.relu(),
            t[0].flip([1])?.to(DType::Int32)?.matmul(&t[1].to(DType::Int32)?),
        );
        compare(&plain(DType::Float32, &[&[batch, m, k], &[batch, k, n], &[batch, n, k]]), 0.0, cases)?;
    }
    Ok(())
}

#[test]
fn rows_and_batches() -> Result<()> {
    let cases: Cases = table!(
        |t| t[0].softmax(-1),
        t[0].mt()?.log_softmax(-1),
        with_gradients(&t[..1], |x| F::layer_norm(&x[0], [5, 7], None, None, 1e-5)),
        with_gradients(&t[..1], |x| F::max_pool2d(&x[0], 2)),
        t[0].argsort(-1),
        t[0].sort(-1)?.0.searchsorted(&t[0], false),
        t[0].flatten(0, -1)?.narrow(0, 0, 9)?.sort(-1)?.0.searchsorted(&t[0], true),
        fft::rfft(&t[0], ()),
        linalg::solve(
            &(t[0].narrow(2, 0, 5)? + (Tensor::eye(5, 5, t[0].device())? * 20)?)?,
            &t[0].narrow(2, 5, 2)?
        ),
    );
    compare(&plain(DType::Float32, &[&[19, 5, 7]]), 1e-5, cases)
}

#[test]
fn layers() -> Result<()> {
    let cases: Cases = table!(|t| with_gradients(t, |x| {
        F::conv2d(&x[0], &x[1], None, Conv { groups: 2, padding: 1.into(), ..Conv::default() })
    }));
    compare(&plain(DType::Float32, &[&[3, 14, 5, 6], &[8, 7, 3, 3]]), 0.0, cases)?;

    let cases: Cases = table!(|t| {
        let options =
            AttentionOptions { attn_mask: Some(t[3].clone()), enable_gqa: true, ..Default::default() };
        F::scaled_dot_product_attention(&t[0].transpose(1, 2)?, &t[1], &t[2], options)
    });
    compare(
        &plain(DType::Float32, &[&[3, 7, 6, 5], &[3, 3, 9, 5], &[3, 3, 9, 4], &[3, 1, 7, 9]]),
        1e-5,
        cases,
    )?;

    compare(&plain(DType::Float32, &[&[1, 3, 2, 5], &[1, 1, 50, 5], &[1, 1, 50, 4], &[3, 50]]), 1e-5, cases)?;

    let cases: Cases = table!(|t| {
        let (words, scales) = F::quantize_weight(&t[1].to_device(&Device::cpu())?, 8)?;
        F::quantized_linear(&t[0], &words.to_device(t[0].device())?, &scales.to_device(t[0].device())?, None)
    });
    compare(&plain(DType::Float32, &[&[7, 45], &[31, 45]]), 1e-4, cases)
}

#[test]
fn what_cannot_be_split_is_refused_at_the_call() -> Result<()> {
    let Some(gpu) = &*TINY else { return Ok(()) };
    let x = plain(DType::Float32, &[&[1, 1, 201]])[0].on(gpu);
    let limit = "804 bytes in one buffer, past this GPU's limit of 768";
    assert_fails(x.argsort(-1), "limit", "argsort", limit);
    assert_fails(F::max_pool1d(&x, 2), "limit", "max_pool1d", limit);
    assert_fails(F::conv1d(&x, &x.narrow(2, 0, 3)?, None, Conv::default()), "limit", "conv1d", limit);
    let code = "@group(0) @binding(0) var<storage, read_write> out: array<f32>;
        @compute @workgroup_size(1) fn main() { out[0] = 1.0; }";
    let kernel = CustomKernel::new(code, &[], DType::Float32, gpu)?;
    assert_fails(kernel.run(&[], [201], [1, 1, 1]), "limit", "custom_kernel", limit);
    assert_exact(&x.ones_like(())?.sum(..)?, &[201]);
    Ok(())
}

#[test]
fn long_work_takes_several_dispatches_and_submits() -> Result<()> {
    // Every array fits a buffer here, but a dispatch may only do 128 multiply-adds for each of its bytes.
    let Some(gpu) = limited(1 << 18) else { return Ok(()) };
    let cases: Cases = table!(
        |t| t[0].matmul(&t[0]),
        t[0].unsqueeze(0)?.expand([4, 256, 256])?.sin()?.round()?.sum(0),
        F::conv2d(
            &t[0].view([1, 16, 64, 64])?,
            &t[0].narrow(0, 0, 49)?.view([16, 16, 7, 7])?,
            None,
            Conv::default()
        ),
        t[0].view([4, 512, 32]).and_then(|x| F::scaled_dot_product_attention(&x, &x, &x, Default::default())),
        linalg::det(&(t[0].view([64, 32, 32])?.abs()?.tril(-1)? / 64)?.add(&Tensor::eye(
            32,
            32,
            t[0].device()
        )?)?),
    );
    let samples = plain(DType::Float32, &[&[256, 256]]);
    for (name, case) in cases {
        let (x, before) = ([samples[0].on(&gpu)], gpu.stats().submits);
        assert_close(&case(&x)?, &scalars(&case(&[samples[0].on(&Device::cpu())])?)?, 1e-4);
        assert!(gpu.stats().submits > before + 1, "{name} took one submit");
    }
    Ok(())
}

#[test]
fn a_huge_window_takes_several_passes() -> Result<()> {
    let draw = |rng: &mut Rng| rng.i32(..).into();
    let [plane, line] = [&[2, 300, 301][..], &[1, 1, 9001]]
        .map(|shape| Sample::plain(&mut Rng::with_seed(6), shape, DType::Float32, draw));
    for gpu in crate::support::gpus().iter().take(1) {
        let global = |device| F::max_pool2d_with_indices(&plane.on(device), [300, 301]);
        assert_exact(&global(gpu)?.1, &scalars(&global(&Device::cpu())?.1)?);
        let sliding = |device| {
            let x = line.on(device).requires_grad_(true)?;
            F::max_pool1d(&x, F::MaxPool { stride: Some(1.into()), ..4500.into() })?.sum(..)?.backward()?;
            Ok::<_, tenrec::Error>(x.grad().expect("it is tracked"))
        };
        assert_exact(&sliding(gpu)?, &scalars(&sliding(&Device::cpu())?)?);
    }
    Ok(())
}
