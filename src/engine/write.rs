//! Writes. Each makes a new value, and reuses the old one's buffer when nothing else needs it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::fault::Faults;
use super::lane::Buffer;
use super::undo::Spare;
use super::value::{Value, View};
use crate::Result;
use crate::kernel::{Fold, Routine};
use crate::layout::Layout;

/// The current value of a storage, and an earlier one while that is in doubt.
pub(crate) struct Cell(pub Arc<Value>, pub(super) Option<Box<Spare>>);

impl View {
    /// These elements, to be held across later writes. A small part of a value that is being written piece by
    /// piece is copied, since holding the value would make the next write copy all of it.
    pub fn kept(self) -> Self {
        let is_small_part = self.value.is_patched && self.layout.numel() <= self.value.len / 2;
        is_small_part.then(|| self.copy(None).ok()).flatten().unwrap_or(self)
    }
}

impl Cell {
    pub fn new(value: Arc<Value>) -> Self {
        Self(value, None)
    }

    /// Stores `source`, which has the same dtype and shape as `target`. The two may overlap.
    pub fn write(&mut self, target: &Layout, source: View) -> Result<()> {
        if target.covers(self.0.len) {
            let value = source.packed(Some(&target.order()))?.value;
            self.keep_spare();
            self.0.is_state.store(false, Relaxed);
            value.is_state.store(true, Relaxed);
            self.0 = value;
            return Ok(());
        }
        if target.numel() == 0 {
            return Ok(());
        }
        // In the target's own order, the writes are as near to sequential as they can be.
        let (order, source) = (target.order(), self.apart(source)?);
        let arranged = source.with_layout(source.layout.permute(&order));
        self.modify(&[&source], |buffer| arranged.store(&target.permute(&order), buffer))
    }

    /// Stores or folds each `run` elements of `source` at the next of the int32 `addresses`.
    pub fn put(
        &mut self,
        addresses: View,
        source: View,
        run: usize,
        fold: Option<Fold>,
        distinct: bool,
    ) -> Result<()> {
        if source.layout.numel() == 0 {
            return Ok(());
        }
        let (addresses, source) = (self.apart(addresses)?.packed(None)?, self.apart(source)?);
        let (operand, routine) =
            (addresses.value.force()?, Routine::Put { run, last: self.0.len - run, fold, distinct });
        self.modify(&[&addresses, &source], |buffer| {
            source.feed(routine, &[operand], std::slice::from_mut(buffer))
        })
    }

    /// Turns a direct view of this cell's value into one of its readers, which a write can force.
    fn apart(&self, view: View) -> Result<View> {
        if Arc::ptr_eq(&view.value, &self.0) { view.copy(None) } else { Ok(view) }
    }

    /// Lets `kernel`, which reads `sources`, change a buffer that holds the current value.
    fn modify(&mut self, sources: &[&View], kernel: impl FnOnce(&mut Buffer) -> Result<()>) -> Result<()> {
        self.keep_spare();
        self.0.force()?;
        // Dead JavaScript handles keep pending readers alive, so a count alone would copy on every write.
        let readers: Vec<_> = self.0.readers.lock().iter().filter_map(|reader| reader.upgrade()).collect();
        let unforced = readers.iter().filter(|reader| reader.buffer.get().is_none());
        if unforced.fold(0usize, |total, reader| total.saturating_add(reader.len)) < self.0.len {
            readers.iter().try_for_each(|reader| reader.force().map(drop))?;
        }
        drop(readers);

        let (device, dtype, len) = (self.0.device.clone(), self.0.dtype, self.0.len);
        let blank = |faults| Value::new(&device, dtype, len, faults);
        let before = self.0.faults.clone();
        let after = sources.iter().fold(before.clone(), |faults, source| faults.union(&source.value));
        // A spare that is this very value must not cost a copy, so the write is guarded instead.
        let mut spare = self.1.as_mut().filter(|spare| Arc::ptr_eq(&spare.value, &self.0));
        let placeholder = Arc::new(blank(Faults::default()));
        if let Some(spare) = &mut spare {
            spare.value = placeholder.clone();
        }
        let mut buffer = match std::mem::replace(&mut self.0, placeholder).into_buffer() {
            Ok(buffer) => buffer,
            Err(shared) => {
                self.0 = shared.alias(dtype, len);
                if let Some(spare) = spare.take() {
                    spare.value = self.0.clone();
                }
                let whole = View { value: self.0.clone(), layout: Layout::contiguous(&[len]) };
                let mut copy = device.allocate(len, dtype)?;
                whole.feed(Routine::Map, &[], std::slice::from_mut(&mut copy))?;
                copy
            }
        };
        let mut guarded = spare.zip(device.lane());
        if let Some((spare, gpu)) = &mut guarded {
            spare.unpatched.get_or_insert_with(|| gpu.doubts(buffer.gpu()));
            gpu.guard(true);
        }
        // A kernel that fails has written nothing.
        let outcome = kernel(&mut buffer);
        self.0 =
            Value { is_patched: true, ..blank(if outcome.is_ok() { after } else { before }) }.holding(buffer);
        if let Some((spare, gpu)) = guarded {
            gpu.guard(false);
            spare.value = self.0.clone();
        }
        outcome
    }
}
