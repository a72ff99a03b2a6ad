//! Reductions, scans and softmax along the middle of `[outer, len, inner]`.

use fastrand::Rng;
use tenrec::{DType, Device, Generator, Result, Tensor};

use crate::support::{Sample, assert_close, assert_exact, eighths, on_every_device};

/// Many short rows, rows of several passes, columns, narrow columns, and tiny matrices.
const SHAPES: [[usize; 3]; 10] = [
    [700, 3, 1],
    [5, 1025, 1],
    [3, 40_001, 1],
    [1, 300_007, 1],
    [2, 70, 33],
    [1, 600, 1030],
    [1, 3, 5000],
    [2, 50_001, 3],
    [7, 333, 1],
    [401, 3, 5],
];

/// Compares `operation` with `reference` applied to each line.
fn check(
    operation: impl Fn(&Tensor) -> Result<Tensor>,
    reference: impl Fn(Vec<f64>) -> Vec<f64>,
    tolerance: f64,
) -> Result<()> {
    for shape @ [_, len, inner] in SHAPES {
        let (x, mut expected) =
            (Sample::plain(&mut Rng::with_seed(2), &shape, DType::Float32, eighths), Vec::new());
        for slab in x.values().chunks(len * inner) {
            let lines: Vec<_> = (0..inner)
                .map(|first| reference(slab[first..].iter().step_by(inner).copied().collect()))
                .collect();
            expected.extend((0..lines[0].len()).flat_map(|at| lines.iter().map(move |line| line[at])));
        }
        println!("shape {shape:?}");
        on_every_device(|device| operation(&x.on(device)).map(|y| assert_close(&y, &expected, tolerance)))?;
    }
    Ok(())
}

fn log_softmax(line: Vec<f64>) -> Vec<f64> {
    let total = line.iter().map(|x| x.exp()).sum::<f64>().ln();
    line.iter().map(|x| x - total).collect()
}

#[test]
fn sums() -> Result<()> {
    check(|x| x.sum(1), |line| vec![line.iter().sum()], 0.0)
}

/// Stored rows are summed two at a time, and pending ones block by block.
#[test]
fn a_sum_has_the_same_bits_alone_among_others_and_fused() -> Result<()> {
    for shape in [[5, 130], [4, 1030], [3, 2111], [3, 70_001]] {
        let x = Generator::new(5).randn(shape, &Device::cpu())?;
        x.ready()?;
        let among_others = x.sum(1)?.to_vec::<f32>()?;
        assert_eq!((&x * 1)?.sum(1)?.to_vec::<f32>()?, among_others, "{shape:?}");
        assert_eq!(x.get(1)?.sum(..)?.item::<f32>()?, among_others[1], "{shape:?}");
    }
    Ok(())
}

#[test]
fn integer_sums_wrap_only_in_the_dtype_that_is_asked_for() -> Result<()> {
    on_every_device(|device| {
        let x = Tensor::full([3, 1000], 5_000_001, (DType::Int32, device))?;
        assert_exact(&x.sum(1)?, &[5_000_001_000i64; 3]);
        assert_exact(&x.sum_as(1, Some(DType::Int32))?, &[5_000_001_000i64 as i32; 3]);
        assert_exact(&x.sum_as(.., Some(DType::Int8))?, &[i32::from(15_000_003_000i64 as i8)]);
        let count = x.gt(0)?.sum(..)?;
        assert_eq!((count.dtype(), count.item::<i64>()?), (DType::Int64, 3000));
        Ok(())
    })
}

#[test]
fn first_greatest() -> Result<()> {
    let first =
        |line: Vec<f64>| (0..line.len()).fold(0, |best, at| if line[at] > line[best] { at } else { best });
    check(|x| x.argmax(1), |line| vec![first(line) as f64], 0.0)
}

fn running_sums(mut line: Vec<f64>) -> Vec<f64> {
    (1..line.len()).for_each(|at| line[at] += line[at - 1]);
    line
}

#[test]
fn scans() -> Result<()> {
    check(|x| x.cumsum(1, None), running_sums, 0.0)?;
    let large = |line: Vec<f64>| running_sums(line.iter().map(|x| x.trunc() * 1e9).collect());
    check(|x| (x.to(DType::Int64)? * 1_000_000_000)?.cumsum(1, None), large, 0.0)
}

#[test]
fn softmax() -> Result<()> {
    // The shift would overflow a plain exponential. Scaling by the length makes the tolerance relative.
    let scaled =
        |line: Vec<f64>| log_softmax(line.clone()).iter().map(|x| x.exp() * line.len() as f64).collect();
    check(|x| (x + 200)?.softmax(1)? * x.shape()[1], scaled, 2e-5)?;
    check(|x| x.log_softmax(1), log_softmax, 1e-5)
}

/// Wherever in its row it is, an element far below the greatest gets a weight of zero.
#[test]
fn softmax_of_far_elements() -> Result<()> {
    on_every_device(|device| {
        let far = Tensor::eye(37, 37, device)?.gt(0)?;
        let expected: Vec<_> = (0..37 * 37).map(|at| if at % 38 == 0 { 0.0 } else { 1.0 }).collect();
        for low in [-200.0, -1e30, f64::NEG_INFINITY] {
            let x = Tensor::zeros([37, 37], device)?.masked_fill(&far, low)?;
            assert_close(&(x.softmax(1)? * 36)?, &expected, 1e-6);
        }
        Ok(())
    })
}

#[test]
fn a_long_sum_does_not_drift() -> Result<()> {
    on_every_device(|device| {
        assert_close(&Tensor::full([3_000_000], 0.1, device)?.sum(..)?, &[300_000.0], 2e-6);
        Ok(())
    })
}

#[test]
fn one_nan_in_a_long_row_is_its_extreme() -> Result<()> {
    on_every_device(|device| {
        let x = Tensor::zeros([2, 40_001], device)?.set((1, 39_999), f64::NAN)?;
        assert_exact(&x.amin(1)?, &[0.0, f64::NAN]);
        assert_exact(&x.argmax(1)?, &[0, 39_999]);
        Ok(())
    })
}
