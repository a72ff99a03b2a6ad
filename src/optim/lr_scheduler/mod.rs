//! Learning rates that change as training goes on.
//!
//! ```
//! use tenrec::optim::lr_scheduler::{Schedule, Scheduler};
//! use tenrec::optim::{Optimizer, Sgd, SgdOptions};
//!
//! let x = tenrec::Tensor::zeros([1], ())?.requires_grad_(true)?;
//! let mut sgd = Sgd::new(vec![x], SgdOptions { lr: 1.0, ..Default::default() })?;
//! let schedules = vec![
//!     Schedule::Linear { start_factor: 0.25, end_factor: 1.0, total_iters: 3 },
//!     Schedule::CosineAnnealing { t_max: 97, eta_min: 0.0 },
//! ];
//! let mut scheduler = Scheduler::new(&mut sgd, Schedule::Sequential { schedules, milestones: vec![3] })?;
//! sgd.step()?;
//! scheduler.step(&mut sgd)?;
//! assert_eq!(sgd.lr(), 0.5);
//! # Ok::<(), tenrec::Error>(())
//! ```

mod plateau;
mod schedule;

pub use plateau::{Goal, PlateauOptions, ReduceLrOnPlateau, ThresholdMode};
pub use schedule::{Multiplier, Schedule};

use super::Optimizer;
use super::state::{Entries, numbers};
use crate::Tensors;
use crate::error::{Result, ensure};

const OP: &str = "scheduler";

/// The state of a scheduler of any kind, as a checkpoint needs it. The schedule's own options are no part of it.
pub trait LrScheduler {
    /// The rates that it last set, one for each group.
    fn last_lr(&self) -> &[f64];

    /// The number of steps so far.
    fn last_epoch(&self) -> u64;

    /// How far it has come, as float64 tensors on the CPU.
    fn state_dict(&self) -> Result<Tensors>;

    /// Goes on from a state, or changes nothing. The present rates are part of the optimiser's state.
    fn load_state_dict(&mut self, state: &Tensors) -> Result<()>;
}

/// Sets an optimiser's learning rates by a [`Schedule`].
#[derive(Clone)]
pub struct Scheduler {
    pub(crate) schedule: Schedule,
    epoch: u64,
    initial: Vec<f64>,
    last: Vec<f64>,
}

impl Scheduler {
    /// Starts a schedule, and sets the rates of its epoch 0.
    pub fn new(optimizer: &mut dyn Optimizer, schedule: Schedule) -> Result<Self> {
        Self::starting_at(optimizer, schedule, 0)
    }

    /// Starts a schedule as if it had made `epoch` steps from the initial rates.
    pub fn starting_at(optimizer: &mut dyn Optimizer, schedule: Schedule, epoch: u64) -> Result<Self> {
        schedule.check(OP)?;
        ensure!(epoch < 1 << 27, Limit, OP, "epoch {epoch} is too late to start at; load a state instead");
        let initial = optimizer.initial_lrs();
        // In JavaScript the parts of a combination are schedulers, which have already changed the rates.
        let afresh = epoch > 0 || matches!(schedule, Schedule::Sequential { .. } | Schedule::Chained(_));
        let mut lrs = if afresh { initial.clone() } else { optimizer.lrs() };
        let scheduler = Self { schedule, epoch, initial, last: Vec::new() };
        (0..=epoch).try_for_each(|epoch| scheduler.advance(epoch, &mut lrs))?;
        optimizer.set_lrs(&lrs)?;
        Ok(Self { last: lrs, ..scheduler })
    }

    /// Sets the rates of the next epoch. Call it after the optimiser's step.
    pub fn step(&mut self, optimizer: &mut dyn Optimizer) -> Result<()> {
        let mut lrs = optimizer.lrs();
        // A group that was added since starts from the rate that it was given.
        if lrs.len() > self.initial.len() {
            self.initial.extend(optimizer.initial_lrs().into_iter().skip(self.initial.len()));
        }
        self.advance(self.epoch + 1, &mut lrs)?;
        optimizer.set_lrs(&lrs)?;
        (self.epoch, self.last) = (self.epoch + 1, lrs);
        Ok(())
    }

    fn advance(&self, epoch: u64, lrs: &mut [f64]) -> Result<()> {
        for (lr, base) in lrs.iter_mut().zip(self.initial.iter().copied().enumerate()) {
            *lr = self.schedule.next(epoch, *lr, base)?;
        }
        Ok(())
    }
}

/// A state with the epoch, the last rates and some lists of numbers.
fn state(scheduler: &dyn LrScheduler, lists: &[(&str, &[f64])]) -> Result<Tensors> {
    let mut state = Tensors::new();
    state.insert("last_epoch".into(), numbers(&[scheduler.last_epoch() as f64], &[])?);
    for &(name, values) in [("last_lr", scheduler.last_lr())].iter().chain(lists) {
        state.insert(name.into(), numbers(values, &[values.len()])?);
    }
    Ok(state)
}

impl LrScheduler for Scheduler {
    fn last_lr(&self) -> &[f64] {
        &self.last
    }

    fn last_epoch(&self) -> u64 {
        self.epoch
    }

    fn state_dict(&self) -> Result<Tensors> {
        state(self, &[("base_lrs", &self.initial)])
    }

    fn load_state_dict(&mut self, state: &Tensors) -> Result<()> {
        let mut entries = Entries::new(state);
        let loaded = (
            entries.count("last_epoch")?,
            entries.numbers("base_lrs", None)?,
            entries.numbers("last_lr", None)?,
        );
        entries.finish()?;
        (self.epoch, self.initial, self.last) = loaded;
        Ok(())
    }
}

impl std::fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scheduler")
            .field("epoch", &self.epoch)
            .field("last", &self.last)
            .finish_non_exhaustive()
    }
}
