//! Any bytes, as each format, give an error or tensors that can be read, and the same as a stream.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenrec::io::{self, Checkpoint, Source, Tensors};
use tenrec::nn::{Layer, Linear, Module};
use tenrec::optim::lr_scheduler::{Schedule, Scheduler};
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{DType, Generator, Result, Tensor};

/// Restores the run that the tests' checkpoint was saved from, and takes a step from there.
fn resume(source: Source) -> Result<Tensors> {
    let [weight, bias] = [&[2, 3][..], &[2]].map(|shape| Tensor::ones(shape, ())?.requires_grad_(true));
    let (model, data) = (Linear { weight: weight?, bias: Some(bias?), scales: None }, Generator::new(0));
    let mut adam = Adam::new(model.parameters(), AdamOptions::default())?;
    let mut scheduler = Scheduler::new(&mut adam, Schedule::CosineAnnealing { t_max: 10, eta_min: 0.0 })?;
    Checkpoint::new()
        .module("model", &model)
        .generator("data", &data)
        .scheduler("scheduler", &mut scheduler)
        .optimizer("optimizer", &mut adam)
        .load(source)?;
    model.forward(&data.randn([1, 3], ())?)?.sum(..)?.backward()?;
    adam.step()?;
    scheduler.step(&mut adam)?;
    adam.state_dict()
}

const FORMATS: [fn(Source) -> Result<Tensors>; 5] = [
    |source| io::load_safetensors(source, ()),
    |source| io::load_safetensors(source, DType::Float16),
    |source| Ok([(String::new(), io::load_npy(source, ())?)].into()),
    |source| io::load_npz(source, ()),
    resume,
];

fn contents(tensors: Tensors) -> Vec<(String, Vec<usize>, Vec<u8>)> {
    tensors.into_iter().map(|(name, x)| (name, x.shape().to_vec(), x.to_bytes().unwrap())).collect()
}

fuzz_target!(|file: &[u8]| {
    for load in FORMATS {
        let [whole, streamed] =
            [file.into(), Source::reader(file)].map(|source| load(source).ok().map(contents));
        assert_eq!(whole, streamed);
    }
});
