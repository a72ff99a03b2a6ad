//! Known answers, shapes and options.

use tenrec::linalg::*;
use tenrec::{Complex32, DType, Device, Generator, Result, Tensor};

use crate::support::{assert_close, assert_exact, lanes, own_gpus, tensor, values};

pub fn matrix(data: &[f64], shape: impl AsRef<[usize]>, device: &Device) -> Tensor {
    tensor(data, shape, DType::Float32, device)
}

#[test]
fn small_problems_have_their_textbook_answers() -> Result<()> {
    for device in &lanes(0) {
        let a = &matrix(&[1.0, 2.0, 3.0, 4.0], [2, 2], device);
        assert_close(&a.inverse()?, &[-2.0, 1.0, 1.5, -0.5], 1e-6);
        assert_close(&det(a)?, &[-2.0], 1e-6);
        let (sign, logarithm) = slogdet(&Tensor::stack(&[a * 1e30, a * 0].map(Result::unwrap), 0)?)?;
        assert_exact(&sign, &[-1.0, 0.0]);
        assert_close(&logarithm, &[2e60f64.ln(), f64::NEG_INFINITY], 1e-6);
        assert_close(&solve(a, &matrix(&[5.0, 11.0], [2], device))?, &[1.0, 2.0], 1e-6);
        assert_exact(&matrix_power(a, 3)?, &[37, 54, 81, 118]);
        assert_exact(&matrix_power(&a.to(DType::Int64)?, 0)?, &[1, 0, 0, 1]);
        assert_close(&matrix_power(a, -2)?, &[5.5, -2.5, -3.75, 1.75], 1e-5);
        let turn = matrix(&[0.0, -10.0, 10.0, 0.0], [2, 2], device);
        assert_close(&matrix_exp(&turn)?, &[10f64.cos(), -10f64.sin(), 10f64.sin(), 10f64.cos()], 1e-5);

        let great = (15.0 + 221f64.sqrt()).sqrt();
        let orders = [(1.0, 6.0), (-1.0, 4.0), (2.0, great), (-2.0, 2.0 / great), (f64::INFINITY, 7.0)];
        for (ord, expected) in orders {
            assert_close(&matrix_norm(a, ord)?, &[expected], 1e-6);
        }
        assert_close(&norm(a, Order::Nuclear)?, &[34f64.sqrt()], 1e-6);
        assert_exact(&norm(a, Norm { dim: 0.into(), ..1.0.into() })?, &[4, 6]);
        let axes = Tensor::eye(3, 3, device)?;
        assert_exact(&cross(&axes.narrow(0, 0, 1)?, &axes, -1)?, &[0, 0, 0, 0, 0, 1, 0, -1, 0]);
    }
    Ok(())
}

#[test]
fn least_squares_gives_the_solution_of_least_norm() -> Result<()> {
    for device in &lanes(0) {
        let a = &matrix(&[1.0, 1.0, 2.0, 2.0, 2.0, 2.0], [3, 2], device);
        let fit = lstsq(a, &matrix(&[2.0, 5.0, 3.0], [3], device), Some(1e-5))?;
        assert_close(&fit.solution, &[1.0, 1.0], 1e-6);
        assert_close(&fit.residuals, &[2.0], 1e-5);
        assert_exact(&fit.rank, &[1]);
        assert_close(&fit.singular_values, &[18f64.sqrt(), 0.0], 1e-6);
        assert_close(&(pinv(a, Cutoff::default())? * 18)?, &[1.0, 2.0, 2.0, 1.0, 2.0, 2.0], 1e-6);
        let graded = &matrix(&[100.0, 1.0, 0.01], [3], device).diag(0)?;
        assert_exact(&matrix_rank(graded, Cutoff::default())?, &[3]);
        assert_exact(&matrix_rank(graded, Cutoff { atol: Some(0.5), rtol: None })?, &[2]);
        assert_exact(&matrix_rank(graded, Cutoff { atol: None, rtol: Some(0.5) })?, &[1]);
    }
    Ok(())
}

#[test]
fn the_other_triangle_is_not_read() -> Result<()> {
    for device in &lanes(0) {
        let a = &matrix(&[4.0, f64::NAN, 2.0, 4.0], [2, 2], device);
        assert_close(&cholesky(a, false)?, &[2.0, 0.0, 1.0, 3f64.sqrt()], 1e-6);
        assert_close(&cholesky(&a.mt()?, true)?, &[2.0, 1.0, 0.0, 3f64.sqrt()], 1e-6);
        assert_close(&eigvalsh(a, Uplo::Lower)?, &[2.0, 6.0], 1e-6);
        assert_close(&eigvalsh(&a.mt()?, Uplo::Upper)?, &[2.0, 6.0], 1e-6);
        let b = &matrix(&[4.0, 10.0], [2, 1], device);
        assert_exact(&solve_triangular(a, b, Triangle::LOWER)?, &[1, 2]);
        assert_exact(&solve_triangular(a, b, Triangle { unitriangular: true, ..Triangle::LOWER })?, &[4, 2]);
    }
    Ok(())
}

#[test]
fn empty_matrices_and_batches_keep_their_shapes() -> Result<()> {
    for device in &lanes(0) {
        let zeros = |shape: &[usize]| Tensor::zeros(shape, device).unwrap();
        assert_exact(&det(&zeros(&[2, 0, 0]))?, &[1, 1]);
        assert_eq!(inv(&zeros(&[0, 40, 40]))?.shape(), [0, 40, 40]);
        assert_exact(&qr(&zeros(&[2, 0]), QrMode::Complete)?.0, &[1, 0, 0, 1]);
        assert_eq!(qr(&zeros(&[2, 5, 3]), QrMode::R)?.0.shape(), [0]);
        let (u, s, vh) = svd(&zeros(&[0, 2]), true)?;
        assert_eq!([u.shape(), s.shape()], [&[0, 0][..], &[0]]);
        assert_exact(&vh, &[1, 0, 0, 1]);
        assert_eq!(eigh(&zeros(&[3, 0, 0]), Uplo::Lower)?.0.shape(), [3, 0]);
        assert_exact(&matrix_rank(&zeros(&[2, 0, 3]), Cutoff::default())?, &[0, 0]);
        assert_exact(&lstsq(&zeros(&[0, 2]), &zeros(&[0, 1]), None)?.solution, &[0, 0]);
        assert_exact(&matrix_norm(&zeros(&[0, 3]), 2.0)?, &[0]);
    }
    Ok(())
}

#[test]
fn a_zero_pivot_in_a_large_matrix_gives_a_zero_determinant() -> Result<()> {
    for device in &lanes(0) {
        let a = Generator::new(1).randn([40, 40], device)?;
        a.select(1, 7)?.zero_()?;
        assert_exact(&det(&a)?, &[0]);
    }
    Ok(())
}

#[test]
fn vectors_have_the_same_signs_alone_in_a_batch_and_on_a_gpu() -> Result<()> {
    let vectors = |a: &Tensor| Tensor::cat(&[eigh(a, Uplo::Lower)?.1, svd(a, true)?.0, svd(a, true)?.2], -1);
    let a = Generator::new(2).randn([9, 5, 5], &Device::cpu())?;
    let alone = values(&vectors(&a.select(0, 4)?)?)?;
    for device in &lanes(0) {
        assert_close(&vectors(&a.to_device(device)?)?.select(0, 4)?, &alone, 1e-4);
    }
    Ok(())
}

#[test]
fn a_new_size_compiles_nothing_new() -> Result<()> {
    for device in own_gpus().iter().take(1) {
        let run =
            |count, n| eigh(&inv(&Generator::new(3).randn([count, n, n], device)?)?, Uplo::Lower)?.1.ready();
        run(3, 5)?;
        let before = device.stats().compiles;
        run(7, 6)?;
        assert_eq!(device.stats().compiles, before);
    }
    Ok(())
}

#[test]
fn complex_matrices_have_norms_powers_and_exponentials() -> Result<()> {
    let [zero, i] = [Complex32::ZERO, Complex32::I];
    let a = &Tensor::from_slice(&[zero, i, i, zero], [2, 2], &Device::cpu())?;
    assert_exact(&matrix_norm(a, 1.0)?, &[1]);
    assert_exact(&matrix_power(a, 2)?.real()?, &[-1, 0, 0, -1]);
    assert_close(&matrix_exp(a)?.imag()?, &[0.0, 1f64.sin(), 1f64.sin(), 0.0], 1e-6);
    Ok(())
}
