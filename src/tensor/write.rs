//! Writes in place, and what they do to a tensor's history.

use std::sync::Arc;

use smallvec::SmallVec;

use super::tape::{Action, Node, Rule, is_grad_enabled};
use super::{Shared, Tensor};
use crate::engine::{Cell, View};
use crate::error::{Result, ensure};

impl Tensor {
    fn check_writable(&self, op: &'static str) -> Result<()> {
        let root = self.root();
        let guarded = is_grad_enabled() && root.node().is_some_and(|node| node.leaf.is_some());
        ensure!(
            !guarded,
            Gradient,
            op,
            "a leaf that requires gradients, or a view of one, can only be written with gradients off"
        );
        let repeats = self.layout().is_broadcast() && self.numel() > 0;
        ensure!(!repeats, Argument, op, "the target repeats elements, as expand() does; copy it first");
        Ok(())
    }

    /// Replaces the elements and the history with those of `source`, which has the same shape, dtype and device.
    pub(crate) fn assign(&self, op: &'static str, source: Self) -> Result<Self> {
        self.check_writable(op)?;
        let (view, node) = (source.snapshot(), source.node());
        // The source may be a view of this storage, and its hold on the value would force a copy.
        drop(source);
        self.write_elements(view).map_err(|error| error.during(op))?;
        if is_grad_enabled() {
            self.rewrite_history(op, node);
        }
        Ok(self.clone())
    }

    fn write_elements(&self, source: View) -> Result<()> {
        let layout = self.layout();
        self.with_cell(|cell| {
            if !layout.may_overlap() {
                return cell.write(layout, source);
            }
            // Sliding windows share elements, and only `put` settles which write wins.
            cell.put(
                View::addresses(self.device(), self.storage_len(), layout.clone()),
                source,
                1,
                None,
                false,
            )
        })
    }

    /// Lets `write` change the storage, which it sees in this tensor's dtype.
    fn with_cell(&self, write: impl FnOnce(&mut Cell) -> Result<()>) -> Result<()> {
        let cell = &mut *self.0.storage.cell().lock();
        let is_listed = cell.has_spare();
        let outcome = if self.is_recast() { cell.write_recast(write) } else { write(cell) };
        if cell.has_spare() && cell.settle(None) && !is_listed {
            self.enlist();
        }
        outcome
    }

    fn enlist(&self) {
        let storage = Shared::downgrade(&self.0.storage);
        Cell::enlist(Box::new(move |undone| {
            // A cell that is being written waits for the next time.
            storage
                .upgrade()
                .is_some_and(|storage| storage.cell().try_lock().is_none_or(|mut cell| cell.settle(undone)))
        }));
    }

    /// Changes the storage with no effect on the history, so nothing involved may be tracked.
    pub(crate) fn write_untracked(
        &self,
        op: &'static str,
        write: impl FnOnce(&mut Cell) -> Result<()>,
    ) -> Result<Self> {
        self.check_writable(op)?;
        self.with_cell(write).map(|()| self.clone())
    }

    /// Whether writing `source` here has to be recorded.
    pub(crate) fn write_is_tracked(&self, source: &Self) -> bool {
        is_grad_enabled() && (self.root().requires_grad() || source.requires_grad())
    }

    fn rewrite_history(&self, op: &'static str, written: Option<Arc<Node>>) {
        let root = self.root();
        let earlier = root.node();
        if earlier.is_none() && written.is_none() {
            return;
        }
        let node = if root.id() == self.id() {
            written
        } else if let Some(part) = self.place_in(root) {
            let rule = Rule::saving_nothing(SmallVec::from([earlier, written]), Action::Write(part));
            Some(Arc::new(Node::new(op, root, vec![rule])))
        } else {
            // What was overwritten no longer reaches the base, and what was written does.
            let (part, whole, len) = (self.layout().clone(), root.layout().clone(), root.storage_len());
            let dtype = self.dtype();
            let untouched = move |gradient: &Self| {
                let stored = gradient.embed(&whole, &[len])?.copy()?;
                let overwritten = stored.recast(dtype, part.clone());
                let formula = overwritten.across_storage(&stored);
                overwritten.record(op).wrt(&stored, [], move |g, []| formula(g)).finish()?.zero_()?;
                stored.extract(&whole)
            };
            let rules = earlier.map(|node| Rule::new(node, untouched)).into_iter();
            let rules = rules.chain(written.map(|node| Rule::new(node, root.across_storage(self))));
            Some(Arc::new(Node::new(op, root, rules.collect())))
        };
        let mut tape = root.0.tape.lock();
        (tape.node, tape.version) = (node, tape.version + 1);
    }
}
