//! Views over shared storage, and how gradients cross between a view and its base.

use std::sync::Arc;

use smallvec::SmallVec;

use super::tape::{Action, Node, Rule, Tape, TapeCell, is_grad_enabled};
use super::{Inner, Tensor};
use crate::engine::{Cell, View};
use crate::kernel::Fold;
use crate::layout::Layout;
use crate::{DType, Result};

impl Tensor {
    /// The tensor whose history a write to this one changes. A tracked leaf is its own.
    pub(crate) fn root(&self) -> &Self {
        match &self.0.base {
            Some(base) if self.0.tape.lock().node.as_ref().is_none_or(|node| node.leaf.is_none()) => base,
            _ => self,
        }
    }

    fn sharing_storage(&self, dtype: DType, layout: Layout, base: Option<Self>) -> Self {
        let tape = TapeCell::at_version(base.as_ref().map_or(0, |base| base.0.tape.lock().version));
        Self(super::Shared::new(Inner { storage: self.0.storage.clone(), dtype, layout, base, tape }))
    }

    /// Another layout over the same storage. The caller records its gradient.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        self.recast(self.dtype(), layout)
    }

    /// Like `with_layout`, in elements of `dtype`: its own, or its complex or real twin.
    pub(crate) fn recast(&self, dtype: DType, layout: Layout) -> Self {
        let root = self.root();
        self.sharing_storage(
            dtype,
            layout,
            (is_grad_enabled() || !root.requires_grad()).then(|| root.clone()),
        )
    }

    /// The view that `cut` makes of any layout of this shape.
    pub(crate) fn part(&self, op: &'static str, cut: impl Fn(&Layout) -> Layout) -> Result<Self> {
        self.with_layout(cut(self.layout()))
            .record(op)
            .part_of(self, || cut(&Layout::contiguous(self.shape())))
            .finish()
    }

    /// The same storage, cut off from the tape.
    pub fn detach(&self) -> Self {
        self.sharing_storage(self.dtype(), self.layout().clone(), None)
    }

    /// The elements that `part` picks from this tensor taken as row-major.
    pub(crate) fn extract(&self, part: &Layout) -> Result<Self> {
        let view = self.snapshot().packed(None)?.with_layout(part.clone());
        Self::new(view).record("extract").part_of(self, || part.clone()).finish()
    }

    /// The same elements, which no longer hold on to a storage that is being written piece by piece.
    pub(crate) fn kept(self) -> Result<Self> {
        Self::new(self.snapshot().kept()).record("keep").through(&self).finish()
    }

    /// The reverse of `extract`: zeros of `shape`, plus these elements where `part` points.
    pub(crate) fn embed(&self, part: &Layout, shape: &[usize]) -> Result<Self> {
        let (source, whole) = (self.snapshot(), Layout::contiguous(shape));
        let dtype = if part.may_overlap() { Fold::Sum.accumulator(self.dtype()) } else { self.dtype() };
        let mut cell = Cell::new(View::constant(self.device(), dtype, shape, 0.into()).value);
        if part.may_overlap() {
            let addresses = View::addresses(self.device(), whole.numel(), part.clone());
            cell.put(addresses, source.cast(dtype)?, 1, Some(Fold::Sum), false)?;
        } else {
            cell.write(part, source)?;
        }
        let (embedded, part) = (View { value: cell.0, layout: whole }.cast(self.dtype())?, part.clone());
        Self::new(embedded).record("embed").wrt(self, [], move |g, []| g.extract(&part)).finish()
    }

    /// A formula that takes a gradient of this tensor's shape to that of `other`, in the same storage.
    pub(crate) fn across_storage(&self, other: &Self) -> impl Fn(&Self) -> Result<Self> + use<> {
        let (from, to, len) = (self.layout().clone(), other.layout().clone(), self.storage_len());
        let (dtype, other_len) = (other.dtype(), other.storage_len());
        move |gradient| {
            let stored = gradient.embed(&from, &[len])?;
            match (stored.is_complex(), dtype.is_complex()) {
                (true, false) => stored
                    .view_as_real()?
                    .flattened()?
                    .embed(&Layout::contiguous(&[2 * len]), &[other_len])?,
                (false, true) => {
                    stored.sliced(0, 0, 2 * other_len, 1)?.reshaped(&[other_len, 2])?.view_as_complex()?
                }
                _ => stored,
            }
            .extract(&to)
        }
    }

    /// Where its elements are in `base`, taken as row-major, if strides can say that.
    pub(super) fn place_in(&self, base: &Self) -> Option<Layout> {
        let is_plain = self.dtype() == base.dtype() && base.layout().covers(base.storage_len());
        is_plain.then(|| {
            Layout::contiguous(base.shape()).permute(&base.layout().order()).compose(self.layout())
        })?
    }

    /// Derives this view's node anew from its base's, if a write has replaced that.
    pub(super) fn catch_up(&self, tape: &mut Tape, base: &Self) {
        let (version, node) = {
            let tape = base.0.tape.lock();
            (tape.version, tape.node.clone())
        };
        if tape.version != version && tape.node.as_ref().is_none_or(|node| node.leaf.is_none()) {
            tape.version = version;
            tape.node = node.map(|node| {
                let rule = match self.place_in(base) {
                    Some(part) => Rule::saving_nothing(SmallVec::from([Some(node)]), Action::Part(part)),
                    None => Rule::new(node, self.across_storage(base)),
                };
                Arc::new(Node::new("view", self, vec![rule]))
            });
        }
    }
}
