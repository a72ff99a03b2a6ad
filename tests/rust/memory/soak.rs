//! Training with batches of changing size holds no more, and compiles no more, as it goes on.

use tenrec::autograd::BackwardOptions;
use tenrec::nn::functional::{ClassLoss, cross_entropy, dropout};
use tenrec::nn::{Layer, Linear, Module};
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{Device, Generator, Result};

use crate::support::{alone, held, own_gpus};

const LARGEST_BATCH: usize = 97;

/// Compares the end of the run with the end of its `warm` first steps.
fn soak(warm: usize, steps: usize) -> Result<()> {
    alone(|| {
        for device in [Device::cpu()].iter().chain(own_gpus().last()) {
            let (first, second) = (Linear::new(64, 48, true, device)?, Linear::new(48, 5, true, device)?);
            let mut adam =
                Adam::new([first.parameters(), second.parameters()].concat(), AdamOptions::default())?;
            let (data, mut levels) = (Generator::new(1), Vec::new());
            for step in 1..=steps {
                let batch = 1 + step * 37 % LARGEST_BATCH;
                let (x, labels) = (data.randn([batch, 64], device)?, data.randint(0, 5, [batch], device)?);
                let hidden = dropout(&first.forward(&x)?.relu()?, 0.1, true, Some(&data))?;
                let loss = cross_entropy(&second.forward(&hidden)?, &labels, ClassLoss::default())?;
                adam.zero_grad();
                // One graph in three never reaches `backward`, and one in three leaves gradients with graphs of their own.
                if step % 3 > 0 {
                    loss.backward_with(BackwardOptions {
                        create_graph: step % 3 == 2,
                        ..Default::default()
                    })?;
                    adam.set_lr(1e-3 / step as f64)?;
                    adam.step()?;
                }
                if step % 10 == 0 {
                    assert!(loss.item::<f32>()?.is_finite());
                }
                drop((x, labels, hidden, loss));
                if step == warm || step == steps {
                    adam.zero_grad();
                    first.weight.ready()?;
                    levels.push((device.stats(), held()));
                }
            }
            let [(early, early_heap), (late, late_heap)] = levels[..] else {
                unreachable!("two steps are measured")
            };
            println!(
                "on the {device}: {early:?}, then {late:?}, with {} more bytes of heap",
                late_heap as isize - early_heap as isize
            );
            assert_eq!((late.compiles, late.bytes_in_use), (early.compiles, early.bytes_in_use));
            assert!(
                late.peak_bytes <= early.peak_bytes * 11 / 10
                    && late.bytes_cached <= early.bytes_cached * 3 / 2
            );
            assert!(late_heap <= early_heap + if device.is_gpu() { 4 << 20 } else { 64 << 10 });
        }
        Ok(())
    })
}

#[test]
fn training_stays_flat() -> Result<()> {
    soak(300, 600)
}

#[test]
#[ignore = "long"]
fn training_stays_flat_long() -> Result<()> {
    soak(2_000, 20_000)
}
