//! The norms against their definitions in float64.

use tenrec::nn::functional::{self as F, BatchNormOptions, NORM_EPS};
use tenrec::{DType, Device, Dims, Reduce, Result, Tensor};

use super::{assert_all_close, leaf, with_gradients};
use crate::support::{assert_exact, lanes, on_every_device};

fn standardised(x: &Tensor, dims: impl Into<Dims>, centred: bool) -> Result<Tensor> {
    let over = Reduce::keeping(dims);
    let x = if centred { (x - x.mean(over.clone()))? } else { x.clone() };
    &x / (x.square()?.mean(over)? + NORM_EPS)?.sqrt()
}

type Function = fn(&[Tensor]) -> Result<Tensor>;

/// The input has `shape`, and the weight and the bias the size of its dimension 1.
fn check(turn: usize, shape: &[usize], function: Function, definition: Function) -> Result<()> {
    let inputs = |dtype, device: &Device| -> Result<Vec<_>> {
        (0..)
            .zip([shape, &shape[1..2], &shape[1..2]])
            .map(|(seed, shape)| leaf(seed, shape, dtype, device))
            .collect()
    };
    let expected = with_gradients(&inputs(DType::Float64, &Device::cpu())?, definition)?;
    let (dtype, tolerance) = if turn == 2 { (DType::Float64, 1e-11) } else { (DType::Float32, 5e-5) };
    for device in lanes(turn) {
        assert_all_close(&with_gradients(&inputs(dtype, &device)?, function)?, &expected, tolerance);
    }
    Ok(())
}

#[test]
fn rows_of_any_length_are_normalised() -> Result<()> {
    for (turn, shape) in [[300, 3], [5, 16], [7, 77], [3, 2500], [2, 70_000]].iter().enumerate() {
        check(
            turn,
            shape,
            |t| F::layer_norm(&t[0], t[1].shape(), Some(&t[1]), Some(&t[2]), NORM_EPS),
            |t| standardised(&t[0], 1, true)? * &t[1] + &t[2],
        )?;
        check(
            turn,
            shape,
            |t| F::rms_norm(&(&t[0] + &t[2])?, t[1].shape(), Some(&t[1]), Some(NORM_EPS)),
            |t| standardised(&(&t[0] + &t[2])?, 1, false)? * &t[1],
        )?;
    }
    Ok(())
}

#[test]
fn channels_are_normalised_by_group_and_by_batch() -> Result<()> {
    fn affine(x: Tensor, t: &[Tensor]) -> Result<Tensor> {
        x * t[1].unsqueeze(1) + t[2].unsqueeze(1)?
    }
    check(
        0,
        &[3, 6, 11],
        |t| F::group_norm(&t[0], 2, Some(&t[1]), Some(&t[2]), NORM_EPS),
        |t| affine(standardised(&t[0].reshape([3, 2, -1])?, 2, true)?.reshape(t[0].shape())?, t),
    )?;
    check(
        1,
        &[5, 3, 40],
        |t| {
            F::batch_norm(
                &t[0],
                None,
                None,
                Some(&t[1]),
                Some(&t[2]),
                BatchNormOptions { training: true, ..Default::default() },
            )
        },
        |t| affine(standardised(&t[0], [0, 2], true)?, t),
    )
}

#[test]
fn a_large_constant_row_gives_zeros() -> Result<()> {
    on_every_device(|device| {
        let x = Tensor::full([2, 37], 12345.678, device)?;
        assert_exact(&F::layer_norm(&x, [37], None, None, 1e-12)?, &[0; 74]);
        Ok(())
    })
}
