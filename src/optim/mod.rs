//! Optimisers, learning-rate schedules and gradient clipping. A step updates each parameter and its state in
//! one kernel.

mod adam;
mod clip;
mod groups;
pub mod lr_scheduler;
mod options;
mod rmsprop;
mod sgd;
mod state;

pub use adam::{Adam, AdamOptions, AdamW, AdamWOptions};
pub use clip::{ClipNorm, clip_grad_norm_, clip_grad_value_};
pub use rmsprop::{RmsProp, RmsPropOptions};
pub use sgd::{Sgd, SgdOptions};
#[cfg(all(feature = "js", target_family = "wasm"))]
pub(crate) use {
    groups::Groups,
    options::{Options, Setting},
};

use crate::Tensor;
use crate::Tensors;
use crate::error::{Result, ensure};
use state::{Entries, numbers};

/// Moves parameters against their gradients.
///
/// The provided methods suit an optimiser with one group of parameters, and no state but its learning rate.
pub trait Optimizer {
    /// The parameters of all the groups.
    fn params(&self) -> &[Tensor];

    /// Updates every parameter that has a gradient.
    fn step(&mut self) -> Result<()>;

    /// The learning rate of the first group.
    fn lr(&self) -> f64;

    /// Changes the learning rate of every group, which compiles nothing.
    fn set_lr(&mut self, lr: f64) -> Result<()>;

    /// Clears the gradients.
    fn zero_grad(&self) {
        self.params().iter().for_each(Tensor::clear_grad);
    }

    /// The learning rate of each group.
    fn lrs(&self) -> Vec<f64> {
        vec![self.lr()]
    }

    /// Gives each group a learning rate.
    fn set_lrs(&mut self, lrs: &[f64]) -> Result<()> {
        ensure!(lrs.len() == 1, Argument, "set_lrs", "there are {} rates for one group", lrs.len());
        self.set_lr(lrs[0])
    }

    /// The rate that each group had when it was first asked for, which schedules start from.
    fn initial_lrs(&mut self) -> Vec<f64> {
        self.lrs()
    }

    /// Its options and state as they are now, under PyTorch's names joined by dots: `state.0.exp_avg`,
    /// `param_groups.0.lr` and so on. Numbers are float64 tensors on the CPU.
    fn state_dict(&self) -> Result<Tensors> {
        Ok(Tensors::from([("param_groups.0.lr".into(), numbers(&[self.lr()], &[])?)]))
    }

    /// Takes on the options and state of an optimiser of the same kind and parameters, or changes nothing.
    fn load_state_dict(&mut self, state: &Tensors) -> Result<()> {
        let mut entries = Entries::new(state);
        let lr = entries.number("param_groups.0.lr")?;
        entries.finish().and_then(|()| self.set_lr(lr))
    }
}

/// Parameters that share their options.
#[derive(Clone, Copy, Debug)]
pub struct ParamGroup<'a, O> {
    /// The parameters.
    pub params: &'a [Tensor],
    /// Their options.
    pub options: O,
}

/// Declares an optimiser as a typed face of [`groups::Groups`].
macro_rules! optimizer {
    ($(#[$doc:meta])* $name:ident($options:ty) = $op:literal, $variant:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name(pub(crate) super::groups::Groups);

        impl $name {
            /// An optimiser for these leaves, as its first group.
            pub fn new(params: Vec<Tensor>, options: $options) -> Result<Self> {
                super::groups::Groups::new($op, params, Options::$variant(options.into())).map(Self)
            }

            /// Adds more leaves, with options of their own.
            pub fn add_param_group(&mut self, params: Vec<Tensor>, options: $options) -> Result<()> {
                self.0.add(params, Options::$variant(options.into()))
            }

            /// The groups, in the order that they were added.
            pub fn param_groups(&self) -> Vec<super::ParamGroup<'_, $options>> {
                let typed = |group: &super::groups::Group| {
                    let Options::$variant(options) = group.options else { unreachable!("groups are of one kind") };
                    super::ParamGroup { params: &self.0.params[group.range.clone()], options: options.into() }
                };
                self.0.groups.iter().map(typed).collect()
            }

            /// Changes the options of one group.
            pub fn set_options(&mut self, group: usize, options: $options) -> Result<()> {
                self.0.set_options(group, Options::$variant(options.into()))
            }
        }

        impl super::Optimizer for $name {
            fn params(&self) -> &[Tensor] {
                self.0.params()
            }

            fn step(&mut self) -> Result<()> {
                self.0.step()
            }

            fn lr(&self) -> f64 {
                self.0.lr()
            }

            fn set_lr(&mut self, lr: f64) -> Result<()> {
                self.0.set_lr(lr)
            }

            fn lrs(&self) -> Vec<f64> {
                self.0.lrs()
            }

            fn set_lrs(&mut self, lrs: &[f64]) -> Result<()> {
                self.0.set_lrs(lrs)
            }

            fn initial_lrs(&mut self) -> Vec<f64> {
                self.0.initial_lrs()
            }

            fn state_dict(&self) -> Result<crate::Tensors> {
                self.0.state_dict()
            }

            fn load_state_dict(&mut self, state: &crate::Tensors) -> Result<()> {
                self.0.load_state_dict(state)
            }
        }
    };
}

use optimizer;
