//! The options of any optimiser, by name.

use super::groups::Step;
use super::{AdamOptions, RmsPropOptions, SgdOptions};
use crate::Tensor;
use crate::error::{Result, ensure};

/// One option.
pub(crate) enum Setting<'a> {
    Number(&'a mut f64),
    Pair(&'a mut [f64; 2]),
    Flag(&'a mut bool),
}

/// A rule of descent, with its options.
pub(super) trait Method {
    /// The names of the tensors, at most three, that it may keep for a parameter.
    fn slots(&self) -> &'static [&'static str];

    /// Its options under PyTorch's names.
    fn settings(&mut self) -> Vec<(&'static str, Setting<'_>)>;

    /// Refuses what is wrong with its options, other than a negative number.
    fn check(&self, _op: &'static str) -> Result<()> {
        Ok(())
    }

    /// The parameter's next value. It also puts the next state in `step`.
    fn update(&self, param: &Tensor, grad: Tensor, step: &mut Step) -> Result<Tensor>;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Options {
    Sgd(SgdOptions),
    Adam(AdamOptions),
    RmsProp(RmsPropOptions),
}

impl Options {
    pub(super) fn method(&mut self) -> &mut dyn Method {
        match self {
            Self::Sgd(options) => options,
            Self::Adam(options) => options,
            Self::RmsProp(options) => options,
        }
    }

    pub fn settings(&mut self) -> Vec<(&'static str, Setting<'_>)> {
        self.method().settings()
    }

    pub(super) fn lr(&mut self) -> &mut f64 {
        match self {
            Self::Sgd(SgdOptions { lr, .. })
            | Self::Adam(AdamOptions { lr, .. })
            | Self::RmsProp(RmsPropOptions { lr, .. }) => lr,
        }
    }

    pub(super) fn checked(mut self, op: &'static str) -> Result<Self> {
        for (name, setting) in self.settings() {
            if let Setting::Number(&mut amount) = setting {
                ensure!(
                    amount >= 0.0 && amount.is_finite(),
                    Argument,
                    op,
                    "{} must be finite and not negative, but is {amount}",
                    if name == "weight_decay" { "the weight decay" } else { name }
                );
            }
        }
        self.method().check(op).map(|()| self)
    }
}

/// The gradient to descend, with weight decay.
pub(super) fn direction(param: &Tensor, grad: Tensor, maximize: bool, weight_decay: f64) -> Result<Tensor> {
    let grad = if maximize { grad.neg()? } else { grad };
    if weight_decay == 0.0 { Ok(grad) } else { grad.add_scaled(param, weight_decay) }
}
