//! The short way for a tiny operation on the CPU: one loop, with nothing recorded.

use std::sync::Arc;

use super::fault::Faults;
use super::lane::{Buffer, CPU_PROFILE};
use super::value::{Known, Value};
use crate::cpu::{self, Direct};
use crate::kernel::Op;
use crate::layout::Layout;
use crate::{DType, Device};

/// On the CPU, results this small are computed at once: fusing would cost more than it saves.
pub(super) const SMALL: usize = 1024;

impl Value {
    /// The `len` row-major results of a primitive, if they are few and each operand is either contiguous or
    /// one repeated element.
    #[inline(always)]
    pub fn apply_directly<const N: usize>(
        op: Op,
        operands: [(&Self, &Layout); N],
        len: usize,
        dtype: DType,
    ) -> Option<Arc<Self>> {
        if operands[0].0.device.is_gpu() || !(1..=SMALL).contains(&len) || CPU_PROFILE.is_active() {
            return None;
        }
        let mut direct = [Direct::Constant(0, dtype); N];
        for (direct, (value, layout)) in direct.iter_mut().zip(operands) {
            *direct = value.direct(layout, len)?;
        }
        Some(Self::holding_on_cpu(cpu::apply_directly(op, &direct, len, dtype)?, len, dtype))
    }

    fn direct(&self, layout: &Layout, len: usize) -> Option<Direct<'_>> {
        match (self.known, self.buffer.get()) {
            (Known::Constant(bits), _) => Some(Direct::Constant(bits, self.dtype)),
            (_, Some(buffer)) if layout.adjacent() == Some(len) => {
                Some(Direct::Elements(buffer.cpu(), layout.offset, self.dtype))
            }
            (_, Some(buffer)) if layout.dims().all(|(size, stride)| size == 1 || stride == 0) => {
                Some(Direct::repeat(buffer.cpu(), layout.offset, self.dtype))
            }
            _ => None,
        }
    }

    fn holding_on_cpu(buffer: cpu::Buffer, len: usize, dtype: DType) -> Arc<Self> {
        Self::new(&Device::cpu(), dtype, len, Faults::default()).holding(Buffer::Cpu(buffer))
    }
}
