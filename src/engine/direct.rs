//! The short way for a tiny or plain operation on the CPU: one loop, product or copy, with nothing recorded.

use std::sync::Arc;

use super::fault::Faults;
use super::lane::Buffer;
use super::pending::leading_order;
use super::profile::CPU_PROFILE;
use super::value::{Known, Value, View};
use crate::cpu::{self, Direct};
use crate::kernel::{Matmul, Op, Product};
use crate::layout::{Layout, Order};
use crate::{DType, Device, Result};

/// On the CPU, results this small are computed at once where one loop can do it: fusing would cost more than it saves.
const SMALL: usize = 1024;
/// So are products of this many multiply-adds.
const SMALL_PRODUCT: usize = 1 << 20;
/// The fewest adjacent bytes that repay a copy of their own, unless there are only a few rows.
const SHORTEST_RUN: usize = 128;
const FEW_ROWS: usize = 32;

/// A profile is to list every kernel, so it turns the short way off.
#[inline]
fn is_open(device: &Device) -> bool {
    !device.is_gpu() && !CPU_PROFILE.is_active()
}

#[inline]
fn is_small(device: &Device, len: usize) -> bool {
    (1..=SMALL).contains(&len) && is_open(device)
}

impl View {
    /// The result of a primitive, if it is small and no operand is pending.
    #[inline(always)]
    pub fn apply_directly<const N: usize>(
        op: Op,
        operands: [(&Value, &Layout); N],
        shape: &[usize],
        dtype: DType,
    ) -> Option<Self> {
        let len = shape.iter().product();
        if !is_small(&operands[0].0.device, len) {
            return None;
        }
        let mut direct = [(Direct::Constant(0), dtype); N];
        for (direct, (value, layout)) in direct.iter_mut().zip(operands) {
            *direct = match value
                .repeated(layout)
                .or_else(|| value.elements(layout).filter(|_| layout.adjacent() == Some(len)))
            {
                Some(operand) => (operand, value.dtype),
                None => return Self::apply_rearranged(op, &operands, shape, dtype),
            };
        }
        // Made first, its stores have settled by the time that it is moved.
        let layout = Layout::contiguous(shape);
        Some(Self::on_cpu(cpu::apply_directly(op, &direct, len, dtype)?, dtype, layout))
    }

    /// Works in the memory order of the leading operand, with copies of those that lie otherwise.
    #[inline(never)]
    fn apply_rearranged(
        op: Op,
        operands: &[(&Value, &Layout)],
        shape: &[usize],
        dtype: DType,
    ) -> Option<Self> {
        let order = leading_order(operands.iter().copied(), shape);
        let layout = Layout::packed(shape, order.as_ref());
        let mut copies = [const { None }; 3];
        let mut direct = [(Direct::Constant(0), dtype); 3];
        for ((direct, copy), &(value, own)) in direct.iter_mut().zip(&mut copies).zip(operands) {
            let in_place = || value.elements(own).filter(|_| own.dims().eq(layout.dims()));
            let operand = match value.repeated(own).or_else(in_place) {
                Some(operand) => operand,
                None => {
                    let source = if let Known::Positions = value.known {
                        None
                    } else {
                        Some(value.buffer.get()?.cpu())
                    };
                    let spread = own.broadcast_to(shape).walked_in(order.as_ref());
                    Direct::Elements(copy.insert(cpu::arrange(source, &spread, value.dtype)?), 0)
                }
            };
            *direct = (operand, value.dtype);
        }
        Some(Self::on_cpu(
            cpu::apply_directly(op, &direct[..operands.len()], layout.numel(), dtype)?,
            dtype,
            layout,
        ))
    }

    /// A product that is not empty, at once if it is small.
    pub(super) fn multiply(matmul: Matmul, [a, b]: [&Arc<Value>; 2], shape: &[usize]) -> Result<Self> {
        let (len, depth) = (shape.iter().product::<usize>(), matmul.a.shape[matmul.a.rank() - 1]);
        if len.saturating_mul(depth) > SMALL_PRODUCT || !is_open(&a.device) {
            return Self::multiplied(Product::Matmul(matmul), &[a, b], shape);
        }
        let buffer = cpu::multiply_directly(&matmul, [a.force()?.cpu(), b.force()?.cpu()], len)?;
        Ok(Self::on_cpu(buffer, matmul.dtype, Layout::contiguous(shape)))
    }

    /// Joins parts of one dtype along `dim` into `shape`, if each is stored in order and has long rows, or few.
    pub fn join_directly(parts: &[(Self, Layout)], dim: usize, shape: &[usize]) -> Option<Result<Self>> {
        let (first, rows) = (&parts[0].0, shape[..dim].iter().product::<usize>());
        if !is_open(first.device()) || shape.contains(&0) {
            return None;
        }
        let (size, mut pieces) = (first.dtype().size(), Vec::with_capacity(parts.len()));
        for (Self { value, layout }, _) in parts.iter().filter(|(part, _)| part.layout.numel() > 0) {
            let len = layout.adjacent()?;
            let piece = &value.buffer.get()?.cpu().elements()[layout.offset * size..][..len * size];
            if rows > FEW_ROWS && piece.len() / rows < SHORTEST_RUN {
                return None;
            }
            pieces.push(piece);
        }
        let joined = cpu::join(&pieces, rows, size);
        Some(joined.map(|buffer| Self::on_cpu(buffer, first.dtype(), Layout::contiguous(shape))))
    }

    /// A copy in `order`, or else row-major, if it is small and not pending.
    pub(super) fn copy_directly(&self, order: Option<&Order>) -> Option<Self> {
        let source = self.value.buffer.get().filter(|_| is_small(self.device(), self.layout.numel()))?.cpu();
        let copy = cpu::arrange(Some(source), &self.layout.clone().walked_in(order), self.dtype())?;
        Some(Self::on_cpu(copy, self.dtype(), Layout::packed(&self.layout.shape, order)))
    }

    #[cfg_attr(not(tenrec_compact), inline(always))]
    fn on_cpu(buffer: cpu::Buffer, dtype: DType, layout: Layout) -> Self {
        Self {
            value: Value::new(&Device::cpu(), dtype, layout.numel(), Faults::default())
                .holding(Buffer::Cpu(buffer)),
            layout,
        }
    }
}

impl Value {
    /// The one element that `layout` reaches, if there is only one.
    #[inline]
    fn repeated(&self, layout: &Layout) -> Option<Direct<'static>> {
        match self.known {
            Known::Constant(bits) => Some(Direct::Constant(bits)),
            _ if layout.dims().any(|(size, stride)| size != 1 && stride != 0) => None,
            _ if self.dtype == DType::Complex128 => None,
            _ => Some(Direct::repeat(self.buffer.get()?.cpu(), layout.offset, self.dtype)),
        }
    }

    #[inline]
    fn elements(&self, layout: &Layout) -> Option<Direct<'_>> {
        Some(Direct::Elements(self.buffer.get()?.cpu(), layout.offset))
    }
}
