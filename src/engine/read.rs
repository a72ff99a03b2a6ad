//! Brings elements to the host.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::undo::{note_read, undo_lost_writes};
use super::value::{Value, View};
use crate::Result;
use crate::gpu::{Readback, Standing};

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
        let started = self.locate().and_then(|(value, range)| match value.device.lane() {
            None => Ok((Home::Cpu(value, range), None)),
            Some(gpu) => {
                let readback = gpu.read(value.force()?.gpu(), range)?;
                Ok((Home::Gpu(readback.clone()), Some(value.outcome(gpu.finish(), Some(readback)))))
            }
        });
        async move {
            let (home, outcome) = started?;
            if let Some(outcome) = outcome {
                outcome.await?;
            }
            Ok(Bytes(home))
        }
    }

    /// Computes the value and waits for it, without copying it.
    pub fn wait(&self) -> impl Future<Output = Result<()>> + use<> {
        let started = self.value.force().and_then(|buffer| {
            let Some(gpu) = self.device().lane() else { return Ok(None) };
            // A read of nothing finds out whether the GPU had the memory.
            let in_doubt = gpu.standing(buffer.gpu()) != Standing::Sound;
            let readback = in_doubt.then(|| gpu.read(buffer.gpu(), 0..0)).transpose()?;
            Ok(Some(self.value.outcome(gpu.drain(), readback)))
        });
        async move {
            if let Some(outcome) = started? {
                outcome.await?;
            }
            Ok(())
        }
    }

    /// The elements of a view on the CPU, where there is nothing to wait for.
    pub fn read_on_cpu(&self) -> Result<Bytes> {
        self.locate().map(|(value, range)| Bytes(Home::Cpu(value, range)))
    }

    /// A computed value that holds the elements in order, and their bytes in it.
    fn locate(&self) -> Result<(Arc<Value>, Range<usize>)> {
        let len = self.layout.numel();
        // A small part of a huge constant is not worth the whole of it.
        let whole =
            self.value.buffer.get().is_some() || self.value.recipe().is_some() || len == self.value.len;
        let Self { value, layout } =
            if whole && self.layout.is_contiguous() { self.clone() } else { self.packed(None)? };
        value.force()?;
        let (start, size) = (if len == 0 { 0 } else { layout.offset }, value.dtype.size());
        Ok((value, start * size..(start + len) * size))
    }
}

impl Value {
    /// How the work for a value on a GPU turned out, once the device has `finished` it and any bytes are back.
    fn outcome<F: Future<Output = Result<()>>>(
        &self,
        finished: F,
        readback: Option<Readback>,
    ) -> impl Future<Output = Result<()>> + use<F> {
        note_read();
        let verdict = self.verdict();
        async move {
            finished.await?;
            let arrived = match &readback {
                Some(readback) => readback.bytes().await.map(drop),
                None => Ok(()),
            };
            let judged = verdict.await;
            undo_lost_writes().and(arrived).and(judged)
        }
    }
}
