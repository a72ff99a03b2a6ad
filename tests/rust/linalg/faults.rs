//! Errors, from shapes and dtypes and from the data.

use tenrec::linalg::*;
use tenrec::{DType, Device, Result, Tensor};

use crate::support::{assert_exact, assert_fails, lanes};

/// Identities in a batch of 2 × 3, with `value` on the diagonal of the last two.
fn spoiled(n: usize, value: f64, device: &Device) -> Result<Tensor> {
    let a = Tensor::eye(n, n, device)?.repeat([2, 3, 1, 1])?;
    a.set((1, 1.., 1, 1), value)?;
    Ok(a)
}

fn read(result: Result<Tensor>) -> Result<Vec<f32>> {
    result?.to_vec()
}

#[test]
fn a_matrix_with_no_answer_is_named() -> Result<()> {
    for (device, n) in lanes(0).iter().flat_map(|device| [(device, 3), (device, 34)]) {
        let fails = |result, op, words| {
            assert_fails(
                read(result),
                "arithmetic",
                op,
                &format!("the matrix at [1, 1] in the batch {words}"),
            );
        };
        let singular = &spoiled(n, 0.0, device)?;
        fails(inv(singular), "inv", "is singular");
        fails(solve(singular, &Tensor::ones([n], device)?), "solve", "is singular");
        let indefinite = "is not positive definite, since its leading minor of order 2";
        fails(cholesky(&spoiled(n, -1.0, device)?, false), "cholesky", indefinite);
        fails(cholesky(singular, true), "cholesky", indefinite);
        for value in [f64::NAN, f64::NEG_INFINITY] {
            let (a, words) = (&spoiled(n, value, device)?, "has an element that is NaN or infinite");
            fails(svd(a, true).map(|factors| factors.0), "svd", words);
            fails(eigh(a, Uplo::Lower).map(|factors| factors.1), "eigh", words);
            fails(pinv(a, Cutoff::default()), "pinv", words);
        }
        assert_fails(read(inv(&singular.get((1, 2))?)), "arithmetic", "inv", "the matrix is singular");
        assert_exact(&det(singular)?, &[1, 1, 1, 1, 0, 0]);
    }
    Ok(())
}

#[test]
fn nan_passes_through_what_pytorch_lets_it() -> Result<()> {
    for (device, n) in lanes(0).iter().flat_map(|device| [(device, 3), (device, 34)]) {
        let a = &spoiled(n, f64::NAN, device)?;
        for result in [inv(a)?, qr(a, QrMode::R)?.1, matrix_exp(a)?, det(a)?.reshape([2, 3, 1, 1])?] {
            assert_exact(&result.isnan()?.any([2, 3])?, &[0, 0, 0, 0, 1, 1]);
        }
    }
    Ok(())
}

#[test]
fn bad_arguments_are_refused() -> Result<()> {
    let ones = |shape: &[usize]| Tensor::ones(shape, &Device::cpu()).unwrap();
    let (square, wide) = (&Tensor::eye(2, 2, &Device::cpu())?, &ones(&[2, 3]));
    assert_fails(inv(wide), "shape", "inv", "not square");
    assert_fails(svd(&ones(&[3]), true), "shape", "svd", "no matrices");
    for dtype in [DType::Int64, DType::Float16, DType::Complex64] {
        assert_fails(qr(&square.to(dtype)?, QrMode::Reduced), "dtype", "qr", "float32 or float64");
    }
    assert_fails(solve(square, &ones(&[3, 1])), "shape", "solve", "2 rows are not 3");
    assert_fails(solve(square, &square.to(DType::Float64)?), "dtype", "solve", "must match");
    assert_fails(solve(&ones(&[2, 2, 2]), &ones(&[3, 2, 1])), "shape", "solve", "broadcast");
    assert_fails(
        solve_triangular(square, wide, Triangle { left: false, ..Triangle::LOWER }),
        "shape",
        "solve_triangular",
        "2 is not 3",
    );
    assert_fails(matrix_norm(square, 3.0), "argument", "matrix_norm", "not 3");
    assert_fails(norm(&ones(&[2, 2, 2]), 2.0), "dimension", "norm", "not 3");
    assert_fails(cross(square, square, -1), "shape", "cross", "3 in dimension 1");
    assert_fails(svd(&ones(&[100_000, 1]), true), "limit", "svd", "100000, 100000");
    let tall = wide.mt()?.requires_grad_(true)?;
    assert_fails(qr(&tall, QrMode::Complete)?.0.sum(..)?.backward(), "gradient", "qr", "complete Q");
    Ok(())
}
