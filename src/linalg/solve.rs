//! Inverses, and systems of equations with square or triangular matrices.

use super::batch::{Batch, check_precision, check_square, diagonals, leading, run, sides};
use super::elimination::{Lu, Side, lu, substitute};
use crate::Tensor;
use crate::error::{Result, ensure, named};
use crate::kernel::linalg::{SMALL, Task};
use crate::layout::{broadcast_shapes, check_shape};

/// The options of [`solve_triangular`].
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    /// Whether the upper triangle counts, rather than the lower. The other is not read.
    pub upper: bool,
    /// Whether to solve `A X = B`, rather than `X A = B`.
    pub left: bool,
    /// Whether to take the diagonal as ones.
    pub unitriangular: bool,
}

impl Triangle {
    /// Solves `A X = B` with the lower triangle.
    pub const LOWER: Self = Self { upper: false, left: true, unitriangular: false };
    /// Solves `A X = B` with the upper triangle.
    pub const UPPER: Self = Self { upper: true, ..Self::LOWER };
}

/// The LU factorisation of matrices that must be invertible.
fn regular(batch: &Batch, matrices: &Tensor) -> Result<Lu> {
    let lu = lu(matrices)?;
    Ok(Lu { factors: unless_singular(batch, &lu.factors, &lu.factors)?, ..lu })
}

fn unless_singular(batch: &Batch, result: &Tensor, factors: &Tensor) -> Result<Tensor> {
    batch.unless(result, &diagonals(factors)?.eq(0)?, |_| "is singular".into())
}

fn inverse(batch: &Batch, matrices: &Tensor) -> Result<Tensor> {
    if matrices.device().is_gpu() || matrices.shape()[1] > SMALL {
        return regular(batch, matrices)?.inverse();
    }
    let [factors, _, _, inverse] = run(Task::Inverse, matrices, None)?;
    unless_singular(batch, &inverse, &factors)
}

/// Tracks the `inverse` of `a`.
pub(super) fn tracked_inverse(op: &'static str, a: &Tensor, inverse: &Tensor) -> Result<Tensor> {
    inverse.record(op).wrt(a, [inverse], |g, [x]| x.mt()?.matmul(g)?.matmul(&x.mt()?)?.neg()).finish()
}

/// The inverse of each square matrix.
pub fn inv(a: &Tensor) -> Result<Tensor> {
    let (batch, matrices) = Batch::square("inv", a)?;
    named("inv", || tracked_inverse("inv", a, &batch.shaped(&inverse(&batch, &matrices)?)?))
}

impl Tensor {
    /// [`linalg::inv`](inv) as a method.
    pub fn inverse(&self) -> Result<Self> {
        named("inverse", || inv(self))
    }
}

/// How a system is solved.
#[derive(Clone, Copy)]
enum Form {
    /// With the LU factorisation of the matrices, or of their transposes.
    General {
        transposed: bool,
    },
    Triangular(Side),
}

/// The matrices of a system, ready to solve with. All three have the same leading dimensions.
#[derive(Clone, Copy)]
struct System<'a> {
    op: &'static str,
    form: Form,
    a: &'a Tensor,
    /// Those of [`Lu`]. A triangular system has `a` for both.
    factors: &'a Tensor,
    order: &'a Tensor,
}

impl System<'_> {
    fn solve(self, b: &Tensor) -> Result<Tensor> {
        let (batch, [n, k]) = (broadcast_shapes(self.op, leading(self.a), leading(b))?, sides(self.op, b)?);
        let shape = [&batch[..], &[n, k]].concat();
        b.device().check_room(self.op, check_shape(self.op, &shape)?, b.dtype())?;
        let count = check_shape(self.op, &batch)?;
        // One matrix takes all the right-hand sides at once, as columns.
        let shared = count > 1 && leading(self.a).iter().all(|&size| size == 1);
        let flat = |x: &Tensor, spread: bool| {
            let (x, sides) = (x.detach(), &x.shape()[x.ndim() - 2..]);
            let (x, count) =
                if spread { (x.broadcast_to([&batch[..], sides].concat())?, count) } else { (x, 1) };
            x.reshaped(&[count, sides[0], sides[1]])
        };
        let (factors, mut x) = (flat(self.factors, !shared)?, flat(b, true)?);
        if shared {
            x = x.transpose(0, 1)?.reshaped(&[1, n, count * k])?;
        }
        x = match self.form {
            Form::Triangular(side) => substitute(&factors, &x, side)?,
            Form::General { transposed } => {
                Lu { sign: factors.constant(1), order: flat(self.order, !shared)?, factors }
                    .solve(&x, transposed)?
            }
        };
        if shared {
            x = x.reshaped(&[n, count, k])?.transpose(0, 1)?;
        }
        self.track(b, &Tensor::new(x.snapshot().reshaped(&shape)?))
    }

    /// Tracks the solution in two steps, so that one solve serves the gradients for both `a` and `b`. The
    /// first step's gradient is that for the residual, `b − a x`.
    fn track(self, b: &Tensor, x: &Tensor) -> Result<Tensor> {
        let Self { op, form, a, factors, order } = self;
        let for_a = move |g: &Tensor, [a, factors, order, b, x]: [&Tensor; 5]| {
            let whole = g.matmul(&System { op, form, a, factors, order }.track(b, x)?.mt()?)?.neg()?;
            match form {
                Form::General { .. } => Ok(whole),
                Form::Triangular(side) if side.is_upper() => whole.triu(side.is_unit().into()),
                Form::Triangular(side) => whole.tril(-isize::from(side.is_unit())),
            }
        };
        let for_residual = move |g: &Tensor, [a, factors, order]: [&Tensor; 3]| {
            let a = &a.mt()?;
            let (form, factors) = match form {
                Form::General { transposed } => (Form::General { transposed: !transposed }, factors),
                Form::Triangular(side) => (Form::Triangular(Side::new(!side.is_upper(), side.is_unit())), a),
            };
            System { op, form, a, factors, order }.solve(g)
        };
        let residual = Tensor::new(x.snapshot())
            .record(op)
            .through(b)
            .wrt(a, [a, factors, order, b, x], for_a)
            .finish()?;
        Tensor::new(x.snapshot()).record(op).wrt(&residual, [a, factors, order], for_residual).finish()
    }
}

/// `b` as matrices with as many rows as those of `a`, and whether it held vectors. As in PyTorch, it does if
/// it has one dimension, or the shape of `a` less its last.
pub(super) fn right_sides(op: &'static str, a: &Tensor, b: &Tensor) -> Result<(Tensor, bool)> {
    a.check_alike(op, b)?;
    let (left, right) = (a.shape(), b.shape());
    let vectors = right.len() == 1 || right == &left[..left.len() - 1];
    let b = if vectors { b.unsqueeze(-1)? } else { b.clone() };
    let (rows, given) = (sides(op, a)?[0], sides(op, &b)?[0]);
    ensure!(
        rows == given,
        Shape,
        op,
        "shapes {left:?} and {right:?} make no system, because {rows} rows are not {given}"
    );
    broadcast_shapes(op, leading(a), leading(&b))?;
    Ok((b, vectors))
}

/// The X with `A X = B`, for square matrices. Leading dimensions broadcast. `B` holds vectors if it has one
/// dimension, or the shape of `A` less its last.
pub fn solve(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    const OP: &str = "solve";
    let (batch, matrices) = Batch::square(OP, a)?;
    let (b, vectors) = right_sides(OP, a, b)?;
    named(OP, || {
        let lu = regular(&batch, &matrices)?;
        let (factors, order) = (&batch.shaped(&lu.factors)?, &batch.shaped(&lu.order)?);
        let x = System { op: OP, form: Form::General { transposed: false }, a, factors, order }.solve(&b)?;
        if vectors { x.squeeze(-1) } else { Ok(x) }
    })
}

/// The X with `A X = B`, or without `left` with `X A = B`, where only one triangle of `A` counts. Leading
/// dimensions broadcast.
///
/// As in PyTorch, a zero on the diagonal gives infinities or NaN rather than an error.
pub fn solve_triangular(
    a: &Tensor,
    b: &Tensor,
    Triangle { upper, left, unitriangular }: Triangle,
) -> Result<Tensor> {
    const OP: &str = "solve_triangular";
    let (n, given) = (check_square(OP, a)?, sides(OP, b)?[usize::from(!left)]);
    check_precision(OP, a)?;
    a.check_alike(OP, b)?;
    ensure!(
        n == given,
        Shape,
        OP,
        "shapes {:?} and {:?} make no system, because {n} is not {given}",
        a.shape(),
        b.shape()
    );
    named(OP, || {
        let turned = |x: &Tensor| if left { Ok(x.clone()) } else { x.mt() };
        let (a, form) = (&turned(a)?, Form::Triangular(Side::new(upper == left, unitriangular)));
        turned(&System { op: OP, form, a, factors: a, order: a }.solve(&turned(b)?)?)
    })
}
