//! Turns a file's bytes into tensors on a device, a piece at a time.

use std::ops::ControlFlow;

use super::source::Feed;
use super::{PIECE, Source};
use crate::cpu::reserve;
use crate::engine::{Cell, View};
use crate::error::{Error, Result, ensure, error};
use crate::layout::{Layout, check_shape};
use crate::{DType, Device, Tensor};

const OP: &str = "load";

/// How far a load has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes read so far. Those of an `.npz` are counted after decompression.
    pub loaded: u64,
    /// The bytes in all. Only an index of shards can leave it unknown until the last report.
    pub total: Option<u64>,
}

/// How tensors are loaded. `&device`, `(dtype, &device)`, a dtype and `()` all convert to it.
#[derive(Default)]
pub struct Load<'a> {
    /// By default, the CPU.
    pub device: Option<Device>,
    /// The float dtype that floats are converted to. Other tensors keep theirs.
    pub dtype: Option<DType>,
    /// Called as bytes arrive. `Break` stops the load, with [`Error::Aborted`].
    pub on_progress: Option<Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>>,
}

impl From<()> for Load<'_> {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<DType> for Load<'_> {
    fn from(dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..Self::default() }
    }
}

impl From<&Device> for Load<'_> {
    fn from(device: &Device) -> Self {
        Self { device: Some(device.clone()), ..Self::default() }
    }
}

impl From<(DType, &Device)> for Load<'_> {
    fn from((dtype, device): (DType, &Device)) -> Self {
        Self { dtype: Some(dtype), ..device.into() }
    }
}

/// How a file holds a tensor's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    Plain(DType),
    BigEndian(DType),
    /// Floats of one byte, which tensors only hold once they are converted.
    E4M3,
    E5M2,
}

impl Stored {
    pub fn size(self) -> usize {
        match self {
            Self::Plain(dtype) | Self::BigEndian(dtype) => dtype.size(),
            Self::E4M3 | Self::E5M2 => 1,
        }
    }

    /// The dtype that `decode` gives.
    fn dtype(self) -> DType {
        match self {
            Self::Plain(dtype) | Self::BigEndian(dtype) => dtype,
            Self::E4M3 | Self::E5M2 => DType::Float16,
        }
    }

    fn decode(self, bytes: &[u8], target: &mut [u8]) {
        let mut widen = |half: fn(u16) -> u16| {
            let slots = target.as_chunks_mut().0.iter_mut().zip(bytes);
            slots.for_each(|(slot, &byte)| *slot = half(byte.into()).to_le_bytes());
        };
        match self {
            Self::E5M2 => widen(|bits| bits << 8),
            Self::E4M3 => widen(|bits| {
                let magnitude = match bits & 0x7f {
                    0x7f => half::f16::NAN.to_bits(),
                    subnormal @ ..8 => half::f16::from_f32(f32::from(subnormal) / 512.0).to_bits(),
                    normal => (normal << 7) + (8 << 10),
                };
                bits >> 7 << 15 | magnitude
            }),
            Self::Plain(_) => target.copy_from_slice(bytes),
            Self::BigEndian(dtype) => {
                target.copy_from_slice(bytes);
                target.chunks_exact_mut(dtype.to_real().size()).for_each(<[u8]>::reverse);
            }
        }
    }
}

/// The part of a load that lasts from one shard or member to the next.
pub(super) struct Loading<'a> {
    pub options: Load<'a>,
    loaded: u64,
    /// Nothing is reported until a header has told what to expect.
    total: Option<Option<u64>>,
    /// The bytes uploaded since the GPU was last waited for.
    staged: usize,
    scratch: Vec<u8>,
}

impl Loading<'_> {
    /// Sets the bytes that are still to come, unless an outer file already has.
    pub fn expect(&mut self, rest: Option<u64>) {
        self.total.get_or_insert(rest.map(|rest| rest.saturating_add(self.loaded)));
    }

    /// Counts only the `total` bytes that are still to come.
    pub fn restart(&mut self, total: u64) {
        (self.loaded, self.total) = (0, Some(Some(total)));
    }

    /// Adds bytes that the total left out.
    pub fn expect_more(&mut self, bytes: u64) {
        self.total = self.total.map(|total| total.map(|total| total.saturating_add(bytes)));
    }

    fn report(&mut self) -> Result<()> {
        if let (Some(report), Some(total)) = (&mut self.options.on_progress, self.total) {
            let progress = Progress { loaded: self.loaded, total: total.map(|total| total.max(self.loaded)) };
            ensure!(report(progress).is_continue(), Aborted, OP, "the load was aborted");
        }
        Ok(())
    }
}

/// A place in a file that is being loaded.
pub(super) struct Reader<'a, 'b> {
    pub feed: &'a mut dyn Feed,
    pub loading: &'a mut Loading<'b>,
    pub at: u64,
}

impl<'b> Reader<'_, 'b> {
    /// Reads `source` as one format, in the name of `op`.
    pub async fn run<T>(
        op: &'static str,
        source: Source<'_>,
        options: Load<'b>,
        format: impl AsyncFnOnce(&mut Reader<'_, 'b>) -> Result<T>,
    ) -> Result<T> {
        let dtype = options.dtype.unwrap_or(DType::Float32);
        ensure!(
            dtype.is_float(),
            DType,
            op,
            "dtype is what floats are converted to, so it cannot be {dtype}"
        );
        let mut feed = source.0.map_err(|error| error.during(op))?;
        let mut loading = Loading { options, loaded: 0, total: None, staged: 0, scratch: Vec::new() };
        let outcome = format(&mut Reader { feed: &mut *feed, loading: &mut loading, at: 0 }).await;
        let outcome = outcome.and_then(|result| {
            // The last report is always of the whole, even where the total was only a guess.
            let exact = Some(Some(loading.loaded));
            if std::mem::replace(&mut loading.total, exact) != exact { loading.report() } else { Ok(()) }
                .map(|()| result)
        });
        outcome.map_err(|error| blame(&*feed, error).during(op))
    }

    /// Reads until `target` is full or the file ends, and gives the number of bytes.
    async fn fill(&mut self, target: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < target.len() {
            let count = self.feed.read(self.at, &mut target[filled..]).await?;
            if count == 0 {
                break;
            }
            filled += count;
            self.at += count as u64;
            self.loading.loaded += count as u64;
            self.loading.report()?;
        }
        Ok(filled)
    }

    /// Adds up to `len` bytes to `bytes`, which only grows as they arrive.
    pub async fn append(&mut self, bytes: &mut Vec<u8>, len: usize) -> Result<()> {
        let end = bytes.len().saturating_add(len);
        while bytes.len() < end {
            let start = bytes.len();
            let step = (end - start).min(start.clamp(64 << 10, PIECE));
            reserve(bytes, step)?;
            bytes.resize(start + step, 0);
            let count = self.fill(&mut bytes[start..]).await?;
            if count < step {
                bytes.truncate(start + count);
                break;
            }
        }
        Ok(())
    }

    /// Notes that `len` more bytes should follow, and refuses at once a file that is known to be shorter.
    pub fn expect(&mut self, len: u64) -> Result<()> {
        let needed = self.at.saturating_add(len);
        if let Some(actual) = self.feed.len().filter(|&actual| actual < needed) {
            return Err(truncated(actual, needed));
        }
        self.loading.expect(Some(len));
        self.loading.report()
    }

    /// Reads the next tensor, which the file holds in row-major order.
    pub async fn tensor(&mut self, stored: Stored, shape: &[usize], device: &Device) -> Result<Tensor> {
        let (len, cast) = (check_shape(OP, shape)?, self.loading.options.dtype);
        ensure!(
            cast.is_some() || !matches!(stored, Stored::E4M3 | Stored::E5M2),
            DType,
            OP,
            "tensors cannot hold 8-bit floats; give a dtype to convert them to"
        );
        let dtype = cast.filter(|_| stored.dtype().is_float()).unwrap_or(stored.dtype());
        device.check_room(OP, len, dtype)?;
        let (step, end) = (PIECE / stored.size(), self.at + len as u64 * stored.size() as u64);
        let (mut whole, flat) =
            (Cell::new(View::constant(device, dtype, &[len], 0.into()).value), Layout::contiguous(&[len]));
        let mut waiting = Vec::new();
        for start in (0..len).step_by(step) {
            let count = step.min(len - start);
            let piece = self.piece(stored, count, end, dtype, device).await?;
            if count == len {
                whole.0 = piece.value;
            } else {
                waiting.push((flat.slice(0, start, count, 1), piece));
                // A header can claim any size, so room is only made once a fair part has arrived.
                if start + count >= len / 8 {
                    waiting.drain(..).try_for_each(|(place, piece)| whole.write(&place, piece))?;
                }
            }
            // An upload keeps a copy on the host until the GPU has taken it.
            self.loading.staged += if device.is_gpu() { count * dtype.size() } else { 0 };
            if self.loading.staged >= 2 * PIECE {
                self.loading.staged = 0;
                Tensor::zeros([0], device)?.ready_async().await?;
            }
        }
        Ok(Tensor::new(View { value: whole.0, layout: Layout::contiguous(shape) }))
    }

    /// The next `count` elements of a tensor that ends at `end`.
    async fn piece(
        &mut self,
        stored: Stored,
        count: usize,
        end: u64,
        dtype: DType,
        device: &Device,
    ) -> Result<View> {
        let (mut bytes, len) = (std::mem::take(&mut self.loading.scratch), count * stored.size());
        if let Some(more) = len.checked_sub(bytes.len()) {
            reserve(&mut bytes, more)?;
            bytes.resize(len, 0);
        }
        if self.fill(&mut bytes[..len]).await? < len {
            return Err(truncated(self.at, end));
        }
        // Converting on the host spares the upload of what is thrown away.
        let first = if dtype == stored.dtype() { device } else { &Device::cpu() };
        let piece = View::from_host(first, stored.dtype(), &[count], |target| {
            stored.decode(&bytes[..len], target);
            Ok(())
        })?;
        self.loading.scratch = bytes;
        if dtype == stored.dtype() {
            return Ok(piece);
        }
        Ok(Tensor::from_bytes(&piece.cast(dtype)?.read_on_cpu()?, [count], dtype, device)?.snapshot())
    }

    /// The device that was asked for.
    pub fn device(&self) -> Device {
        self.loading.options.device.clone().unwrap_or(Device::cpu())
    }
}

pub(super) fn truncated(actual: u64, needed: u64) -> Error {
    error!(
        Format,
        OP,
        "the file is truncated, as by an unfinished download: it ends after {actual} bytes, but needs at least {needed}"
    )
}

/// Adds the file's name to an error.
pub(super) fn blame(feed: &dyn Feed, error: Error) -> Error {
    match feed.name() {
        Some(name) => error.about(name),
        None => error,
    }
}
