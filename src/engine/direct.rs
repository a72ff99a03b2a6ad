//! The short way for a tiny operation on the CPU: one loop, with nothing recorded.

use std::sync::Arc;

use super::fault::Faults;
use super::lane::{Buffer, CPU_PROFILE};
use super::value::{Known, Value, View};
use crate::cpu::{self, Direct};
use crate::kernel::Op;
use crate::layout::Layout;
use crate::{DType, Device};

/// On the CPU, results this small are computed at once where one loop can do it: fusing would cost more than it saves.
const SMALL: usize = 1024;

impl View {
    /// The result of a primitive, if it is small and each operand is either one repeated element or lies
    /// without gaps in the same order as the others.
    #[inline(always)]
    pub fn apply_directly<const N: usize>(
        op: Op,
        operands: [(&Value, &Layout); N],
        shape: &[usize],
        dtype: DType,
    ) -> Option<Self> {
        let len = shape.iter().product();
        if operands[0].0.device.is_gpu() || !(1..=SMALL).contains(&len) || CPU_PROFILE.is_active() {
            return None;
        }
        let (mut direct, mut order) = ([Direct::Constant(0, dtype); N], None);
        for (direct, (value, layout)) in direct.iter_mut().zip(operands) {
            *direct = value.direct(layout, len, &mut order)?;
        }
        let value = Value::holding_on_cpu(cpu::apply_directly(op, &direct, len, dtype)?, len, dtype);
        let layout = match order {
            Some(Some(shared)) => Layout { offset: 0, ..shared.broadcast_to(shape) },
            _ => Layout::contiguous(shape),
        };
        Some(Self { value, layout })
    }
}

impl Value {
    /// `order` becomes the layout of the first operand with elements of its own, unless that is row-major.
    fn direct<'a>(
        &self,
        layout: &'a Layout,
        len: usize,
        order: &mut Option<Option<&'a Layout>>,
    ) -> Option<Direct<'_>> {
        if let Known::Constant(bits) = self.known {
            return Some(Direct::Constant(bits, self.dtype));
        }
        let buffer = self.buffer.get()?.cpu();
        let fits = if layout.adjacent() == Some(len) {
            order.get_or_insert(None).is_none()
        } else if layout.dims().all(|(size, stride)| size == 1 || stride == 0) {
            return Some(Direct::repeat(buffer, layout.offset, self.dtype));
        } else {
            let shared = (*order.get_or_insert(Some(layout)))?;
            shared.dims().eq(layout.dims()) && layout.numel() == len && layout.is_dense()
        };
        fits.then_some(Direct::Elements(buffer, layout.offset, self.dtype))
    }

    fn holding_on_cpu(buffer: cpu::Buffer, len: usize, dtype: DType) -> Arc<Self> {
        Self::new(&Device::cpu(), dtype, len, Faults::default()).holding(Buffer::Cpu(buffer))
    }
}
