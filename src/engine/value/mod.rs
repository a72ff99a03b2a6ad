//! Immutable arrays, which may not have been computed yet, and strided views of them.

mod recast;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::Device;
use super::fault::Faults;
use super::lane::Buffer;
use super::pending::Recipe;
use crate::kernel::Op;
use crate::layout::Layout;
use crate::slot::Slot;
use crate::{Complex64, DType, Result, Scalar, cpu};

/// What is known of a value's elements without a buffer or a recipe.
#[derive(Clone, Copy)]
pub(super) enum Known {
    Nothing,
    /// Every element has these bits.
    Constant(u64),
    /// Each element is its own position.
    Positions,
}

pub(crate) struct Value {
    pub device: Device,
    pub dtype: DType,
    pub len: usize,
    pub(super) known: Known,
    /// The least and greatest of its int32 or int64 elements, once the host has seen them.
    pub(super) range: OnceLock<(i64, i64)>,
    pub(super) buffer: Slot<Buffer>,
    /// Dropped once the buffer is there, which releases its inputs.
    pub(super) recipe: Mutex<Option<Arc<Recipe>>>,
    /// The value whose buffer it is to share, if that could not be computed yet.
    pub(super) owner: Option<Arc<Value>>,
    pub(super) faults: Faults,
    /// Whether a kernel has already evaluated it without storing it.
    pub(super) evaluated: AtomicBool,
    /// Whether it was written in place, and so is state that will be needed again.
    pub(super) is_state: AtomicBool,
    /// Whether a write to a part made it, so that more such writes are likely.
    pub(super) is_patched: bool,
    /// Smaller pending values that read it.
    pub(super) readers: Mutex<Vec<Weak<Value>>>,
}

impl Value {
    #[inline(always)]
    pub(super) fn new(device: &Device, dtype: DType, len: usize, faults: Faults) -> Self {
        Self {
            device: device.clone(),
            dtype,
            len,
            known: Known::Nothing,
            range: OnceLock::new(),
            buffer: Slot::empty(),
            recipe: Mutex::new(None),
            owner: None,
            faults,
            evaluated: AtomicBool::new(false),
            is_state: AtomicBool::new(false),
            is_patched: false,
            readers: Mutex::new(Vec::new()),
        }
    }

    #[inline(always)]
    pub(super) fn holding(self, buffer: Buffer) -> Arc<Self> {
        Arc::new(Self { buffer: Slot::Full(buffer), ..self })
    }

    pub(super) fn recipe(&self) -> Option<Arc<Recipe>> {
        if self.buffer.get().is_some() { None } else { self.recipe.lock().clone() }
    }

    /// Whether it is a constant or has a buffer of its own, and so holds on to no other value.
    #[inline]
    pub fn is_at_hand(&self) -> bool {
        self.buffer
            .get()
            .map_or(matches!(self.known, Known::Constant(_)), |buffer| !matches!(buffer, Buffer::Shared(_)))
    }

    /// Runs the work that is pending for it.
    #[inline]
    pub fn compute(self: &Arc<Self>) -> Result<()> {
        if self.buffer.get().is_some() { Ok(()) } else { self.force().map(drop) }
    }

    /// Its buffer, computed now if need be.
    pub(super) fn force(self: &Arc<Self>) -> Result<&Buffer> {
        if self.buffer.get().is_none() {
            match &self.owner {
                None => super::compute(std::slice::from_ref(self))?,
                Some(owner) => {
                    owner.force()?;
                    self.buffer.get_or_init(|| Buffer::Shared(owner.clone()));
                }
            }
        }
        Ok(self.buffer.get().expect("it was just computed"))
    }
}

/// Some elements of a value, arranged in a shape.
#[derive(Clone)]
pub(crate) struct View {
    pub value: Arc<Value>,
    pub layout: Layout,
}

impl View {
    /// `scalar` everywhere. It takes no memory until a routine needs a buffer.
    pub fn constant(device: &Device, dtype: DType, shape: &[usize], scalar: Scalar) -> Self {
        let layout = Layout::contiguous(shape);
        // A kernel's constants have 64 bits.
        if dtype == DType::Complex128 && layout.numel() > 0 {
            let Complex64 { re, im } = scalar.to_complex();
            let parts = [re, im].map(|part| Self::constant(device, DType::Float64, &[], part.into()));
            let pair = match shape {
                [] => Self::combine(Op::Pair, parts.each_ref(), shape, dtype),
                _ => Self::apply(Op::Pair, &parts, shape, dtype),
            };
            return pair.expect("work on constants is only recorded, or else tiny");
        }
        let value = Value::new(device, dtype, layout.numel(), Faults::default());
        Self { value: Arc::new(Value { known: Known::Constant(scalar.to_bits(dtype)), ..value }), layout }
    }

    /// The int32 address of each element of `layout`, in a storage of `len`.
    pub fn addresses(device: &Device, len: usize, layout: Layout) -> Self {
        let value = Value::new(device, DType::Int32, len, Faults::default());
        Self { value: Arc::new(Value { known: Known::Positions, ..value }), layout }
    }

    /// Row-major data from the host, which `fill` writes as bytes.
    pub fn from_host(
        device: &Device,
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        let layout = Layout::contiguous(shape);
        let mut host = cpu::Buffer::for_elements(layout.numel(), dtype.size())?;
        fill(host.elements_mut())?;
        if dtype == DType::Bool {
            host.elements_mut::<u8>().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        let value = Value::new(device, dtype, layout.numel(), Faults::default());
        // The GPU can only report a bad index later, so it pays to remember what the host saw.
        if device.is_gpu() && matches!(dtype, DType::Int32 | DType::Int64) {
            value.range.get_or_init(|| cpu::integer_range(&host, dtype));
        }
        Ok(Self { value: value.holding(device.adopt(host)?), layout })
    }

    pub fn dtype(&self) -> DType {
        self.value.dtype
    }

    pub fn device(&self) -> &Device {
        &self.value.device
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { value: self.value.clone(), layout }
    }

    /// Bounds on its integers, where they are known without a read, and whether both are reached.
    pub fn known_range(&self) -> Option<(RangeInclusive<i64>, bool)> {
        match self.value.known {
            Known::Constant(bits) if self.dtype().is_integer() && self.dtype() != DType::UInt64 => {
                let only = Scalar::from_bytes(&bits.to_le_bytes(), self.dtype()).to_i128() as i64;
                Some((only..=only, true))
            }
            _ => {
                let Value { range, buffer, dtype, len, .. } = &*self.value;
                let whole = self.layout.covers(*len) || self.layout.unbroadcast().covers(*len);
                if let (true, Some(Buffer::Cpu(host)), DType::Int32 | DType::Int64) =
                    (whole, buffer.get(), dtype)
                {
                    range.get_or_init(|| cpu::integer_range(host, *dtype));
                }
                range.get().map(|&(least, greatest)| (least..=greatest, whole))
            }
        }
    }
}
