//! rustfft's plans, of which the last few are kept.

use std::any::Any;
use std::f64::consts::TAU;
use std::sync::Arc;

use num_complex::Complex;
use parking_lot::Mutex;
use rustfft::{FftDirection, FftNum};

use crate::Result;
use crate::cpu::vector::Float;

const MAX_PLANS: usize = 32;
/// The most points in all the kept plans, but for the newest. A plan's tables grow with its length.
const MAX_POINTS: usize = 1 << 21;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key {
    /// The length of the complex transform.
    pub len: usize,
    pub inverse: bool,
    /// Whether it stands for a real transform of twice the length.
    pub paired: bool,
}

pub(super) struct Plan<T> {
    pub fft: Arc<dyn rustfft::Fft<T>>,
    /// For a paired one, `i` times each root of unity of the real transform, up to the half turn.
    pub turns: Vec<Complex<T>>,
}

/// From the least recently used.
static PLANS: Mutex<Vec<(Key, Arc<dyn Any + Send + Sync>)>> = Mutex::new(Vec::new());

pub(in crate::cpu) fn forget_plans() {
    PLANS.lock().clear();
}

pub(super) fn plan<T: FftNum + Float>(key: Key) -> Result<Arc<Plan<T>>> {
    let kept = {
        let mut plans = PLANS.lock();
        let index = plans.iter().position(|(own, plan)| *own == key && plan.is::<Plan<T>>());
        index.and_then(|index| plans.remove(index).1.downcast().ok())
    };
    let plan = kept.map_or_else(|| Plan::new(key).map(Arc::new), Ok)?;
    let mut plans = PLANS.lock();
    while plans.len() >= MAX_PLANS || plans.iter().map(|(key, _)| key.len).sum::<usize>() > MAX_POINTS {
        plans.remove(0);
    }
    plans.push((key, plan.clone()));
    Ok(plan)
}

impl<T: FftNum + Float> Plan<T> {
    fn new(Key { len, inverse, paired }: Key) -> Result<Self> {
        // rustfft aborts if it cannot allocate, so the most that it could want is tried first.
        let copies = if len.is_power_of_two() { 3 } else { 12 };
        crate::cpu::ensure_room(len, copies * size_of::<Complex<T>>())?;

        let (direction, sign) =
            if inverse { (FftDirection::Inverse, 1.0) } else { (FftDirection::Forward, -1.0) };
        let turn = |index: usize| {
            let (sin, cos) = (sign * TAU * index as f64 / (2 * len) as f64).sin_cos();
            let [re, im] = [-sin, cos].map(<T as Float>::from_f64);
            Complex { re, im }
        };
        let turns = (0..if paired { len } else { 0 }).map(turn).collect();
        Ok(Self { fft: transform(len, direction), turns })
    }
}

/// A planner keeps all that it has made, so each plan has its own.
#[cfg(not(target_family = "wasm"))]
fn transform<T: FftNum>(len: usize, direction: FftDirection) -> Arc<dyn rustfft::Fft<T>> {
    rustfft::FftPlanner::new().plan_fft(len, direction)
}

#[cfg(target_family = "wasm")]
fn transform<T: FftNum + Float>(len: usize, direction: FftDirection) -> Arc<dyn rustfft::Fft<T>> {
    match super::stockham::Stockham::new(len, direction) {
        Some(transform) => Arc::new(transform),
        None => {
            let whole = (2 * len - 1).next_power_of_two();
            let padded = if whole / 4 * 3 >= 2 * len - 1 { whole / 4 * 3 } else { whole };
            Arc::new(rustfft::algorithm::BluesteinsAlgorithm::new(len, transform(padded, direction)))
        }
    }
}
