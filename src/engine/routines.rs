//! The routines that run at once, each taking pending elementwise work as its input.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::fault::Faults;
use super::value::{Value, View};
use crate::kernel::{Axis, Fold, Routine};
use crate::layout::{Layout, Order, Shape};
use crate::{DType, Device, Result};

/// The least adjacent elements that repay being folded by themselves.
const LONG_RUN: usize = 32;

impl View {
    /// A new value from a routine over these elements and, perhaps, one operand.
    fn produce(
        &self,
        routine: Routine,
        operand: Option<&Arc<Value>>,
        dtype: DType,
        layout: Layout,
    ) -> Result<Self> {
        let (device, len) = (self.device(), layout.numel());
        let operands = operand.map(Value::force).transpose()?;
        let mut buffer = device.allocate(len, dtype)?;
        if len > 0 {
            self.feed(routine, operands.as_slice(), std::slice::from_mut(&mut buffer))?;
        }
        let faults =
            operand.into_iter().fold(self.value.faults.clone(), |faults, operand| faults.union(operand));
        Ok(Self { value: Value::new(device, dtype, len, faults).holding(buffer), layout })
    }

    /// New row-major values of these dtypes and shapes, from a routine over these elements, which are not
    /// empty, and any number of operands.
    pub fn produce_all(
        &self,
        routine: Routine,
        operands: &[&Arc<Value>],
        results: &[(DType, &[usize])],
    ) -> Result<SmallVec<Self, 2>> {
        let device = self.device();
        let buffers = operands.iter().map(|value| value.force()).collect::<Result<SmallVec<_, 4>>>()?;
        let outputs = results.iter().map(|(dtype, shape)| device.allocate(shape.iter().product(), *dtype));
        let mut outputs = outputs.collect::<Result<SmallVec<_, 2>>>()?;
        self.feed(routine, &buffers, &mut outputs)?;
        let faults = operands.iter().fold(self.value.faults.clone(), |faults, operand| faults.union(operand));
        let finished = results.iter().zip(outputs).map(|(&(dtype, shape), buffer)| {
            let layout = Layout::contiguous(shape);
            Self { value: Value::new(device, dtype, layout.numel(), faults.clone()).holding(buffer), layout }
        });
        Ok(finished.collect())
    }

    /// Folds the dimensions that are marked, leaving them with size one. The result is row-major, and has
    /// the fold's accumulator dtype.
    pub fn reduce(&self, fold: Fold, reduced: &[bool]) -> Result<Self> {
        self.reduce_in(fold.accumulator(self.dtype()), fold, reduced)
    }

    /// Like `reduce`, in a dtype that is the fold's accumulator or, for a sum, int32.
    pub fn reduce_in(&self, dtype: DType, fold: Fold, reduced: &[bool]) -> Result<Self> {
        let shape: Shape = self
            .layout
            .shape
            .iter()
            .zip(reduced)
            .map(|(&size, &reduced)| if reduced { 1 } else { size })
            .collect();
        if self.layout.numel() == 0 {
            return Self::constant(self.device(), dtype, &shape, fold.identity(dtype))
                .sharing_faults_of(self);
        }
        if shape == self.layout.shape {
            return self.cast(dtype)?.packed(None);
        }
        if shape.iter().all(|&size| size == 1) {
            let in_order = self.layout.rank() == 1 || self.layout.adjacent().is_some();
            let whole = if in_order && dtype == self.dtype() {
                self
            } else {
                &self.with_layout(self.layout.permute(&self.layout.order())).cast(dtype)?
            };
            let axis = Axis { outer: 1, len: self.layout.numel(), inner: 1 };
            return whole.produce(Routine::Reduce(fold, axis), None, dtype, Layout::contiguous(&shape));
        }
        // Memory is walked in order, but for the kept dimensions that lie between reduced ones.
        let order = self.layout.order();
        let last = order.iter().rposition(|&dim| reduced[dim] && self.layout.shape[dim] > 1).unwrap_or(0);
        // The CPU would have to copy runs that kept dimensions part, so it folds each where it lies, and then the rest.
        let is_kept = |&dim: &usize| !reduced[dim] && self.layout.shape[dim] > 1;
        let (earlier, run) = order.split_at(order.iter().rposition(is_kept).map_or(0, |kept| kept + 1));
        if !self.device().is_gpu()
            && run.iter().map(|&dim| self.layout.shape[dim]).product::<usize>() >= LONG_RUN
            && earlier.iter().any(|&dim| reduced[dim] && self.layout.shape[dim] > 1)
        {
            let first: SmallVec<bool, 8> = (0..reduced.len()).map(|dim| run.contains(&dim)).collect();
            return self.reduce_in(dtype, fold, &first)?.reduce_in(dtype, fold, reduced);
        }
        let (folded, outer): (Order, Order) = order[..=last].iter().copied().partition(|&dim| reduced[dim]);
        let size = |dims: &[usize]| dims.iter().map(|&dim| self.layout.shape[dim]).product::<usize>();
        let after = &order[last + 1..];
        // The columns of tiny matrices are too short for the CPU's vectors, so it gathers each as a row.
        let is_tiny = !self.device().is_gpu() && size(&folded) * size(after) < LONG_RUN;
        let (before, after) = after.split_at(if is_tiny { after.len() } else { 0 });
        let axis = Axis { outer: size(&outer) * size(before), len: size(&folded), inner: size(after) };
        let order: Order = [&outer, before, &folded, after].into_iter().flatten().copied().collect();
        let arranged = self.with_layout(self.layout.permute(&order)).cast(dtype)?;
        arranged
            .produce(Routine::Reduce(fold, axis), None, dtype, Layout::ordered(&shape, &order))?
            .packed(None)
    }

    /// The running fold along `dim`, row-major and in the fold's accumulator dtype.
    pub fn scan(&self, fold: Fold, dim: usize) -> Result<Self> {
        let (shape, dtype) = (&self.layout.shape, fold.accumulator(self.dtype()));
        let axis = Axis {
            outer: shape[..dim].iter().product(),
            len: shape[dim],
            inner: shape[dim + 1..].iter().product(),
        };
        self.cast(dtype)?.produce(Routine::Scan(fold, axis), None, dtype, Layout::contiguous(shape))
    }

    /// The softmax of float32 or float64 along the last dimension, or its logarithm.
    pub fn softmax(&self, log: bool) -> Result<Self> {
        let routine = Routine::Softmax { len: self.layout.shape.last().copied().unwrap_or(1), log };
        self.produce(routine, None, self.dtype(), Layout::contiguous(&self.layout.shape))
    }

    /// The int32 positions of the integer keys of 32 or 64 bits that a stable sort of the last dimension leaves in `window`.
    pub fn sort(&self, window: Range<usize>) -> Result<Self> {
        let mut shape = self.layout.shape.clone();
        let len = std::mem::replace(&mut shape[self.layout.rank() - 1], window.len());
        self.produce(Routine::Sort { len, window }, None, DType::Int32, Layout::contiguous(&shape))
    }

    /// Where each of these keys would go in the last dimension of `sorted`, which is a vector or has the same rows.
    pub fn search(&self, sorted: &Self, right: bool) -> Result<Self> {
        let (len, layout) =
            (sorted.layout.shape[sorted.layout.rank() - 1], Layout::contiguous(&self.layout.shape));
        let per_row =
            if sorted.layout.rank() == 1 { layout.numel() } else { layout.shape[layout.rank() - 1] };
        self.produce(
            Routine::Search { len, per_row, right },
            Some(&sorted.packed(None)?.value),
            DType::Int64,
            layout,
        )
    }

    /// The int64 coordinates of the first `count` true elements, a row each, and zeros if there are fewer.
    pub fn compact(&self, count: usize) -> Result<Self> {
        let layout = Layout::contiguous(&[count, self.layout.rank()]);
        if self.layout.numel() == 0 {
            return Ok(Self::constant(self.device(), DType::Int64, &layout.shape, 0.into()));
        }
        self.cast(DType::Int32)?.produce(
            Routine::Compact { shape: self.layout.shape.clone(), count },
            None,
            DType::Int64,
            layout,
        )
    }

    /// For each bool of a vector, the int32 count of true ones up to and including it.
    pub fn running_count(&self) -> Result<Self> {
        let routine = Routine::Scan(Fold::Sum, Axis { outer: 1, len: self.layout.numel(), inner: 1 });
        self.cast(DType::Int32)?.produce(routine, None, DType::Int32, Layout::contiguous(&self.layout.shape))
    }

    /// The `run` elements of `source` from each of these int32 addresses, along a new last dimension.
    pub fn take(&self, source: &Arc<Value>, run: usize) -> Result<Self> {
        let shape: Shape = self.layout.shape.iter().copied().chain([run]).collect();
        let routine = Routine::Take { run, last: source.len.saturating_sub(run), dtype: source.dtype };
        self.produce(routine, Some(source), source.dtype, Layout::contiguous(&shape))
    }

    /// A row-major value of `shape`, from parts that between them cover it, each with its place.
    pub fn assemble(
        device: &Device,
        dtype: DType,
        shape: &[usize],
        parts: &[(Self, Layout)],
    ) -> Result<Self> {
        let layout = Layout::contiguous(shape);
        let mut buffer = device.allocate(layout.numel(), dtype)?;
        for (part, place) in parts.iter().filter(|(_, place)| place.numel() > 0) {
            part.store(place, &mut buffer)?;
        }
        let faults = parts.iter().fold(Faults::default(), |faults, (part, _)| faults.union(&part.value));
        Ok(Self { value: Value::new(device, dtype, layout.numel(), faults).holding(buffer), layout })
    }
}
