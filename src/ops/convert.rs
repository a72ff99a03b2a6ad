//! Copies: to another dtype, memory order, device or existing tensor.

use super::{Operand, choices};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::Op;
use crate::layout::Order;
use crate::tensor::blocking;
use crate::{DType, Device, Tensor, no_grad};

choices! {
    /// How a copy is laid out in memory.
    #[derive(Default)]
    MemoryOrder {
        /// With its dimensions in the same order as the original's.
        #[default]
        Keep = "K",
        /// Row-major.
        C = "C",
        /// Column-major.
        F = "F",
    }
}

impl Tensor {
    /// The elements in another dtype, or this tensor if it has that one. Floats round towards zero on
    /// their way to integers.
    pub fn to(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        Self::new(self.snapshot().cast(dtype)?).record("to").through(self).finish()
    }

    /// The elements in the dtype of `other`.
    pub fn type_as(&self, other: &Self) -> Result<Self> {
        self.to(other.dtype())
    }

    /// The bits read as another dtype of the same size, untracked.
    pub(crate) fn bitcast(&self, dtype: DType) -> Result<Self> {
        Self::primitive(Op::Bitcast, [self], dtype)
    }

    /// A copy with no gaps and a storage of its own, with the dimensions in `order` or else row-major.
    pub(crate) fn packed(&self, op: &'static str, order: Option<&Order>) -> Result<Self> {
        Self::new(self.snapshot().packed(order)?).record(op).through(self).finish()
    }

    /// A copy with a storage of its own, which gradients flow through. PyTorch calls it `clone`.
    pub fn copy(&self) -> Result<Self> {
        self.copy_in(MemoryOrder::Keep)
    }

    /// A copy with a storage of its own, which gradients flow through.
    pub fn copy_in(&self, order: MemoryOrder) -> Result<Self> {
        let order = match order {
            MemoryOrder::Keep => Some(self.layout().order()),
            MemoryOrder::C => None,
            MemoryOrder::F => Some((0..self.ndim()).rev().collect()),
        };
        self.packed("clone", order.as_ref())
    }

    /// This tensor if it is row-major, and otherwise a row-major copy.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.packed("contiguous", None) }
    }

    /// Overwrites the elements with `source`, broadcast and converted. The two may overlap.
    pub fn copy_<'a>(&self, source: impl Into<Operand<'a>>) -> Result<Self> {
        self.overwrite("copy_", source.into())
    }

    /// Sets every element to `value`.
    pub fn fill_<'a>(&self, value: impl Into<Operand<'a>>) -> Result<Self> {
        let value = value.into();
        value.tensor().map_or(Ok(()), |value| value.check_rank("fill_", "the value", 0))?;
        self.overwrite("fill_", value)
    }

    /// Sets every element to zero.
    pub fn zero_(&self) -> Result<Self> {
        self.overwrite("zero_", 0.into())
    }

    pub(crate) fn overwrite(&self, op: &'static str, source: Operand) -> Result<Self> {
        let source = named(op, || source.for_storing_in(op, self)?.broadcast_to(self.shape()))?;
        let written = Self::new(source.snapshot())
            .record(op)
            .through(&source)
            .wrt(self, [], |g, []| g.zeros_like(()))
            .finish()?;
        drop(source);
        self.assign(op, written)
    }

    /// The elements on another device. A leaf that requires gradients gives a new one; gradients do not
    /// cross between devices, so any other tracked tensor is refused.
    pub fn to_device_async(&self, device: &Device) -> impl Future<Output = Result<Self>> + use<> {
        const OP: &str = "to_device";
        let (shape, dtype, device) = (self.shape().to_vec(), self.dtype(), device.clone());
        let tracked = self.is_tracked();
        let allowed = || {
            ensure!(
                !tracked || self.is_leaf(),
                Gradient,
                OP,
                "gradients do not cross between devices; detach() the tensor first"
            );
            device.check_room(OP, self.numel(), dtype)
        };
        let moved =
            (device != *self.device()).then(|| (allowed(), device.clone())).ok_or_else(|| self.clone());
        let moved = moved.map(|(allowed, device)| {
            self.read(allowed, move |bytes| {
                named(OP, || Self::from_bytes(bytes, shape, dtype, &device))?.requires_grad_(tracked)
            })
        });
        async move {
            match moved {
                Ok(moved) => moved.await,
                Err(unmoved) => Ok(unmoved),
            }
        }
    }

    /// Overwrites the elements with those of a tensor on any device. Nothing is recorded for gradients.
    pub fn copy_from_async(&self, source: &Self) -> impl Future<Output = Result<Self>> + use<> {
        const OP: &str = "copy_from";
        let source = named(OP, || {
            no_grad(|| source.broadcast_to(self.shape()))?;
            Ok(source.snapshot())
        });
        let (target, moved) =
            (self.clone(), source.map(|view: View| Self::new(view).to_device_async(self.device())));
        async move {
            let moved = moved?.await?;
            no_grad(|| target.overwrite(OP, moved.into()))
        }
    }

    /// The bytes of a piece of saved state, for a call that cannot be awaited.
    pub(crate) fn bytes_now(&self, name: &str) -> Result<impl std::ops::Deref<Target = [u8]> + use<>> {
        #[cfg(not(target_family = "wasm"))]
        if self.device().is_gpu() {
            return pollster::block_on(self.snapshot().read());
        }
        let on_cpu = !self.device().is_gpu();
        ensure!(on_cpu, Device, "read", "{name:?} is on the GPU, but is needed at once; load it to the CPU");
        self.snapshot().read_on_cpu()
    }

    blocking! {
        /// The elements on another device. A leaf that requires gradients gives a new one; gradients do not
        /// cross between devices, so any other tracked tensor is refused.
        to_device = to_device_async(device: &Device) -> Self;
        /// Overwrites the elements with those of a tensor on any device. Nothing is recorded for gradients.
        copy_from = copy_from_async(source: &Self) -> Self;
    }
}
