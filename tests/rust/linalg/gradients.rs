//! First and second derivatives against finite differences.

use tenrec::autograd::{GradOptions, GradcheckOptions, grad, gradcheck};
use tenrec::linalg::*;
use tenrec::{DType, Device, Generator, Result, Tensor};

use super::answers::matrix;
use crate::support::{assert_close, lanes, table, values};

/// Two matrices of 3 × 3, and one of 4 × 3.
type Function = fn([&Tensor; 2]) -> Result<Tensor>;

fn definite(x: &Tensor) -> Result<Tensor> {
    x.mt()?.matmul(x)? + Tensor::eye(3, 3, (x.dtype(), x.device()))
}

fn joined<const N: usize>(factors: impl Into<[Tensor; N]>) -> Result<Tensor> {
    Tensor::cat(&factors.into().iter().map(|factor| factor.flatten(0, -1)).collect::<Result<Vec<_>>>()?, 0)
}

const FUNCTIONS: &[(&str, Function)] = table! { |[x, y]|
    inv(x), det(x), Ok(slogdet(x)?.1), solve(x, &y.mt()?), solve(x, &y.get(0)?), solve(&y.get(..3)?, x),
    solve_triangular(x, &y.mt()?, Triangle::LOWER),
    solve_triangular(x, y, Triangle { left: false, unitriangular: true, ..Triangle::UPPER }),
    cholesky(&definite(x)?, false), cholesky(&definite(y)?, true), joined(qr(x, QrMode::Complete)?),
    joined(qr(y, QrMode::Reduced)?), joined(qr(&y.mt()?, QrMode::Reduced)?), Ok(qr(y, QrMode::R)?.1),
    joined(eigh(&definite(x)?, Uplo::Upper)?), eigvalsh(&definite(y)?, Uplo::Lower), joined(svd(x, true)?),
    joined(svd(y, false)?), joined(svd(&y.mt()?, false)?), svdvals(y), pinv(y, Cutoff::default()),
    pinv(&y.mt()?, Cutoff::default()), Ok(lstsq(&y.mt()?, x, None)?.solution),
    Ok(lstsq(&y.get((.., ..2))?, y, None)?.residuals), matrix_power(x, 3), matrix_power(x, -2), matrix_exp(x),
    matrix_norm(x, Order::Nuclear), matrix_norm(y, -2.0), matrix_norm(y, 1.0), cross(x, &x.mt()?, 1),
    // Of rank one, however the inputs move.
    pinv(&y.get((.., 0))?.outer(&x.get((0, 0))?)?, Cutoff { atol: None, rtol: Some(1e-9) }),
};

fn inputs(device: &Device) -> Result<[Tensor; 2]> {
    let (generator, options) = (Generator::new(1), (DType::Float64, &Device::cpu()));
    let x = (generator.randn([2, 3, 3], options)? * 0.5)? + Tensor::eye(3, 3, options);
    let [x, y] =
        [x?, generator.randn([4, 3], options)?].map(|input| input.to_device(device)?.requires_grad_(true));
    Ok([x?, y?])
}

/// The gradients of a nonlinear function of the result, as one vector.
fn gradients(function: Function, inputs: &[Tensor]) -> Result<Tensor> {
    let loss = (function([&inputs[0], &inputs[1]])? + 0.5)?.sin()?.sum(..)?;
    let found = grad(
        &[loss],
        inputs,
        GradOptions { create_graph: true, allow_unused: true, ..GradOptions::default() },
    )?;
    Tensor::cat(
        &found.iter().flatten().map(|gradient| gradient.flatten(0, -1)).collect::<Result<Vec<_>>>()?,
        0,
    )
}

#[test]
fn first_and_second_gradients_match_differences() -> Result<()> {
    let inputs = inputs(&Device::cpu())?;
    for &(name, function) in FUNCTIONS {
        println!("{name}");
        gradcheck(|inputs| function([&inputs[0], &inputs[1]]), &inputs, GradcheckOptions::default())?;
        gradcheck(|inputs| gradients(function, inputs), &inputs, GradcheckOptions::default())?;
    }
    Ok(())
}

#[test]
fn a_gpu_gives_the_same_gradients() -> Result<()> {
    let functions: &[(&str, Function)] = table! { |[x, y]| solve(x, &y.mt()?), det(x), svdvals(y) };
    for device in lanes(0).iter().skip(1) {
        for &(_, function) in functions {
            let expected = values(&gradients(function, &inputs(&Device::cpu())?)?)?;
            assert_close(&gradients(function, &inputs(device)?)?, &expected, 1e-10);
        }
    }
    Ok(())
}

#[test]
fn gradients_hold_at_singular_matrices_and_repeated_values() -> Result<()> {
    let gradient = |a: &[f64], function: fn(&Tensor) -> Result<Tensor>| {
        let a = matrix(a, [2, 2], &Device::cpu()).requires_grad_(true)?;
        function(&a)?.sum(..)?.backward().map(|()| a.grad().expect("it is tracked"))
    };
    assert_close(&gradient(&[1.0, 2.0, 2.0, 4.0], det)?, &[4.0, -2.0, -2.0, 1.0], 1e-6);
    assert_close(&gradient(&[0.0; 4], det)?, &[0.0; 4], 1e-6);
    let identity = &[1.0, 0.0, 0.0, 1.0];
    assert_close(&gradient(identity, |a| Ok(eigh(a, Uplo::Lower)?.0))?, identity, 1e-6);
    assert_close(&gradient(identity, |a| Ok(svd(a, true)?.1))?, identity, 1e-6);
    assert_close(&gradient(identity, |a| pinv(a, Cutoff::default()))?, &[-1.0; 4], 1e-6);
    Ok(())
}
