//! Checkpoints.

use tenrec::io::{self, Checkpoint};
use tenrec::nn::{Layer, Linear, Module};
use tenrec::optim::lr_scheduler::{LrScheduler, Schedule, Scheduler};
use tenrec::optim::{Adam, AdamOptions, Optimizer, Sgd, SgdOptions};
use tenrec::{Device, Generator, Result, Tensor};

use crate::support::{assert_close, assert_fails, on_every_device};

struct Run {
    model: Linear,
    adam: Adam,
    scheduler: Scheduler,
    data: Generator,
}

impl Run {
    fn new(seed: u64, device: &Device) -> Result<Self> {
        let data = Generator::new(seed);
        let [weight, bias] = [&[2, 3][..], &[2]].map(|shape| data.randn(shape, device)?.requires_grad_(true));
        let model = Linear { weight: weight?, bias: Some(bias?), scales: None };
        let mut adam =
            Adam::new(model.parameters(), AdamOptions { lr: 0.1 * seed as f64, ..Default::default() })?;
        let scheduler = Scheduler::new(&mut adam, Schedule::CosineAnnealing { t_max: 10, eta_min: 0.0 })?;
        Ok(Self { model, adam, scheduler, data })
    }

    fn train(&mut self, steps: usize) -> Result<Vec<u8>> {
        for _ in 0..steps {
            self.adam.zero_grad();
            let x = self.data.randn([4, 3], self.model.weight.device())?;
            self.model.forward(&x)?.square()?.mean(..)?.backward()?;
            self.adam.step()?;
            self.scheduler.step(&mut self.adam)?;
        }
        self.model.weight.to_bytes()
    }

    fn checkpoint(&mut self) -> Checkpoint<'_> {
        Checkpoint::new()
            .module("model", &self.model)
            .generator("data", &self.data)
            .scheduler("scheduler", &mut self.scheduler)
            .optimizer("optimizer", &mut self.adam)
    }
}

#[test]
fn training_resumes_to_the_same_bits() -> Result<()> {
    on_every_device(|device| {
        let (mut first, mut second, mut file) = (Run::new(1, device)?, Run::new(2, device)?, Vec::new());
        first.train(3)?;
        first.checkpoint().save(&mut file, None)?;
        second.checkpoint().load(&file)?;
        assert_eq!(second.train(4)?, first.train(4)?);
        Ok(())
    })
}

/// The file was saved on the CPU after three steps of `Run::new(1)`. It must stay as it is.
#[test]
fn a_checkpoint_of_version_1_still_loads() -> Result<()> {
    let path = "tests/fixtures/optim/version-1.safetensors";
    let mut unbroken = Run::new(1, &Device::cpu())?;
    unbroken.train(3)?;
    unbroken.train(4)?;
    on_every_device(|device| {
        let mut run = Run::new(2, device)?;
        assert_eq!(run.checkpoint().load(path)?, [("epoch".into(), "3".into())].into());
        assert_eq!(run.scheduler.last_epoch(), 3);
        run.train(4)?;
        assert_close(&run.model.weight, &unbroken.model.weight.to_vec::<f32>()?, 1e-5);
        Ok(())
    })
}

#[test]
fn a_load_that_fails_changes_nothing() -> Result<()> {
    on_every_device(|device| {
        let (mut other, mut run, mut file) = (Run::new(1, device)?, Run::new(2, device)?, Vec::new());
        let mut sgd = Sgd::new(other.model.parameters(), SgdOptions::default())?;
        other.train(1)?;
        let parts = Checkpoint::new().module("model", &other.model).generator("data", &other.data);
        parts
            .scheduler("scheduler", &mut other.scheduler)
            .optimizer("optimizer", &mut sgd)
            .save(&mut file, None)?;
        assert_fails(
            run.checkpoint().load(&file),
            "argument",
            "load_checkpoint",
            "optimizer: the state lacks",
        );

        let (newer, mut file) = ([("tenrec_checkpoint".into(), "2".into())].into(), Vec::new());
        io::save_safetensors(&[("x".into(), Tensor::ones([1], ())?)].into(), &mut file, Some(&newer))?;
        assert_fails(run.checkpoint().load(&file), "format", "load_checkpoint", "version 2");
        assert_eq!(run.train(3)?, Run::new(2, device)?.train(3)?);
        Ok(())
    })
}

#[test]
fn a_name_that_could_not_be_read_back_is_refused() {
    let generator = Generator::new(0);
    let twice = Checkpoint::new().generator("a", &generator).generator("a", &generator);
    assert_fails(twice.save(&mut Vec::new(), None), "argument", "save_checkpoint", "two parts");
    let dotted = Checkpoint::new().generator("a.b", &generator);
    assert_fails(dotted.save(&mut Vec::new(), None), "argument", "save_checkpoint", "a dot");
}
