//! Complex gradients of the first and second order, against finite differences in each part.

use tenrec::autograd::{GradOptions, GradcheckOptions, grad, gradcheck};
use tenrec::{DType, Device, Result, Tensor};

use super::{I, c, vector};
use crate::support::{assert_exact, assert_fails, on_every_device, table, written};

type Function = (&'static str, fn([&Tensor; 2]) -> Result<Tensor>);

/// A copy of `x` after `write`.
const FUNCTIONS: &[Function] = table! { |[z, w]|
    z * w, z / w, z / w.real(), z * c(2.0, -1.0), z.pow(w), z.pow(c(0.5, 1.0)), z.pow(3), z.lerp(w, z), z.reciprocal(),
    z.exp(), z.expm1(), z.log(), z.log1p(), z.sqrt(), z.rsqrt(), z.sigmoid(), z.sin(), z.cos(), z.tan(), z.sinh(),
    z.tanh(), z.asin(), z.acos(), z.atan(), z.asinh(), z.acosh(), z.atanh(), z.abs(), z.angle(), z.sgn(), z.conj(),
    z.real()? * w.imag(), Tensor::polar(&z.abs()?, &w.real()?), z.view_as_real()?.flip([-1])?.view_as_complex(),
    z.prod(0), z.cumprod(1, None), z.var(..), z.norm(..), z.logsumexp(0), z.matmul(&w.adjoint()?),
    written(z, |z| z.imag()?.mul_(w.real())), written(z, |z| z.mul_(w))?.imag(),
    written(&z.view_as_real()?, |x| x.view_as_complex()?.select(0, 1)?.exp_()),
};

fn inputs() -> Result<Vec<Tensor>> {
    let z = [c(0.7, 0.4), c(-0.6, 0.9), c(-1.3, -0.5), c(0.3, -1.2)];
    let w = [c(0.5, -0.8), c(1.1, 0.2), c(-0.4, 0.6), c(-0.9, -0.3)];
    let leaf =
        |data: &[_; 4]| vector(data, DType::Complex128, &Device::cpu()).view([2, 2])?.requires_grad_(true);
    [z, w].iter().map(leaf).collect()
}

#[test]
fn every_family() -> Result<()> {
    let (inputs, mut failures) = (inputs()?, Vec::new());
    for (name, function) in FUNCTIONS {
        let first = |x: &[Tensor]| function([&x[0], &x[1]]);
        let second = |x: &[Tensor]| {
            let loss = (first(x)? + c(3.0, 1.0))?.abs()?.pow(3)?.sum(..)?;
            let options = GradOptions { create_graph: true, allow_unused: true, ..GradOptions::default() };
            Tensor::stack(&grad(&[loss], x, options)?.into_iter().flatten().collect::<Vec<_>>(), 0)
        };
        let options = GradcheckOptions::default();
        let errors = [gradcheck(first, &inputs, options), gradcheck(second, &inputs, options)];
        failures.extend(errors.into_iter().filter_map(Result::err).map(|error| format!("{name}: {error}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

#[test]
fn the_gradient_points_uphill_in_the_plane() -> Result<()> {
    on_every_device(|device| {
        let z = vector(&[c(1.0, 2.0), c(0.0, 0.0)], DType::Complex64, device).requires_grad_(true)?;
        let x = z.real()?.detach().requires_grad_(true)?;
        ((&z * z.conj())?.real()? + (&x * I)?.imag() + z.abs()?.narrow(0, 1, 1)?)?.sum(..)?.backward()?;
        assert_exact(&z.grad().expect("z is tracked"), &[c(2.0, 4.0), c(0.0, 0.0)]);
        assert_eq!(x.grad().expect("x is tracked").to_vec::<f32>()?, [1.0, 1.0]);
        Ok(())
    })
}

#[test]
fn a_missing_conjugate_is_caught() -> Result<()> {
    let wrong = |x: &[Tensor]| (x[0].conj()? - &x[0])?.detach() + &x[0];
    assert_fails(
        gradcheck(wrong, &inputs()?, GradcheckOptions::default()),
        "gradient",
        "gradcheck",
        "input 0",
    );
    Ok(())
}
