//! A product of complex matrices, as one product of real ones with the same amount of arithmetic.

use crate::engine::View;
use crate::{Result, Tensor, no_grad};

/// The product of matrices with the same batch dimensions, none of them empty. Only the smaller operand is
/// rearranged, and the larger is read where it lies.
pub(in crate::ops) fn product(a: &Tensor, b: &Tensor) -> Result<View> {
    let by_column = |x: &Tensor| matches!(x.stride(), &[.., 1, across] if across != 1);
    let y = no_grad(|| match a.numel() >= b.numel() {
        true if by_column(a) => keeping_right(&b.mt()?, &a.mt()?)?.mt(),
        true => keeping_left(a, b),
        false if by_column(b) => keeping_left(&b.mt()?, &a.mt()?)?.mt(),
        false => keeping_right(a, b),
    })?;
    y.snapshot().packed(None)
}

/// Each row as its real and imaginary parts in turn.
fn real_rows(z: &Tensor) -> Result<Tensor> {
    z.view_as_real()?.flatten(-2, -1)
}

/// The reverse of `real_rows`.
fn complex_rows(x: &Tensor) -> Result<Tensor> {
    let last = x.ndim() - 1;
    x.reshaped(&[&x.shape()[..last], &[x.shape()[last] / 2, 2]].concat())?.view_as_complex()
}

fn times_i(z: &Tensor) -> Result<Tensor> {
    Tensor::complex(&z.im()?.neg()?, &z.re()?)
}

/// The real parts of `a` meet the rows of `b`, and the imaginary parts those of `i * b`.
fn keeping_left(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let doubled = Tensor::stack(&[b.clone(), times_i(b)?], -2)?.flatten(-3, -2)?;
    complex_rows(&real_rows(a)?.matmul(&real_rows(&doubled)?)?)
}

/// `real(a) * b + i * (imag(a) * b)`.
fn keeping_right(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let stacked = Tensor::cat(&[a.re()?, a.im()?], -2)?;
    let halves = complex_rows(&stacked.matmul(&real_rows(b)?)?)?.chunk(2, -2)?;
    &halves[0] + times_i(&halves[1])
}
