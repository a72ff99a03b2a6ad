//! Complex values read as real ones, and the reverse, with no copy.

use std::sync::Arc;

use super::{Value, View};
use crate::engine::Cell;
use crate::engine::lane::Buffer;
use crate::kernel::Op;
use crate::layout::Layout;
use crate::{DType, Result};

impl Value {
    /// The same bytes as twice as many reals if it is complex, and else as half as many complex numbers.
    #[cold]
    pub fn recast(self: &Arc<Self>) -> Arc<Self> {
        match self.dtype.is_complex() {
            true => self.alias(self.dtype.to_real(), 2 * self.len),
            false => self.alias(self.dtype.to_complex(), self.len / 2),
        }
    }

    /// A value of `dtype` and `len` that shares this one's buffer.
    pub(in crate::engine) fn alias(self: &Arc<Self>, dtype: DType, len: usize) -> Arc<Self> {
        if (self.dtype, self.len) == (dtype, len) {
            return self.clone();
        }
        if let Some(Buffer::Shared(owner)) = self.buffer.get() {
            return owner.alias(dtype, len);
        }
        let value = Self::new(&self.device, dtype, len, self.faults.clone());
        match self.force() {
            Ok(_) => value.holding(Buffer::Shared(self.clone())),
            // Whoever needs the elements tries again, and gets the error.
            Err(_) => Arc::new(Self { owner: Some(self.clone()), ..value }),
        }
    }

    /// Its buffer if nothing else can read that, and otherwise the value that still holds it.
    pub(in crate::engine) fn into_buffer(self: Arc<Self>) -> Result<Buffer, Arc<Self>> {
        let Self { buffer, owner, .. } = Arc::try_unwrap(self)?;
        drop(owner);
        match buffer.into_inner().expect("it was forced") {
            Buffer::Shared(owner) => owner.into_buffer(),
            buffer => Ok(buffer),
        }
    }

    /// What `layout` reads of its recast form, as pending work, if it is itself pending and complex and
    /// those are all real parts or all imaginary parts.
    pub fn pending_parts(self: &Arc<Self>, layout: &Layout) -> Option<Result<View>> {
        let halved = layout.halved().filter(|_| self.dtype.is_complex() && self.buffer.get().is_none())?;
        let (op, whole) = ([Op::Re, Op::Im][layout.offset % 2], View { value: self.clone(), layout: halved });
        Some(View::apply(op, &[whole], &layout.shape, self.dtype.to_real()))
    }
}

impl Cell {
    /// Lets `write` change the value in its recast form.
    pub fn write_recast(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (dtype, len) = (self.0.dtype, self.0.len);
        if dtype.is_float() && len % 2 == 1 {
            // The last real belongs to no pair.
            let (mut pairs, layout) = (Self::new(self.0.recast()), Layout::contiguous(&[len - 1]));
            write(&mut pairs)?;
            return self.write(&layout.clone(), View { value: pairs.0.recast(), layout });
        }
        self.0 = self.0.recast();
        let outcome = write(self);
        self.0 = self.0.recast();
        outcome
    }
}
