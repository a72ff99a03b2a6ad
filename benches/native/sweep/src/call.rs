//! Gives one type to operations that return one tensor, a pair or a list.

use std::hint::black_box;

use tenrec::{Result, Tensor};

/// What an operation returns.
pub trait Outputs {
    fn tensors(&self) -> impl IntoIterator<Item = &Tensor>;
}

impl Outputs for Tensor {
    fn tensors(&self) -> impl IntoIterator<Item = &Tensor> {
        [self]
    }
}

impl Outputs for (Tensor, Tensor) {
    fn tensors(&self) -> impl IntoIterator<Item = &Tensor> {
        [&self.0, &self.1]
    }
}

impl Outputs for Vec<Tensor> {
    fn tensors(&self) -> impl IntoIterator<Item = &Tensor> {
        self
    }
}

pub trait Call {
    /// Computes the results and drops them, allocating nothing of its own.
    fn force(&self, inputs: &[Tensor]) -> Result<()>;

    fn results(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>>;
}

impl<T: Outputs, F: Fn(&[Tensor]) -> Result<T>> Call for F {
    fn force(&self, inputs: &[Tensor]) -> Result<()> {
        black_box(self(inputs)?).tensors().into_iter().try_for_each(Tensor::ready)
    }

    fn results(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        Ok(self(inputs)?.tensors().into_iter().cloned().collect())
    }
}

pub fn call<T: Outputs>(operation: impl Fn(&[Tensor]) -> Result<T> + 'static) -> Box<dyn Call> {
    Box::new(operation)
}
