//! Finds the order of a fractional derivative by gradient descent.
//!
//! In the frequency domain a derivative of order α multiplies by (iω)^α, which is smooth in α. The target is
//! the exact derivative of a sum of sines: that of sin(ωt) is ω^α sin(ωt + απ/2).
//!
//! `cargo run --release --example fractional`

use std::f64::consts::{FRAC_PI_2, TAU};

use tenrec::fft::{self, FftOptions};
use tenrec::optim::lr_scheduler::{Schedule, Scheduler};
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{Device, Result, Tensor};

/// Any length will do, and this one is prime.
const SAMPLES: usize = 251;
const TRUE_ORDER: f64 = 0.63;
const STEPS: u64 = 150;
/// Frequencies and their amplitudes.
const WAVES: [(f64, f64); 3] = [(1.0, 1.0), (3.0, 0.5), (7.0, 0.2)];

/// The exact derivative of the signal over one period. That of order 0 is the signal.
fn exact(order: f64, device: &Device) -> Result<Tensor> {
    let time = (Tensor::arange(0.0, SAMPLES, 1, device)? * (TAU / SAMPLES as f64))?;
    WAVES.iter().try_fold(time.zeros_like(())?, |sum, &(frequency, amplitude)| {
        sum + ((&time * frequency)? + order * FRAC_PI_2)?.sin()? * (amplitude * frequency.powf(order))
    })
}

/// The derivative of a signal whose period is 2π.
fn derivative(signal: &Tensor, order: &Tensor) -> Result<Tensor> {
    let frequencies = fft::rfftfreq(SAMPLES, 1.0 / SAMPLES as f64, signal.device())?;
    let factors = Tensor::polar(&frequencies.pow(order)?, &(order * FRAC_PI_2)?)?;
    fft::irfft(&(fft::rfft(signal, ())? * factors)?, FftOptions { n: Some(SAMPLES), ..Default::default() })
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let (signal, target) = (exact(0.0, &device)?, exact(TRUE_ORDER, &device)?);
    let order = Tensor::full([], 1.0, &device)?.requires_grad_(true)?;
    let options = AdamOptions { lr: 0.05, betas: [0.7, 0.9], ..Default::default() };
    let mut adam = Adam::new(vec![order.clone()], options)?;
    let mut scheduler = Scheduler::new(&mut adam, Schedule::CosineAnnealing { t_max: STEPS, eta_min: 0.0 })?;
    for step in 0..STEPS {
        adam.zero_grad();
        let loss = (derivative(&signal, &order)? - &target)?.square()?.mean(..)?;
        loss.backward()?;
        adam.step()?;
        scheduler.step(&mut adam)?;
        if step % 25 == 0 {
            println!("step {step:3}: order {:.5}, loss {:.2e}", order.item::<f32>()?, loss.item::<f32>()?);
        }
    }
    let found = f64::from(order.item::<f32>()?);
    println!("On the {device}, the order is {found:.5}. The true one is {TRUE_ORDER}.");
    assert!((found - TRUE_ORDER).abs() < 1e-3, "the fit missed");
    Ok(())
}
