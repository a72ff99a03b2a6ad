//! Linear algebra.

#![allow(non_snake_case, reason = "options are passed by PyTorch's names")]

use wasm_bindgen::JsValue;

use crate::js::args::FromArg;
use crate::js::declare::entries;
use crate::js::output::IntoJs;
use crate::js::stack::Arg;
use crate::linalg::{self, Cutoff, LeastSquares, Norm, Order, QrMode, Triangle, Uplo};
use crate::{Dims, Result, Tensor};

impl<'a> FromArg<'a> for Order {
    fn typescript() -> String {
        "number | 'fro' | 'nuc'".into()
    }

    fn from_arg(arg: &'a Arg, _: &'a [Arg]) -> Result<Option<Self>> {
        Ok(match arg {
            Arg::Number(power) => Some(Self::Power(*power)),
            Arg::Text(word) if word == "fro" => Some(Self::Frobenius),
            Arg::Text(word) if word == "nuc" => Some(Self::Nuclear),
            _ => None,
        })
    }
}

impl IntoJs for Order {
    fn typescript() -> String {
        <Self as FromArg>::typescript()
    }

    fn into_js(self) -> JsValue {
        match self {
            Self::Frobenius => "fro".into(),
            Self::Nuclear => "nuc".into(),
            Self::Power(power) => power.into(),
        }
    }
}

fn listed(LeastSquares { solution, residuals, rank, singular_values }: LeastSquares) -> Vec<Tensor> {
    vec![solution, residuals, rank, singular_values]
}

entries! {
    #[section = "Linear algebra"]
    #[namespace = "linalg"] inv(A: &Tensor) => linalg::inv(A);
    inverse(input: &Tensor) => linalg::inv(input);
    #[also = "linalg"] det(A: &Tensor) => linalg::det(A);
    #[also = "linalg"] slogdet(A: &Tensor) => linalg::slogdet(A);
    #[namespace = "linalg"] solve(A: &Tensor, B: &Tensor) => linalg::solve(A, B);
    #[namespace = "linalg"] solve_triangular(A: &Tensor, B: &Tensor; upper: bool, left: bool = Triangle::LOWER.left, unitriangular: bool = Triangle::LOWER.unitriangular) => linalg::solve_triangular(A, B, Triangle { upper, left, unitriangular });
    #[namespace = "linalg"] cholesky(A: &Tensor; upper: bool = false) => linalg::cholesky(A, upper);
    #[namespace = "linalg"] qr(A: &Tensor, mode: QrMode = QrMode::default()) => linalg::qr(A, mode);
    #[namespace = "linalg"] #[returns = "[Tensor, Tensor, Tensor]"] svd(A: &Tensor, full_matrices: bool = true) => linalg::svd(A, full_matrices).map(|(u, s, vh)| vec![u, s, vh]);
    #[namespace = "linalg"] svdvals(A: &Tensor) => linalg::svdvals(A);
    #[namespace = "linalg"] eigh(A: &Tensor, UPLO: Uplo = Uplo::default()) => linalg::eigh(A, UPLO);
    #[namespace = "linalg"] eigvalsh(A: &Tensor, UPLO: Uplo = Uplo::default()) => linalg::eigvalsh(A, UPLO);
    #[namespace = "linalg"] #[returns = "[Tensor, Tensor, Tensor, Tensor]"] lstsq(A: &Tensor, B: &Tensor, rcond: f64 [?]) => linalg::lstsq(A, B, rcond).map(listed);
    #[namespace = "linalg"] pinv(A: &Tensor; atol: f64 [?], rtol: f64 [?]) => linalg::pinv(A, Cutoff { atol, rtol });
    #[namespace = "linalg"] matrix_rank(A: &Tensor; atol: f64 [?], rtol: f64 [?]) => linalg::matrix_rank(A, Cutoff { atol, rtol });
    #[also = "linalg"] matrix_power(A: &Tensor, n: i64) => linalg::matrix_power(A, n);
    #[also = "linalg"] matrix_exp(A: &Tensor) => linalg::matrix_exp(A);
    #[namespace = "linalg"] matrix_norm(A: &Tensor, ord: Order = Order::Frobenius, dim: Dims = Dims::from([-2, -1]), keepdim: bool [Norm]) => linalg::matrix_norm(A, Norm { ord: Some(ord), dim, keepdim });
    /// The vector norm along one dimension, or the matrix norm along two. With neither `ord` nor `dim`, it is the root of the sum of all squares.
    #[namespace = "linalg"] norm(A: &Tensor, ord: Order [?], dim: Dims [Norm], keepdim: bool [Norm]) => linalg::norm(A, Norm { ord, dim, keepdim });
    #[namespace = "linalg"] cross(input: &Tensor, other: &Tensor; dim: isize = -1) => linalg::cross(input, other, dim);
}
