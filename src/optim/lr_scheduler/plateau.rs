//! A learning rate that falls when a metric stops improving.

use super::{Entries, LrScheduler, Optimizer, state};
use crate::Tensors;
use crate::error::{Result, ensure};
use crate::ops::choices;

choices! {
    /// Which way a metric improves.
    Goal {
        /// Downwards, as a loss does.
        Min = "min",
        /// Upwards, as an accuracy does.
        Max = "max",
    }
}

choices! {
    /// What a threshold is measured in.
    ThresholdMode {
        /// Shares of the best value.
        Relative = "rel",
        /// The metric's own units.
        Absolute = "abs",
    }
}

/// The options of [`ReduceLrOnPlateau`].
#[derive(Clone, Copy, Debug)]
pub struct PlateauOptions {
    /// Which way the metric improves.
    pub mode: Goal,
    /// What the rates are multiplied by.
    pub factor: f64,
    /// How many epochs with no improvement are put up with.
    pub patience: usize,
    /// The least change that is an improvement.
    pub threshold: f64,
    /// What the threshold is measured in.
    pub threshold_mode: ThresholdMode,
    /// How many epochs after a fall are not counted.
    pub cooldown: usize,
    /// The least rate.
    pub min_lr: f64,
    /// The least fall that is made.
    pub eps: f64,
}

impl Default for PlateauOptions {
    fn default() -> Self {
        Self {
            mode: Goal::Min,
            factor: 0.1,
            patience: 10,
            threshold: 1e-4,
            threshold_mode: ThresholdMode::Relative,
            cooldown: 0,
            min_lr: 0.0,
            eps: 1e-8,
        }
    }
}

/// Lowers the learning rates when a metric has stopped improving.
#[derive(Clone, Debug)]
pub struct ReduceLrOnPlateau {
    options: PlateauOptions,
    epoch: u64,
    best: f64,
    bad_epochs: u64,
    cooling: u64,
    last: Vec<f64>,
}

impl ReduceLrOnPlateau {
    /// Starts watching. It changes no rate yet.
    pub fn new(optimizer: &dyn Optimizer, options: PlateauOptions) -> Result<Self> {
        let factor = options.factor;
        ensure!(
            (0.0..1.0).contains(&factor),
            Argument,
            super::OP,
            "the factor must be at least 0 and below 1, not {factor}"
        );
        let best = if options.mode == Goal::Min { f64::INFINITY } else { f64::NEG_INFINITY };
        Ok(Self { options, epoch: 0, best, bad_epochs: 0, cooling: 0, last: optimizer.lrs() })
    }

    /// Takes the metric of the epoch that has ended, and lowers the rates if it is time to.
    pub fn step(&mut self, optimizer: &mut dyn Optimizer, metric: f64) -> Result<()> {
        let PlateauOptions { mode, factor, patience, threshold, threshold_mode, cooldown, min_lr, eps } =
            self.options;
        let margin = if mode == Goal::Min { -threshold } else { threshold };
        let bar = match threshold_mode {
            ThresholdMode::Relative => self.best * (1.0 + margin),
            ThresholdMode::Absolute => self.best + margin,
        };
        let better = if mode == Goal::Min { metric < bar } else { metric > bar };
        self.best = if better { metric } else { self.best };
        self.bad_epochs = if better || self.cooling > 0 { 0 } else { self.bad_epochs + 1 };
        (self.epoch, self.cooling, self.last) =
            (self.epoch + 1, self.cooling.saturating_sub(1), optimizer.lrs());
        if self.bad_epochs > patience as u64 {
            for lr in &mut self.last {
                let lower = (*lr * factor).max(min_lr);
                *lr = if *lr - lower > eps { lower } else { *lr };
            }
            (self.bad_epochs, self.cooling) = (0, cooldown as u64);
        }
        optimizer.set_lrs(&self.last)
    }
}

impl LrScheduler for ReduceLrOnPlateau {
    fn last_lr(&self) -> &[f64] {
        &self.last
    }

    fn last_epoch(&self) -> u64 {
        self.epoch
    }

    fn state_dict(&self) -> Result<Tensors> {
        let [bad, cooling] = [self.bad_epochs, self.cooling].map(|count| [count as f64]);
        state(self, &[("best", &[self.best]), ("num_bad_epochs", &bad), ("cooldown_counter", &cooling)])
    }

    fn load_state_dict(&mut self, state: &Tensors) -> Result<()> {
        let mut entries = Entries::new(state);
        let loaded = Self {
            options: self.options,
            epoch: entries.count("last_epoch")?,
            best: entries.number("best")?,
            bad_epochs: entries.count("num_bad_epochs")?,
            cooling: entries.count("cooldown_counter")?,
            last: entries.numbers("last_lr", None)?,
        };
        entries.finish().map(|()| *self = loaded)
    }
}
