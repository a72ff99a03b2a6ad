//! Optimisers. A step updates each parameter and its state in one kernel.

mod adam;
mod sgd;

pub use adam::{Adam, AdamOptions};
pub use sgd::{Sgd, SgdOptions};

use crate::engine::{self, View};
use crate::error::{Result, ensure, named};
use crate::layout::Layout;
use crate::{Tensor, no_grad};

/// Moves parameters against their gradients.
pub trait Optimizer {
    /// The parameters.
    fn params(&self) -> &[Tensor];

    /// Updates every parameter that has a gradient.
    fn step(&mut self) -> Result<()>;

    /// The learning rate.
    fn lr(&self) -> f64;

    /// Changes the learning rate, which compiles nothing.
    fn set_lr(&mut self, lr: f64) -> Result<()>;

    /// Clears the gradients.
    fn zero_grad(&self) {
        self.params().iter().for_each(Tensor::clear_grad);
    }
}

fn check_params(op: &'static str, params: &[Tensor]) -> Result<()> {
    ensure!(!params.is_empty(), Argument, op, "there are no parameters");
    let mut seen = rustc_hash::FxHashSet::default();
    for (index, param) in params.iter().enumerate() {
        ensure!(
            param.is_leaf(),
            Gradient,
            op,
            "parameter {index} is the result of an operation, and only leaves get gradients"
        );
        ensure!(seen.insert(param.id()), Argument, op, "parameter {index} is in the list twice");
    }
    Ok(())
}

fn check_amounts<const N: usize>(op: &'static str, amounts: [(&str, f64); N]) -> Result<()> {
    for (name, amount) in amounts {
        ensure!(
            amount >= 0.0 && amount.is_finite(),
            Argument,
            op,
            "{name} must be finite and not negative, but is {amount}"
        );
    }
    Ok(())
}

/// Zeros in a parameter's own memory order, for its state. They are stored, so that the first step runs the
/// same kernel as the rest.
fn new_state(param: &Tensor) -> Result<Tensor> {
    let zeros = View::constant(param.device(), param.dtype(), param.shape(), 0.into());
    let state = Tensor::new(zeros.with_layout(Layout::ordered(param.shape(), &param.layout().order())));
    state.compute().map(|()| state)
}

/// The gradient to descend, with weight decay.
fn direction(param: &Tensor, grad: Tensor, maximize: bool, weight_decay: f64) -> Result<Tensor> {
    let grad = if maximize { grad.neg()? } else { grad };
    if weight_decay == 0.0 { Ok(grad) } else { grad + param * weight_decay }
}

/// For each parameter with a gradient, has `update` give its new value and state, computes those together,
/// and only then keeps them.
fn step_each<S: AsRef<[Tensor]>>(
    op: &'static str,
    params: &[Tensor],
    states: &mut [Option<S>],
    update: impl Fn(&Tensor, Tensor, Option<&S>) -> Result<(Tensor, S)>,
) -> Result<()> {
    let step = |(param, state): (&Tensor, &mut Option<S>)| {
        let Some(grad) = param.grad() else { return Ok(()) };
        let (value, next) = update(param, grad, state.as_ref())?;
        let values: Vec<_> =
            [&value].into_iter().chain(next.as_ref()).map(|tensor| tensor.snapshot().value).collect();
        engine::compute(&values)?;
        param.assign(op, value)?.compute()?;
        *state = Some(next);
        Ok(())
    };
    named(op, || no_grad(|| params.iter().zip(states).try_for_each(step)))
}
