//! The rules by which a learning rate changes.

use std::f64::consts::PI;
use std::sync::Arc;

use crate::error::{Result, ensure};

/// Gives the multiple of a group's initial rate for an epoch and the group's index.
#[cfg(not(target_family = "wasm"))]
pub type Multiplier = dyn Fn(u64, usize) -> Result<f64> + Send + Sync;
/// Gives the multiple of a group's initial rate for an epoch and the group's index.
#[cfg(target_family = "wasm")]
pub type Multiplier = dyn Fn(u64, usize) -> Result<f64>;

/// A rule for the learning rate. The names are PyTorch's without their `LR`, and an epoch is one step of the
/// scheduler.
///
/// As in PyTorch, most rules scale the present rate, so they combine with other changes to it.
#[derive(Clone)]
#[non_exhaustive]
pub enum Schedule {
    /// Multiplies by `gamma` every `step_size` epochs.
    Step {
        /// The epochs between changes.
        step_size: u64,
        /// The factor.
        gamma: f64,
    },
    /// Multiplies by `gamma` at each milestone.
    MultiStep {
        /// The epochs of the changes.
        milestones: Vec<u64>,
        /// The factor.
        gamma: f64,
    },
    /// Multiplies by `gamma` every epoch.
    Exponential {
        /// The factor.
        gamma: f64,
    },
    /// Holds a share of the rate for a while.
    Constant {
        /// The share.
        factor: f64,
        /// The epoch from which the rate is whole.
        total_iters: u64,
    },
    /// Goes from one share of the rate to another in a straight line, as a warm-up does.
    Linear {
        /// The first share.
        start_factor: f64,
        /// The last share.
        end_factor: f64,
        /// The epoch of the last share.
        total_iters: u64,
    },
    /// Falls to zero as a power of the time that is left.
    Polynomial {
        /// The epoch at which the rate is zero.
        total_iters: u64,
        /// The power.
        power: f64,
    },
    /// Follows a cosine down to `eta_min`, and after that up again.
    CosineAnnealing {
        /// The epoch of the least rate.
        t_max: u64,
        /// The least rate.
        eta_min: f64,
    },
    /// Follows a cosine down to `eta_min`, and then starts again from the top.
    CosineAnnealingWarmRestarts {
        /// The epochs of the first descent.
        t_0: u64,
        /// How many times longer each descent is than the last.
        t_mult: u64,
        /// The least rate.
        eta_min: f64,
    },
    /// The initial rate times a function of the epoch. [`Schedule::lambda`] makes one.
    Lambda(Arc<Multiplier>),
    /// One schedule after another. Each starts from the initial rate, at its own epoch 0.
    Sequential {
        /// The schedules.
        schedules: Vec<Schedule>,
        /// The epoch at which each schedule after the first takes over.
        milestones: Vec<u64>,
    },
    /// Several schedules at once, each applied to the result of the one before.
    Chained(Vec<Schedule>),
}

/// A group's index and its initial rate.
pub(super) type Base = (usize, f64);

impl Schedule {
    /// The initial rate of every group times a function of the epoch.
    pub fn lambda(multiplier: impl Fn(u64) -> f64 + Send + Sync + 'static) -> Self {
        Self::Lambda(Arc::new(move |epoch, _| Ok(multiplier(epoch))))
    }

    pub(super) fn check(&self, op: &'static str) -> Result<()> {
        let (allowed, rule) = match *self {
            Self::Step { step_size, gamma } => {
                (step_size > 0 && gamma >= 0.0, "the step size must be positive, and gamma not negative")
            }
            Self::MultiStep { gamma, .. } | Self::Exponential { gamma } => {
                (gamma >= 0.0, "gamma must not be negative")
            }
            Self::Constant { factor, .. } => {
                (factor > 0.0 && factor <= 1.0, "the factor must be above 0 and at most 1")
            }
            Self::Linear { start_factor, end_factor, .. } => (
                start_factor > 0.0 && start_factor <= 1.0 && (0.0..=1.0).contains(&end_factor),
                "the factors must be from 0 to 1, and the first above 0",
            ),
            Self::Polynomial { power, .. } => (power >= 0.0, "the power must not be negative"),
            Self::CosineAnnealing { t_max: period, eta_min } => {
                (period > 0 && eta_min >= 0.0, "the period must be positive, and the least rate not negative")
            }
            Self::CosineAnnealingWarmRestarts { t_0, t_mult, eta_min } => (
                t_0 > 0 && t_mult > 0 && eta_min >= 0.0,
                "the period and its factor must be positive, and the least rate not negative",
            ),
            Self::Lambda(_) => (true, ""),
            Self::Sequential { ref schedules, ref milestones } => {
                schedules.iter().try_for_each(|schedule| schedule.check(op))?;
                (
                    milestones.len() + 1 == schedules.len() && milestones.is_sorted(),
                    "there must be one milestone fewer than schedules, in rising order",
                )
            }
            Self::Chained(ref schedules) => {
                schedules.iter().try_for_each(|schedule| schedule.check(op))?;
                (!schedules.is_empty(), "there must be a schedule")
            }
        };
        ensure!(allowed, Argument, op, "{rule}");
        Ok(())
    }

    /// The rate for `epoch`, after `lr` in the epoch before.
    pub(super) fn next(&self, epoch: u64, lr: f64, base @ (group, initial): Base) -> Result<f64> {
        let time = epoch as f64;
        let height = |time: f64, period: u64| (1.0 + (PI * time / period as f64).cos()) / 2.0;
        Ok(match *self {
            Self::Step { step_size, gamma } if epoch > 0 && epoch.is_multiple_of(step_size) => lr * gamma,
            Self::MultiStep { ref milestones, gamma } => {
                milestones.iter().filter(|&&milestone| milestone == epoch).fold(lr, |lr, _| lr * gamma)
            }
            Self::Exponential { gamma } if epoch > 0 => lr * gamma,
            Self::Constant { factor, total_iters: 1.. } if epoch == 0 => lr * factor,
            Self::Constant { factor, total_iters: last @ 1.. } if epoch == last => lr / factor,
            Self::Linear { start_factor, end_factor, total_iters } if epoch == 0 => {
                lr * if total_iters == 0 { end_factor } else { start_factor }
            }
            Self::Linear { start_factor, end_factor, total_iters } if epoch <= total_iters => {
                let rise = end_factor - start_factor;
                // Rounding could take a fall to zero just below it.
                lr * (1.0 + rise / (total_iters as f64 * start_factor + (time - 1.0) * rise)).max(0.0)
            }
            Self::Polynomial { total_iters, power } if (1..=total_iters).contains(&epoch) => {
                let left = (total_iters - epoch) as f64;
                lr * (left / (left + 1.0)).powf(power)
            }
            Self::CosineAnnealing { t_max, eta_min } if epoch > 0 => {
                if (epoch - 1) % t_max.saturating_mul(2) == t_max {
                    lr + (initial - eta_min) * (1.0 - height(1.0, t_max))
                } else {
                    eta_min + (lr - eta_min) * height(time, t_max) / height(time - 1.0, t_max)
                }
            }
            Self::CosineAnnealingWarmRestarts { t_0, t_mult, eta_min } => {
                let (mut into, mut period) = (if t_mult == 1 { epoch % t_0 } else { epoch }, t_0);
                while into >= period {
                    (into, period) = (into - period, period.saturating_mul(t_mult));
                }
                eta_min + (initial - eta_min) * height(into as f64, period)
            }
            Self::Lambda(ref multiplier) => initial * multiplier(epoch, group)?,
            Self::Sequential { ref schedules, ref milestones } => {
                let index = milestones.partition_point(|&milestone| milestone <= epoch);
                let epoch = epoch - index.checked_sub(1).map_or(0, |last| milestones[last]);
                schedules[index].next(epoch, if epoch == 0 && index > 0 { initial } else { lr }, base)?
            }
            Self::Chained(ref schedules) => {
                schedules.iter().try_fold(lr, |lr, schedule| schedule.next(epoch, lr, base))?
            }
            _ => lr,
        })
    }
}
