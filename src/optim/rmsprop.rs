//! RMSprop.

use super::groups::Step;
use super::optimizer;
use super::options::{Method, Options, Setting, direction};
use crate::{Result, Tensor};

/// The options of [`RmsProp`].
#[derive(Clone, Copy, Debug)]
pub struct RmsPropOptions {
    /// The learning rate.
    pub lr: f64,
    /// How much of the running mean square is kept at each step.
    pub alpha: f64,
    /// What is added to the divisor.
    pub eps: f64,
    /// The multiple of each parameter that is added to its gradient.
    pub weight_decay: f64,
    /// How much of the last step's velocity is kept.
    pub momentum: f64,
    /// Whether to divide by the gradient's standard deviation, rather than its root mean square.
    pub centered: bool,
    /// Whether to climb rather than descend.
    pub maximize: bool,
}

impl Default for RmsPropOptions {
    fn default() -> Self {
        Self {
            lr: 1e-2,
            alpha: 0.99,
            eps: 1e-8,
            weight_decay: 0.0,
            momentum: 0.0,
            centered: false,
            maximize: false,
        }
    }
}

optimizer! {
    /// Descent scaled by a running estimate of each gradient's root mean square.
    RmsProp(RmsPropOptions) = "RMSprop", RmsProp
}

impl Method for RmsPropOptions {
    fn slots(&self) -> &'static [&'static str] {
        &["square_avg", "grad_avg", "momentum_buffer"]
    }

    fn settings(&mut self) -> Vec<(&'static str, Setting<'_>)> {
        vec![
            ("lr", Setting::Number(&mut self.lr)),
            ("alpha", Setting::Number(&mut self.alpha)),
            ("eps", Setting::Number(&mut self.eps)),
            ("weight_decay", Setting::Number(&mut self.weight_decay)),
            ("momentum", Setting::Number(&mut self.momentum)),
            ("centered", Setting::Flag(&mut self.centered)),
            ("maximize", Setting::Flag(&mut self.maximize)),
        ]
    }

    fn update(&self, param: &Tensor, grad: Tensor, step: &mut Step) -> Result<Tensor> {
        let Self { lr, alpha, eps, weight_decay, momentum, centered, maximize } = *self;
        let grad = direction(param, grad, maximize, weight_decay)?;
        let mut square = step.advance(0, |square| (square * alpha)?.addcmul(&grad, &grad, 1.0 - alpha))?;
        if centered {
            let mean = step.advance(1, |mean| mean.lerp(&grad, 1.0 - alpha))?;
            square = square.addcmul(&mean, &mean, -1)?;
        }
        let divisor = (square.sqrt()? + eps)?;
        if momentum == 0.0 {
            return param.addcdiv(&grad, &divisor, -lr);
        }
        param.add_scaled(step.advance(2, |velocity| (velocity * momentum)?.addcdiv(&grad, &divisor, 1))?, -lr)
    }
}
