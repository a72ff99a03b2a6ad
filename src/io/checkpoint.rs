//! Checkpoints: all that training needs to go on, in one safetensors file.

use super::reader::{Reader, Stored};
use super::safetensors::{self, Entry};
use super::{Load, Metadata, Source, Target, Tensors, save_safetensors_async, snapshots};
use crate::error::{Result, ensure, error};
use crate::nn::Module;
use crate::optim::Optimizer;
use crate::optim::lr_scheduler::LrScheduler;
use crate::{DType, Device, Generator, Tensor};

const SAVE: &str = "save_checkpoint";
const LOAD: &str = "load_checkpoint";
/// The key of the metadata that holds the format's version.
const VERSION_KEY: &str = "tenrec_checkpoint";
const VERSION: u32 = 1;
/// The tensor that holds the global generator's state. No part's tensor has a name without a dot.
const GLOBAL: &str = "default_generator";

/// The state of each part, by the part's name.
pub(crate) type States = Vec<(String, Tensors)>;

/// What a checkpoint holds for the parts that were asked for.
pub(crate) struct Contents {
    pub states: Vec<Tensors>,
    pub generator: Tensor,
    pub metadata: Metadata,
}

fn check_names(op: &'static str, states: &States) -> Result<()> {
    for (index, (name, _)) in states.iter().enumerate() {
        ensure!(!name.contains('.'), Argument, op, "the name of a part cannot have a dot, as {name:?} has");
        let repeated = states[..index].iter().any(|(other, _)| other == name);
        ensure!(!repeated, Argument, op, "two parts are named {name:?}");
    }
    Ok(())
}

/// Saves the states, and the global generator's, as they are at this call.
pub(crate) fn write<'a>(
    states: Result<States>,
    target: Target<'a>,
    mut metadata: Metadata,
) -> impl Future<Output = Result<()>> + use<'a> {
    let start = states.and_then(|states| {
        check_names(SAVE, &states)?;
        let taken = metadata.insert(VERSION_KEY.into(), VERSION.to_string()).is_some();
        ensure!(!taken, Argument, SAVE, "the format keeps the key {VERSION_KEY} for itself");
        let mut all = Tensors::new();
        all.insert(GLOBAL.into(), Generator::global().get_state()?);
        for (part, state) in states {
            state.into_iter().for_each(|(name, tensor)| drop(all.insert(format!("{part}.{name}"), tensor)));
        }
        Ok(save_safetensors_async(&all, target, Some(&metadata)))
    });
    async { start?.await.map_err(|error| error.during(SAVE)) }
}

/// Reads the states of the parts whose `present` ones are given, each tensor to where it will be needed.
pub(crate) async fn read(present: States, source: Source<'_>, options: Load<'_>) -> Result<Contents> {
    check_names(LOAD, &present)?;
    // A new optimiser has no state yet, and will want it beside the model.
    let tensors = present.iter().flat_map(|(_, state)| state.values());
    let gpu = tensors.map(Tensor::device).find(|device| device.is_gpu());
    let place = |entry: &Entry| {
        let (part, name) = entry.name.split_once('.')?;
        let (_, state) = present.iter().find(|(own, _)| own == part)?;
        let is_number = entry.stored == Stored::Plain(DType::Float64) && entry.shape.is_empty();
        state.get(name).map(Tensor::device).or(gpu.filter(|_| name.starts_with("state.") && !is_number))
    };
    Reader::run(LOAD, source, options, async |reader| {
        let mut header = safetensors::header(reader).await?;
        check_version(header.metadata.get(VERSION_KEY))?;
        let mut metadata = Metadata::new();
        for (key, text) in std::mem::take(&mut header.metadata) {
            if key != VERSION_KEY {
                metadata.insert(key, text);
            }
        }
        let all = safetensors::body(reader, header, &|entry| place(entry).cloned().unwrap_or(Device::cpu()))
            .await?;
        let generator =
            all.get(GLOBAL).cloned().ok_or_else(|| error!(Format, LOAD, "the checkpoint lacks {GLOBAL}"))?;
        Generator::new(0).set_state(&generator)?;

        let (mut states, mut others): (Vec<_>, _) =
            (present.iter().map(|_| Tensors::new()).collect(), Vec::new());
        for (name, tensor) in all.into_iter().filter(|(name, _)| name != GLOBAL) {
            let (part, name) = name.split_once('.').unwrap_or_default();
            match present.iter().position(|(own, _)| own == part) {
                Some(index) => drop(states[index].insert(name.into(), tensor)),
                None if others.last().is_none_or(|last| last != part) => others.push(part.to_owned()),
                None => {}
            }
        }
        for ((part, own), state) in present.iter().zip(&states) {
            let found = own.is_empty() || !state.is_empty();
            ensure!(
                found,
                Argument,
                LOAD,
                "the checkpoint has no part {part:?}; its other parts are {others:?}"
            );
        }
        Ok(Contents { states, generator, metadata })
    })
    .await
}

fn check_version(version: Option<&String>) -> Result<()> {
    let Some(version) = version else {
        return Err(error!(Format, LOAD, "this is a plain safetensors file, and not a checkpoint"));
    };
    ensure!(
        version.parse().is_ok_and(|version| (1..=VERSION).contains(&version)),
        Format,
        LOAD,
        "the checkpoint has format version {version}, but this tenrec only reads up to {VERSION}; upgrade it"
    );
    Ok(())
}

enum Part<'a> {
    Module(&'a dyn Module),
    Optimizer(&'a mut dyn Optimizer),
    Scheduler(&'a mut dyn LrScheduler),
    Generator(&'a Generator),
}

impl Part<'_> {
    fn state(&self) -> Result<Tensors> {
        match self {
            Self::Module(module) => Ok(snapshots(&module.state_dict())),
            Self::Optimizer(optimizer) => optimizer.state_dict(),
            Self::Scheduler(scheduler) => scheduler.state_dict(),
            Self::Generator(generator) => Ok(Tensors::from([("state".into(), generator.get_state()?)])),
        }
    }

    fn load(&mut self, state: &Tensors) -> Result<()> {
        match self {
            Self::Module(module) => module.load_state_dict(state),
            Self::Optimizer(optimizer) => optimizer.load_state_dict(state),
            Self::Scheduler(scheduler) => scheduler.load_state_dict(state),
            Self::Generator(generator) => generator
                .set_state(state.get("state").ok_or_else(|| error!(Argument, LOAD, "it is no generator"))?),
        }
    }
}

/// The named parts of a training run, to save or restore together. The global generator is always among them.
///
/// ```
/// use tenrec::io::Checkpoint;
/// use tenrec::optim::{Adam, AdamOptions};
///
/// let weight = tenrec::Tensor::ones([3], ())?.requires_grad_(true)?;
/// let mut adam = Adam::new(vec![weight], AdamOptions::default())?;
/// let mut bytes = Vec::new(); // Or a path.
/// let mut checkpoint = Checkpoint::new().optimizer("optimizer", &mut adam);
/// checkpoint.save(&mut bytes, Some(&[("epoch".into(), "3".into())].into()))?;
/// assert_eq!(checkpoint.load(&bytes)?["epoch"], "3");
/// # Ok::<(), tenrec::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Checkpoint<'a>(Vec<(&'a str, Part<'a>)>);

impl<'a> Checkpoint<'a> {
    /// A checkpoint of nothing but the global generator.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, name: &'a str, part: Part<'a>) -> Self {
        self.0.push((name, part));
        self
    }

    /// Adds a module's parameters and buffers.
    pub fn module(self, name: &'a str, module: &'a dyn Module) -> Self {
        self.with(name, Part::Module(module))
    }

    /// Adds an optimiser.
    pub fn optimizer(self, name: &'a str, optimizer: &'a mut dyn Optimizer) -> Self {
        self.with(name, Part::Optimizer(optimizer))
    }

    /// Adds a scheduler.
    pub fn scheduler(self, name: &'a str, scheduler: &'a mut dyn LrScheduler) -> Self {
        self.with(name, Part::Scheduler(scheduler))
    }

    /// Adds a generator.
    pub fn generator(self, name: &'a str, generator: &'a Generator) -> Self {
        self.with(name, Part::Generator(generator))
    }

    fn states(&self) -> Result<States> {
        self.0.iter().map(|(name, part)| Ok(((*name).into(), part.state()?))).collect()
    }

    /// Saves the parts, with any metadata such as the epoch.
    #[cfg(not(target_family = "wasm"))]
    pub fn save<'b>(&self, target: impl Into<Target<'b>>, metadata: Option<&Metadata>) -> Result<()> {
        pollster::block_on(self.save_async(target, metadata))
    }

    /// Restores the parts, or on any failure changes nothing, and gives the metadata.
    #[cfg(not(target_family = "wasm"))]
    pub fn load<'b>(&mut self, source: impl Into<Source<'b>>) -> Result<Metadata> {
        pollster::block_on(self.load_async(source))
    }

    /// [`Checkpoint::save`] without waiting for a GPU. It saves the parts as they are at this call.
    pub fn save_async<'b, T: Into<Target<'b>>>(
        &self,
        target: T,
        metadata: Option<&Metadata>,
    ) -> impl Future<Output = Result<()>> + use<'b, T> {
        write(self.states(), target.into(), metadata.cloned().unwrap_or_default())
    }

    /// [`Checkpoint::load`] without waiting for a GPU.
    pub async fn load_async<'b>(&mut self, source: impl Into<Source<'b>>) -> Result<Metadata> {
        let before = self.states()?;
        let Contents { states, generator, metadata } =
            read(before.clone(), source.into(), Load::default()).await?;
        for (index, state) in states.iter().enumerate() {
            let (name, part) = &mut self.0[index];
            if let Err(error) = part.load(state).map_err(|error| error.about(name).during(LOAD)) {
                self.0[..index]
                    .iter_mut()
                    .zip(&before)
                    .try_for_each(|((_, part), (_, state))| part.load(state))?;
                return Err(error);
            }
        }
        Generator::global().set_state(&generator).map(|()| metadata)
    }
}
