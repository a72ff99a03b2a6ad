//! Stochastic gradient descent.

use super::{Optimizer, check_amounts, check_params, direction, new_state, step_each};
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

/// Stochastic gradient descent, with optional momentum.
#[derive(Debug)]
pub struct Sgd {
    params: Vec<Tensor>,
    options: SgdOptions,
    /// For each parameter, its velocity if there is momentum.
    velocities: Vec<Option<Vec<Tensor>>>,
}

impl Sgd {
    /// An optimiser for these leaves.
    pub fn new(params: Vec<Tensor>, options: SgdOptions) -> Result<Self> {
        const OP: &str = "SGD";
        let SgdOptions { lr, momentum, dampening, weight_decay, nesterov, .. } = options;
        check_params(OP, &params)?;
        check_amounts(
            OP,
            [
                ("lr", lr),
                ("momentum", momentum),
                ("dampening", dampening),
                ("the weight decay", weight_decay),
            ],
        )?;
        ensure!(
            !nesterov || (momentum > 0.0 && dampening == 0.0),
            Argument,
            OP,
            "nesterov needs momentum and no dampening"
        );
        Ok(Self { velocities: vec![None; params.len()], params, options })
    }
}

impl Optimizer for Sgd {
    fn params(&self) -> &[Tensor] {
        &self.params
    }

    fn step(&mut self) -> Result<()> {
        let SgdOptions { lr, momentum, dampening, weight_decay, nesterov, maximize } = self.options;
        step_each("SGD", &self.params, &mut self.velocities, |param, grad, state| {
            let grad = direction(param, grad, maximize, weight_decay)?;
            if momentum == 0.0 {
                return Ok(((param - grad * lr)?, Vec::new()));
            }
            // The first gradient is not dampened.
            let (earlier, share) = state.map_or_else(
                || new_state(param).map(|zeros| (zeros, 1.0)),
                |state| Ok((state[0].clone(), 1.0 - dampening)),
            )?;
            let velocity = ((earlier * momentum)? + &grad * share)?;
            let step = if nesterov { (grad + &velocity * momentum)? } else { velocity.clone() };
            Ok(((param - step * lr)?, vec![velocity]))
        })
    }

    fn lr(&self) -> f64 {
        self.options.lr
    }

    fn set_lr(&mut self, lr: f64) -> Result<()> {
        check_amounts("SGD", [("lr", lr)]).map(|()| self.options.lr = lr)
    }
}
