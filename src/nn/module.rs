//! What every module can do.

use std::pin::Pin;

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::{self, Unmatched};
use super::{Item, ItemMut, Member, Training};
use crate::error::{Result, TryVec, named};
use crate::tensor::tape::with_grad;
use crate::{DType, Device, Tensor, TensorId, Tensors};

/// A module that takes one tensor to another.
pub trait Layer: Module {
    /// Its result for `input`.
    fn forward(&self, input: &Tensor) -> Result<Tensor>;
}

/// A tree of named parameters and buffers. [`module!`](super::module!) implements it for a struct.
pub trait Module: Member {
    /// Each parameter with its dotted name. One that is shared comes once.
    fn named_parameters(&self) -> Vec<(String, Tensor)> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        self.visit("", &mut |name, item| match item {
            Item::Parameter(tensor) if seen.insert(tensor.id()) => found.push((name.into(), tensor.clone())),
            _ => {}
        });
        found
    }

    /// Each parameter, once.
    fn parameters(&self) -> Vec<Tensor> {
        self.named_parameters().into_iter().map(|(_, tensor)| tensor).collect()
    }

    /// Starts or stops tracking gradients for every parameter.
    fn requires_grad_(&self, requires_grad: bool) -> Result<()> {
        self.parameters().iter().try_for_each(|tensor| tensor.requires_grad_(requires_grad).map(drop))
    }

    /// Clears the gradients.
    fn zero_grad(&self) {
        self.parameters().iter().for_each(Tensor::clear_grad);
    }

    /// The parameters and buffers by name. They are untracked, and share the module's storage.
    fn state_dict(&self) -> Tensors {
        state::of(self).into_iter().map(|(name, tensor)| (name, tensor.detach())).collect()
    }

    /// Copies in a tensor for each parameter and buffer, converted to its dtype and device.
    ///
    /// # Errors
    /// If any is missing, unexpected or misshapen, the error lists them all, and nothing has changed.
    fn load_state_dict(&self, state: &Tensors) -> Result<()> {
        state::load(&state::of(self), state, true).map(drop)
    }

    /// Like `load_state_dict`, but it returns the missing and unexpected names, and loads the rest.
    fn load_state_dict_partly(&self, state: &Tensors) -> Result<Unmatched> {
        state::load(&state::of(self), state, false)
    }

    /// Puts it in training mode, or takes it out.
    fn train(&mut self, mode: bool) {
        self.visit_mut(&mut |item| {
            if let ItemMut::Training(training) = item {
                *training = Training(mode);
            }
        });
    }

    /// Takes it out of training mode.
    fn eval(&mut self) {
        self.train(false);
    }

    /// Replaces each float tensor with one of `dtype`. An optimiser must be made after this.
    fn to(&mut self, dtype: DType) -> Result<()> {
        let floats = state::of(self).into_iter().filter(|(_, tensor)| tensor.dtype().is_float());
        let converted = floats.map(|(_, tensor)| Ok((tensor.id(), state::converted(&tensor, dtype)?)));
        replace(self, &converted.collect::<Result<_>>()?);
        Ok(())
    }

    /// Replaces each tensor with one on `device`. An optimiser must be made after this.
    #[cfg(not(target_family = "wasm"))]
    fn to_device(&mut self, device: &Device) -> Result<()> {
        pollster::block_on(self.to_device_async(device))
    }

    /// [`Module::to_device`] without blocking.
    fn to_device_async<'a>(
        &'a mut self,
        device: &'a Device,
    ) -> Pin<Box<dyn Future<Output = Result<()>> + 'a>> {
        Box::pin(async move {
            let mut moved = FxHashMap::default();
            for (_, tensor) in state::of(self) {
                moved.insert(tensor.id(), with_grad(true, || tensor.to_device_async(device)).await?);
            }
            replace(self, &moved);
            Ok(())
        })
    }

    /// Rounds the weight of every [`Linear`](super::Linear) to integers of 8 or 4 `bits`. To load a model that was
    /// saved after this, call it before loading.
    fn quantize(&mut self, bits: usize) -> Result<()> {
        let mut layers = Vec::new();
        self.visit_mut(&mut |item| {
            if let ItemMut::Linear(layer) = item {
                layers.push(named("quantize", || layer.quantized(bits)));
            }
        });
        let mut layers = layers.into_iter().try_vec()?.into_iter();
        self.visit_mut(&mut |item| {
            if let ItemMut::Linear(layer) = item {
                *layer = layers.next().expect("it has the same layers as before");
            }
        });
        Ok(())
    }
}

fn replace(module: &mut (impl Member + ?Sized), replacements: &FxHashMap<TensorId, Tensor>) {
    module.visit_mut(&mut |item| {
        if let ItemMut::Tensor(tensor) = item
            && let Some(replacement) = replacements.get(&tensor.id())
        {
            state::retire(&std::mem::replace(tensor, replacement.clone()), replacement);
        }
    });
}
