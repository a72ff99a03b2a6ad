//! [`Tensor`]: a layout over shared storage, with its place on the gradient tape.

mod display;
mod host;
mod storage;
pub(crate) mod tape;
mod view;
mod write;

use std::borrow::Cow;
// In the npm package tensors stay on one thread, and counting them atomically would slow every operation.
#[cfg(tenrec_compact)]
use std::rc::Rc as Shared;
use std::sync::Arc;
#[cfg(not(tenrec_compact))]
use std::sync::Arc as Shared;

pub(crate) use host::blocking;

use crate::engine::{Value, View};
use crate::layout::Layout;
use crate::{DType, Device, Result};
use storage::Storage;
use tape::TapeCell;

/// An n-dimensional array on a [`Device`].
///
/// Cloning it clones a handle: both clones are the same tensor. [`Tensor::copy`] copies the elements.
///
/// ```
/// use tenrec::{Device, Tensor};
///
/// let x = Tensor::from_slice(&[1.0f32, 2.0, 3.0, 4.0], [2, 2], &Device::cpu())?;
/// x.select(0, 1)?.mul_(10)?; // A view shares its storage, so this changes x.
/// assert_eq!((&x + 1)?.to_vec::<f32>()?, [2.0, 3.0, 31.0, 41.0]);
/// # Ok::<(), tenrec::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor(Shared<Inner>);

struct Inner {
    storage: Shared<Storage>,
    /// The storage's own, unless it reads complex numbers as real ones or the reverse.
    dtype: DType,
    layout: Layout,
    /// The tensor that it is a view of, whose history a write to either of them changes.
    base: Option<Tensor>,
    tape: TapeCell,
}

/// Tensors by name.
pub type Tensors = std::collections::BTreeMap<String, Tensor>;

/// Tells a tensor from every other that is alive, and so can key a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TensorId(usize);

impl Tensor {
    /// An untracked tensor with a storage of its own.
    #[inline]
    pub(crate) fn new(View { value, layout }: View) -> Self {
        let storage = Storage::new(value);
        Self(Shared::new(Inner {
            dtype: storage.dtype,
            storage: Shared::new(storage),
            layout,
            base: None,
            tape: TapeCell::default(),
        }))
    }

    /// Its elements as they are now. Later writes do not change them.
    pub(crate) fn snapshot(&self) -> View {
        View { value: self.value(), layout: self.0.layout.clone() }
    }

    /// The whole of its storage, as it is now and in its own dtype.
    #[inline]
    pub(crate) fn value(&self) -> Arc<Value> {
        let value = self.0.storage.value();
        if self.is_recast() { value.recast() } else { value }
    }

    /// Like `value`, but borrowed where that is possible.
    #[inline(always)]
    pub(crate) fn peek(&self) -> Cow<'_, Arc<Value>> {
        let borrowed = self.0.storage.unwritten().filter(|_| !self.is_recast());
        borrowed.map_or_else(|| Cow::Owned(self.value()), Cow::Borrowed)
    }

    /// Whether it reads a complex storage as real, or the reverse.
    #[inline]
    pub(crate) fn is_recast(&self) -> bool {
        self.0.dtype != self.0.storage.dtype
    }

    /// Like `snapshot`, but perhaps in another layout, so that the parts of pending complex numbers still fuse.
    pub(crate) fn elements(&self) -> Result<View> {
        let stored = self.is_recast().then(|| self.0.storage.value());
        stored.and_then(|value| value.pending_parts(self.layout())).unwrap_or_else(|| Ok(self.snapshot()))
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    pub(crate) fn storage_len(&self) -> usize {
        match self.0.storage.len {
            len if !self.is_recast() => len,
            len if self.dtype().is_complex() => len / 2,
            len => 2 * len,
        }
    }

    /// Its identity, which all clones of the handle share.
    pub fn id(&self) -> TensorId {
        TensorId(Shared::as_ptr(&self.0).addr())
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.0.layout.shape
    }

    /// The number of dimensions.
    pub fn ndim(&self) -> usize {
        self.0.layout.rank()
    }

    /// The number of elements.
    pub fn numel(&self) -> usize {
        self.0.layout.numel()
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// Where it lives.
    pub fn device(&self) -> &Device {
        &self.0.storage.device
    }

    /// The step in its storage, in elements, along each dimension.
    pub fn stride(&self) -> &[isize] {
        &self.0.layout.strides
    }

    /// Where its first element is in its storage.
    pub fn storage_offset(&self) -> usize {
        self.0.layout.offset
    }

    /// Whether its elements are adjacent and in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.0.layout.is_contiguous()
    }
}
