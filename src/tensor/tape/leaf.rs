//! Leaves: the tensors that the tape starts from, and the gradients that they gather.

use std::sync::Arc;

use super::Node;
use crate::Tensor;
use crate::error::{Result, ensure};

impl Tensor {
    /// Whether no recorded operation made it.
    pub fn is_leaf(&self) -> bool {
        self.node().is_none_or(|node| node.leaf.is_some())
    }

    /// Starts or stops tracking gradients for a leaf, and returns it.
    pub fn requires_grad_(&self, requires_grad: bool) -> Result<Self> {
        const OP: &str = "requires_grad_";
        if requires_grad != self.requires_grad() {
            ensure!(self.is_leaf(), Gradient, OP, "only a leaf can stop being tracked; use detach() instead");
            ensure!(
                self.dtype().is_inexact(),
                DType,
                OP,
                "only floats and complex numbers have gradients, and this is {}",
                self.dtype()
            );
            let mut tape = self.0.tape.lock();
            let mut node = Node::new("leaf", self, Vec::new());
            node.leaf = Some((Arc::downgrade(tape.grad.get_or_insert_default()), self.layout().clone()));
            tape.node = requires_grad.then(|| Arc::new(node));
            tape.version += 1;
        }
        Ok(self.clone())
    }

    /// The gradient that `backward` has accumulated for this leaf.
    pub fn grad(&self) -> Option<Self> {
        let slot = self.0.tape.lock().grad.clone()?;
        slot.lock().clone()
    }

    /// Forgets the accumulated gradient.
    pub fn clear_grad(&self) {
        let slot = self.0.tape.lock().grad.clone();
        slot.inspect(|slot| *slot.lock() = None);
    }

    /// Replaces the accumulated gradient.
    pub fn set_grad(&self, gradient: &Self) -> Result<()> {
        self.check_alike("grad", gradient)?;
        let (own, given) = (self.shape(), gradient.shape());
        ensure!(own == given, Shape, "grad", "a gradient of shape {given:?} does not fit shape {own:?}");
        ensure!(gradient.root().id() != self.id(), Gradient, "grad", "a tensor cannot be its own gradient");
        let slot = self.0.tape.lock().grad.get_or_insert_default().clone();
        *slot.lock() = Some(gradient.clone());
        Ok(())
    }

    /// Notes that a module has replaced this parameter, so that an optimiser that still holds it must fail.
    pub(crate) fn retire(&self) {
        self.0.tape.lock().retired = true;
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.0.tape.lock().retired
    }
}
