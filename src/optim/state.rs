//! State as named tensors, which any file can hold.

use rustc_hash::FxHashSet;

use crate::error::{Result, ensure, error, named};
use crate::{DType, Device, Tensor, Tensors};

pub(super) const LOAD: &str = "load_state_dict";

/// Numbers are kept on the CPU, where they can be read at once.
pub(super) fn numbers(values: &[f64], shape: &[usize]) -> Result<Tensor> {
    Tensor::from_slice(values, shape, &Device::cpu())
}

/// A state that is being loaded, all of whose entries must be used.
pub(super) struct Entries<'a> {
    state: &'a Tensors,
    used: FxHashSet<&'a String>,
}

impl<'a> Entries<'a> {
    pub fn new(state: &'a Tensors) -> Self {
        Self { state, used: FxHashSet::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.state.contains_key(name)
    }

    fn take(&mut self, name: &str) -> Result<Tensor> {
        let missing = || error!(Argument, LOAD, "the state lacks {name:?}, so it belongs to something else");
        let (name, tensor) = self.state.get_key_value(name).ok_or_else(missing)?;
        self.used.insert(name);
        Ok(Tensor::new(tensor.snapshot()))
    }

    /// The elements of an entry, of which there must be `len` if that is given.
    pub fn numbers(&mut self, name: &str, len: Option<usize>) -> Result<Vec<f64>> {
        let tensor = self.take(name)?;
        let (given, len) = (tensor.numel(), len.unwrap_or(tensor.numel()));
        ensure!(given == len, Shape, LOAD, "{name:?} should hold {len} numbers, not {given}");
        let bytes = named(LOAD, || tensor.to(DType::Float64)?.bytes_now(name))?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    pub fn number(&mut self, name: &str) -> Result<f64> {
        Ok(self.numbers(name, Some(1))?[0])
    }

    pub fn count(&mut self, name: &str) -> Result<u64> {
        let count = self.number(name)?;
        ensure!(
            count as u64 as f64 == count && count < 2f64.powi(53),
            Argument,
            LOAD,
            "{name:?} is {count}, which is not a count"
        );
        Ok(count as u64)
    }

    /// An entry with the shape of `param`, brought to its dtype, device and memory order.
    pub fn like(&mut self, name: &str, param: &Tensor) -> Result<Tensor> {
        let tensor = self.take(name)?;
        let (given, own) = (tensor.shape(), param.shape());
        ensure!(given == own, Shape, LOAD, "{name:?} has shape {given:?}, but its parameter has {own:?}");
        named(LOAD, || {
            let mut tensor = tensor.to(param.dtype())?;
            if tensor.device() != param.device() {
                tensor = Tensor::from_bytes(&tensor.bytes_now(name)?, own, param.dtype(), param.device())?;
            }
            let tensor = tensor.packed(LOAD, Some(&param.layout().order()))?;
            tensor.compute().map(|()| tensor)
        })
    }

    /// Refuses a state that has more in it.
    pub fn finish(self) -> Result<()> {
        match self.state.keys().find(|name| !self.used.contains(name)) {
            Some(name) => {
                Err(error!(Argument, LOAD, "the state has {name:?} too, so it belongs to something else"))
            }
            None => Ok(()),
        }
    }
}
