//! Stochastic gradient descent.

use super::groups::Step;
use super::optimizer;
use super::options::{Method, Options, Setting, direction};
use crate::Tensor;
use crate::error::{Result, ensure};

/// The options of [`Sgd`].
#[derive(Clone, Copy, Debug)]
pub struct SgdOptions {
    /// The learning rate.
    pub lr: f64,
    /// How much of the last step's velocity is kept.
    pub momentum: f64,
    /// The share of each gradient that is left out of the velocity.
    pub dampening: f64,
    /// The multiple of each parameter that is added to its gradient.
    pub weight_decay: f64,
    /// Whether to use Nesterov's momentum.
    pub nesterov: bool,
    /// Whether to climb rather than descend.
    pub maximize: bool,
}

impl Default for SgdOptions {
    fn default() -> Self {
        Self { lr: 1e-3, momentum: 0.0, dampening: 0.0, weight_decay: 0.0, nesterov: false, maximize: false }
    }
}

optimizer! {
    /// Stochastic gradient descent, with optional momentum.
    Sgd(SgdOptions) = "SGD", Sgd
}

impl Method for SgdOptions {
    fn slots(&self) -> &'static [&'static str] {
        &["momentum_buffer"]
    }

    fn settings(&mut self) -> Vec<(&'static str, Setting<'_>)> {
        vec![
            ("lr", Setting::Number(&mut self.lr)),
            ("momentum", Setting::Number(&mut self.momentum)),
            ("dampening", Setting::Number(&mut self.dampening)),
            ("weight_decay", Setting::Number(&mut self.weight_decay)),
            ("nesterov", Setting::Flag(&mut self.nesterov)),
            ("maximize", Setting::Flag(&mut self.maximize)),
        ]
    }

    fn check(&self, op: &'static str) -> Result<()> {
        let allowed = !self.nesterov || (self.momentum > 0.0 && self.dampening == 0.0);
        ensure!(allowed, Argument, op, "nesterov needs momentum and no dampening");
        Ok(())
    }

    fn update(&self, param: &Tensor, grad: Tensor, step: &mut Step) -> Result<Tensor> {
        let Self { lr, momentum, dampening, weight_decay, nesterov, maximize } = *self;
        let mut grad = direction(param, grad, maximize, weight_decay)?;
        if momentum != 0.0 {
            // The first gradient is not dampened.
            let share = if step.is_new(0) { 1.0 } else { 1.0 - dampening };
            let velocity = step.advance(0, |velocity| (velocity * momentum)?.add_scaled(&grad, share))?;
            grad = if nesterov { grad.add_scaled(velocity, momentum)? } else { velocity };
        }
        param.add_scaled(grad, -lr)
    }
}
