//! Brings elements to the host.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::undo::{note_read, undo_lost_writes};
use super::value::{Value, View};
use crate::Result;
use crate::gpu::Readback;

/// Row-major, little-endian elements on the host.
pub(crate) struct Bytes(Home);

enum Home {
    Cpu(Arc<Value>, Range<usize>),
    Gpu(Readback),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Home::Cpu(value, range) => {
                &value.buffer.get().expect("it was forced").cpu().elements()[range.clone()]
            }
            Home::Gpu(readback) => readback.peek().and_then(Result::ok).expect("it was awaited"),
        }
    }
}

impl View {
    /// Reads the elements as they are now, however late the future is awaited.
    pub fn read(&self) -> impl Future<Output = Result<Bytes>> + use<> {
        self.fetch(true)
    }

    /// Computes the value and waits for it, without copying it.
    pub fn wait(&self) -> impl Future<Output = Result<Bytes>> + use<> {
        self.fetch(false)
    }

    /// The elements of a view on the CPU, where there is nothing to wait for.
    pub fn read_on_cpu(&self) -> Result<Bytes> {
        self.locate(true).map(|(value, range)| Bytes(Home::Cpu(value, range)))
    }

    /// A computed value that holds the elements in order, and their bytes in it.
    fn locate(&self, copy: bool) -> Result<(Arc<Value>, Range<usize>)> {
        let len = if copy { self.layout.numel() } else { 0 };
        // A small part of a huge constant is not worth the whole of it.
        let whole = self.value.buffer.get().is_some()
            || self.value.recipe().is_some()
            || self.layout.numel() == self.value.len;
        let Self { value, layout } =
            if !copy || (whole && self.layout.is_contiguous()) { self.clone() } else { self.packed(None)? };
        value.force()?;
        let (start, size) = (if len == 0 { 0 } else { layout.offset }, value.dtype.size());
        Ok((value, start * size..(start + len) * size))
    }

    fn fetch(&self, copy: bool) -> impl Future<Output = Result<Bytes>> + use<> {
        let started =
            self.locate(copy).and_then(|(value, range)| match (value.device.lane(), value.buffer.get()) {
                (Some(gpu), Some(buffer)) => {
                    let readback = gpu.read(buffer.gpu(), range)?;
                    note_read();
                    Ok((Home::Gpu(readback), Some((gpu.finish(), value.verdict()))))
                }
                _ => Ok((Home::Cpu(value, range), None)),
            });
        async move {
            let (home, waits) = started?;
            if let (Home::Gpu(readback), Some((finished, verdict))) = (&home, waits) {
                finished.await?;
                let (arrived, judged) = (readback.bytes().await.map(drop), verdict.await);
                undo_lost_writes().and(arrived).and(judged)?;
            }
            Ok(Bytes(home))
        }
    }
}
