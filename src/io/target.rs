//! Where bytes are saved to.

use std::io::Write;

use super::source::file_error;
use super::{PIECE, Pending};
use crate::Result;
use crate::Tensor;
use crate::cpu::reserve;
use crate::layout::Layout;

/// Takes the bytes of one file, in order.
pub(crate) trait Sink {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()>;

    /// Called once all is written, and not after a failure.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

impl dyn Sink + '_ {
    /// Writes a tensor's elements in row-major order, a piece at a time.
    pub(super) async fn write_elements(&mut self, tensor: &Tensor) -> Result<()> {
        let view = tensor.snapshot();
        let view = if view.layout.is_contiguous() { view } else { view.packed(None)? };
        let (len, step) = (tensor.numel(), 4 * PIECE / tensor.dtype().size());
        let flat = Layout { offset: view.layout.offset, ..Layout::contiguous(&[len]) };
        for start in (0..len).step_by(step) {
            let piece = view.with_layout(flat.slice(0, start, step.min(len - start), 1));
            self.write(&piece.read().await?).await?;
        }
        Ok(())
    }
}

/// A file to save. A path converts to it, and so does a `&mut Vec<u8>`, which is appended to.
pub struct Target<'a>(pub(crate) Box<dyn Sink + 'a>);

impl<'a> Target<'a> {
    /// A stream, which is flushed at the end.
    pub fn writer(writer: impl Write + 'a) -> Self {
        Self(Box::new(Stream(writer)))
    }

    pub(super) async fn fill(
        mut self,
        op: &'static str,
        write: impl AsyncFnOnce(&mut dyn Sink) -> Result<()>,
    ) -> Result<()> {
        let written = write(&mut *self.0).await;
        written.and_then(|()| self.0.finish()).map_err(|error| error.during(op))
    }
}

impl<'a> From<&'a mut Vec<u8>> for Target<'a> {
    fn from(bytes: &'a mut Vec<u8>) -> Self {
        Self(Box::new(bytes))
    }
}

impl Sink for &mut Vec<u8> {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()> {
        Box::pin(async {
            reserve(self, bytes.len())?;
            self.extend_from_slice(bytes);
            Ok(())
        })
    }
}

struct Stream<W>(W);

impl<W: Write> Sink for Stream<W> {
    fn write<'a>(&'a mut self, bytes: &'a [u8]) -> Pending<'a, ()> {
        Box::pin(async { self.0.write_all(bytes).map_err(file_error) })
    }

    fn finish(&mut self) -> Result<()> {
        self.0.flush().map_err(file_error)
    }
}
