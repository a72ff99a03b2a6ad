//! Records elementwise work and matrix products for later, within bounds on their size and on what they pin.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::fault::Faults;
use super::value::{Known, Value, View};
use crate::kernel::{Matmul, Op, Product};
use crate::layout::{Layout, Order};
use crate::{DType, Result};

/// The most steps in a pending expression. It also bounds the recursion that walks and drops one.
const MAX_STEPS: usize = 64;
/// The most buffers that one pins. With its output, that is WebGPU's default limit for a shader.
const MAX_LEAVES: usize = 7;
/// The most pending values that may each pin far more than their own size.
const MAX_PINNING: usize = 8;
/// How far down one operand another is looked for. Formulas mostly use a value again within a few steps.
const REUSE_DEPTH: usize = 6;

pub(super) enum Recipe {
    Apply(Apply),
    Product(Product, SmallVec<Arc<Value>, 3>),
}

pub(super) struct Apply {
    pub op: Op,
    /// All have the same shape, in whose row-major order the result is stored.
    pub operands: SmallVec<View, 2>,
    /// Upper bounds, which may count shared parts more than once.
    pub steps: usize,
    leaves: usize,
    /// The one matrix product that it depends on, which it can be the epilogue of.
    product: Weak<Value>,
}

impl Apply {
    pub fn awaits_product(&self) -> bool {
        self.product.upgrade().is_some_and(|product| product.buffer.get().is_none())
    }
}

impl Value {
    /// Upper bounds on the steps that it adds to an expression, and on the buffers.
    pub(super) fn size(&self) -> (usize, usize) {
        match (self.recipe().as_deref(), self.known) {
            (Some(Recipe::Apply(apply)), _) => (apply.steps, apply.leaves),
            (Some(Recipe::Product(_, operands)), _) => (1, operands.len()),
            (None, Known::Constant(_) | Known::Positions) if self.buffer.get().is_none() => (0, 0),
            (None, _) => (0, 1),
        }
    }

    /// Whether it is seen to be `part`, or to be pending on it within `depth` steps of first operands.
    fn includes(self: &Arc<Self>, part: &Arc<Self>, depth: usize) -> bool {
        Arc::ptr_eq(self, part)
            || (depth > 0
                && matches!(self.recipe().as_deref(), Some(Recipe::Apply(Apply { operands, .. }))
                    if operands[1..].iter().any(|view| Arc::ptr_eq(&view.value, part))
                        || operands[0].value.includes(part, depth - 1)))
    }

    fn awaited_product(self: &Arc<Self>) -> Option<Weak<Self>> {
        match &*self.recipe()? {
            Recipe::Product(..) => Some(Arc::downgrade(self)),
            Recipe::Apply(apply) => apply.awaits_product().then(|| apply.product.clone()),
        }
    }

    /// Makes it pending on `recipe`, which reads `inputs`.
    fn defer<'a>(self, recipe: Recipe, inputs: impl Iterator<Item = &'a Arc<Value>>) -> Arc<Self> {
        let mut pins = matches!(recipe, Recipe::Product(..));
        let value = Arc::new(Self { recipe: Some(Arc::new(recipe)).into(), ..self });
        for input in inputs.filter(|input| input.len > value.len) {
            let mut readers = input.readers.lock();
            if readers.len() == readers.capacity() {
                readers.retain(|reader| reader.upgrade().is_some_and(|reader| reader.buffer.get().is_none()));
                // With only a few gone, the next sweep must not come after only a few more.
                let left = readers.len();
                readers.reserve(left);
            }
            readers.push(Arc::downgrade(&value));
            pins |= input.len / 8 > value.len && input.size().1 > 0;
        }
        if pins {
            limit_pinning(&value);
        }
        value
    }
}

/// Computes the oldest of the values that pin much, so that a list of small results frees its large inputs.
fn limit_pinning(value: &Arc<Value>) {
    thread_local!(static PINNING: RefCell<VecDeque<Weak<Value>>> = const { RefCell::new(VecDeque::new()) });
    let oldest = PINNING.with_borrow_mut(|pinning| {
        pinning.push_back(Arc::downgrade(value));
        if pinning.len() > MAX_PINNING { pinning.pop_front() } else { None }
    });
    // If this fails, the value stays pending, and whoever needs it gets the error.
    drop(oldest.and_then(|oldest| oldest.upgrade()).map(|oldest| oldest.force().map(drop)));
}

/// The exact steps and buffers below `operands`.
fn census(operands: &[View], seen: &mut Vec<*const Value>) -> (usize, usize) {
    let mut total = (0, 0);
    for View { value, .. } in operands {
        // What is met again was mostly met a moment ago, and a constant counts for nothing.
        if !matches!(value.known, Known::Constant(_) if value.buffer.get().is_none())
            && !seen.iter().rev().any(|&other| other == Arc::as_ptr(value))
        {
            seen.push(Arc::as_ptr(value));
            let (steps, leaves) = match value.recipe().as_deref() {
                Some(Recipe::Apply(apply)) => {
                    let (steps, leaves) = census(&apply.operands, seen);
                    (steps + 1, leaves)
                }
                _ => value.size(),
            };
            total = (total.0 + steps, total.1 + leaves);
        }
    }
    total
}

impl Apply {
    fn new(op: Op, operands: SmallVec<View, 2>) -> Result<Self> {
        let mut product = None::<Weak<Value>>;
        for View { value, layout } in &operands {
            match value.awaited_product() {
                Some(own)
                    if layout.is_identity(value.len)
                        && product.as_ref().is_none_or(|other| other.ptr_eq(&own)) =>
                {
                    product = Some(own);
                }
                Some(_) => drop(value.force()?),
                None => {}
            }
        }
        let fits = |&(steps, leaves): &(usize, usize)| steps < MAX_STEPS && leaves <= MAX_LEAVES;
        let mut size = operands[0].value.size();
        for View { value, .. } in &operands[1..] {
            let own = value.size();
            if own != (0, 0) && !operands[0].value.includes(value, REUSE_DEPTH) {
                size = (size.0 + own.0, size.1 + own.1);
            }
        }
        while !fits(&size) {
            size = census(&operands, &mut Vec::new());
            if !fits(&size) {
                operands
                    .iter()
                    .max_by_key(|view| view.value.size())
                    .expect("there are operands")
                    .value
                    .force()?;
            }
        }
        Ok(Self { op, operands, steps: size.0 + 1, leaves: size.1, product: product.unwrap_or_default() })
    }
}

/// As in PyTorch, an elementwise result follows the memory order of the first operand that is not
/// broadcast. This gives that order, unless it is row-major.
pub(super) fn leading_order<'a>(
    mut operands: impl Iterator<Item = (&'a Value, &'a Layout)>,
    shape: &[usize],
) -> Option<Order> {
    let leads = |(value, layout): &(&Value, &Layout)| {
        !matches!(value.known, Known::Positions) && layout.shape.iter().eq(shape) && !layout.is_broadcast()
    };
    operands.find(leads).filter(|(_, layout)| !layout.is_contiguous()).map(|(_, layout)| layout.order())
}

impl View {
    /// Applies a primitive to operands that broadcast to `shape`.
    pub fn apply(op: Op, operands: &[Self], shape: &[usize], dtype: DType) -> Result<Self> {
        let order = leading_order(operands.iter().map(|view| (&*view.value, &view.layout)), shape);
        Self::apply_in_order(op, operands, shape, dtype, order.as_ref(), Faults::default())
    }

    /// Like `apply`, with the result in the memory `order` given, or else row-major.
    pub(super) fn apply_in_order(
        op: Op,
        operands: &[Self],
        shape: &[usize],
        dtype: DType,
        order: Option<&Order>,
        faults: Faults,
    ) -> Result<Self> {
        let device = operands[0].device();
        let layout = Layout::packed(shape, order);
        let faults = operands.iter().fold(faults, |faults, view| faults.union(&view.value));
        let value = Value::new(device, dtype, layout.numel(), faults);
        if value.len == 0 {
            return Ok(Self { value: value.holding(device.allocate(0, dtype)?), layout });
        }
        let arranged =
            operands.iter().map(|view| view.with_layout(view.layout.broadcast_to(shape).walked_in(order)));
        let recipe = Recipe::Apply(Apply::new(op, arranged.collect())?);
        let value = value.defer(recipe, operands.iter().map(|view| &view.value));
        Ok(Self { value, layout })
    }

    /// Like `apply`, but at once if the result is small.
    pub fn combine<const N: usize>(
        op: Op,
        operands: [&Self; N],
        shape: &[usize],
        dtype: DType,
    ) -> Result<Self> {
        let direct =
            Self::apply_directly(op, operands.map(|view| (&*view.value, &view.layout)), shape, dtype);
        direct.map_or_else(|| Self::apply(op, &operands.map(Self::clone), shape, dtype), Ok)
    }

    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() {
            Ok(self.clone())
        } else {
            Self::combine(Op::Cast, [self], &self.layout.shape, dtype)
        }
    }

    /// The same elements as a whole value without gaps, with the dimensions in `order` or else row-major.
    pub fn packed(&self, order: Option<&Order>) -> Result<Self> {
        match self.layout.clone().walked_in(order).is_identity(self.value.len) {
            true => Ok(self.with_layout(Layout::packed(&self.layout.shape, order))),
            false => self.copy(order),
        }
    }

    /// The same elements as a new value, with the dimensions in `order` or else row-major.
    pub(super) fn copy(&self, order: Option<&Order>) -> Result<Self> {
        if let Some(copy) = self.copy_directly(order) {
            return Ok(copy);
        }
        Self::apply_in_order(
            Op::Cast,
            std::slice::from_ref(self),
            &self.layout.shape,
            self.dtype(),
            order,
            Faults::default(),
        )
    }

    /// The elements as a whole row-major value that is about to be written. A constant is made anew, because
    /// filling a buffer that something else holds would only lead to a copy of it.
    pub fn own_copy(&self) -> Result<Self> {
        if matches!(self.value.known, Known::Constant(_)) { self.copy(None) } else { self.packed(None) }
    }

    /// The same elements in another shape, copied only if strides cannot express it.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        match self.layout.reshape(shape) {
            Some(layout) => Ok(self.with_layout(layout)),
            None => Ok(self.packed(None)?.with_layout(Layout::contiguous(shape))),
        }
    }

    /// The product of float32 or float64 matrices with the same batch dimensions, none of them empty.
    pub fn product(self, other: Self) -> Result<Self> {
        let rank = self.layout.rank();
        let mut shape = self.layout.shape.clone();
        shape[rank - 1] = other.layout.shape[rank - 1];
        let (batches, dtype) = (shape[..rank - 2].iter().product(), self.dtype());
        // Kernels take up to three batch dimensions.
        let arranged = |view: Self| match rank {
            ..=5 if !view.device().is_gpu() => Ok(view),
            ..=5 => Ok(view.unwidened().unwrap_or(view)),
            _ => view.reshaped(&[batches, view.layout.shape[rank - 2], view.layout.shape[rank - 1]]),
        };
        let (a, b) = (arranged(self)?, arranged(other)?);
        let matmul = Matmul { dtype, stored: [a.dtype(), b.dtype()], a: a.layout, b: b.layout };
        Self::multiply(matmul, [&a.value, &b.value], &shape)
    }

    /// The halves that these float32 elements are still to be made from, which a GPU multiplies as they are.
    fn unwidened(&self) -> Option<Self> {
        let Recipe::Apply(Apply { op: Op::Cast, operands, .. }) = &*self.value.recipe()? else { return None };
        let halves = &operands[0];
        let suits = halves.dtype().is_half() && self.dtype() == DType::Float32;
        Some(halves.with_layout(halves.layout.compose(&self.layout).filter(|_| suits)?))
    }

    /// A product that is not empty. It waits, so that the elementwise work after it can become its epilogue.
    pub fn multiplied(product: Product, operands: &[&Arc<Value>], shape: &[usize]) -> Result<Self> {
        operands[0].device.lane().map_or(Ok(()), |gpu| gpu.check_product(&product))?;
        operands.iter().try_for_each(|operand| operand.compute())?;
        let faults = operands.iter().fold(Faults::default(), |faults, operand| faults.union(operand));
        let layout = Layout::contiguous(shape);
        let value = Value::new(&operands[0].device, product.dtype(), layout.numel(), faults);
        let recipe = Recipe::Product(product, operands.iter().copied().cloned().collect());
        Ok(Self { value: value.defer(recipe, operands.iter().copied()), layout })
    }
}
