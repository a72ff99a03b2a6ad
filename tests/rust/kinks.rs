//! Gradients at the places that finite differences cannot check: zeros, ties, and far out on a curve.

use tenrec::nn::functional::*;
use tenrec::*;

use crate::support::{first_difference, floats, integers, lanes, scalars};

type Function = fn(&Tensor) -> Result<Tensor>;

const ZEROS: [f64; 4] = [0.0; 4];
const FAR: [f64; 4] = [-1e30, -200.0, 200.0, 1e30];
const STEP: [f64; 4] = [0.0, 0.0, 1.0, 1.0];

/// Each function of four numbers, with PyTorch's gradient of its sum.
macro_rules! cases {
    (|$x:ident| $($body:expr, $at:expr => $gradient:expr;)*) => {
        &[$((stringify!($body), |$x| $body, $at, $gradient)),*]
    };
}

fn matrix(x: &Tensor) -> Result<Tensor> {
    x.reshape([2, 2])
}

fn weighted(y: Result<Tensor>) -> Result<Tensor> {
    let y = y?.flatten(0, -1)?;
    &y * Tensor::arange(1, y.numel() as i64 + 1, 1, y.device())
}

fn corner(x: &Tensor) -> Result<Tensor> {
    integers(&[1], x.device()).reshape([1, 1])
}

const CASES: &[(&str, Function, [f64; 4], [f64; 4])] = cases! { |x|
    x.abs(), [0.0, -0.0, -2.0, 2.0] => [0.0, 0.0, -1.0, 1.0];
    Tensor::complex(x, x)?.abs(), ZEROS => ZEROS;
    x.norm(..), ZEROS => ZEROS;
    x.norm(Norm { ord: 1.0, ..Norm::default() }), ZEROS => ZEROS;
    x.norm(Norm { ord: 3.0, ..Norm::default() }), ZEROS => ZEROS;
    x.norm(Norm { ord: 0.5, ..Norm::default() }), [0.0, 0.0, 0.0, 4.0] => [0.0, 0.0, 0.0, 1.0];
    x.norm(Norm { ord: f64::INFINITY, ..Norm::default() }), ZEROS => ZEROS;
    matrix(x)?.norm(1), [0.0, 0.0, 3.0, 4.0] => [0.0, 0.0, 0.6, 0.8];
    matrix(x)?.cdist(&matrix(x)?.detach(), 2.0), ZEROS => ZEROS;
    x.std(..), [3.0; 4] => ZEROS;
    x.pow(0), ZEROS => ZEROS;
    x.relu(), ZEROS => ZEROS;

    weighted(matrix(x)?.unsqueeze(1)?.expand([2, 2, 2])), ZEROS => [4.0, 6.0, 12.0, 14.0];
    weighted(Tensor::cat(&[x.detach(), x.get(..2)?, x.get(..1)?.detach(), x.get(..0)?, x.get(2..)?], 0)), ZEROS => [5.0, 6.0, 8.0, 9.0];
    weighted(matrix(x)?.amax(0)), [5.0, 1.0, 5.0, 2.0] => [0.5, 0.0, 0.5, 2.0];
    weighted(Ok(matrix(x)?.max_dim(0, false)?.0)), [5.0, 1.0, 5.0, 2.0] => [1.0, 0.0, 0.0, 2.0];
    weighted(matrix(x)?.scatter(0, &corner(x)?, 9)), ZEROS => [1.0, 2.0, 0.0, 4.0];
    weighted(matrix(x)?.detach().scatter_add(0, &corner(x)?, &matrix(x)?)), ZEROS => [3.0, 0.0, 0.0, 0.0];

    weighted((x * 2)?.softmax(0)), [0.0, f64::NEG_INFINITY, 0.0, -1e30] => [-1.0, 0.0, 1.0, 0.0];
    x.log_softmax(0)?.get(0), [-1000.0, 1000.0, 0.0, 0.0] => [1.0, -1.0, 0.0, 0.0];
    x.logsumexp(0), FAR => [0.0, 0.0, 0.0, 1.0];
    x.sigmoid(), FAR => ZEROS;
    x.tanh(), FAR => ZEROS;
    softplus(x, 1.0, 20.0), FAR => STEP;
    logsigmoid(x), FAR => [1.0, 1.0, 0.0, 0.0];
    silu(x), FAR => STEP;
    mish(x), FAR => STEP;
    elu(x, 1.0), FAR => STEP;
    gelu(x, Approximate::None), FAR => STEP;
    gelu(x, Approximate::Tanh), [-1e9, -200.0, 200.0, 1e9] => STEP;
    binary_cross_entropy_with_logits(x, &x.zeros_like(())?, None, Reduction::Sum, None), FAR => STEP;
};

#[test]
fn gradients_are_right_at_kinks_and_extremes() -> Result<()> {
    let mut failures = Vec::new();
    for (turn, &(name, function, at, expected)) in CASES.iter().enumerate() {
        for device in lanes(turn) {
            let x = floats(&at, &device).requires_grad_(true)?;
            function(&x)?.sum(..)?.backward()?;
            let actual = scalars(&x.grad().expect("it is tracked"))?;
            let difference = first_difference(&actual, &expected.map(Scalar::from), 1e-6);
            failures.extend(difference.map(|difference| format!("{name} on the {device}: {difference}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
