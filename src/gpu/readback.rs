//! Brings bytes back from the device.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use futures_intrusive::sync::ManualResetEvent;
use parking_lot::Mutex;
use wgpu::BufferUsages;

use super::buffer::Block;
use super::doubt::{Doubts, Standing};
use super::queue::TRANSFER_BYTES;
use super::watch::{LOST, Watch};
use super::{Buffer, Gpu};
use crate::error::{Result, ensure, error};
use crate::memory::{Pool, Usage};

/// Bytes on their way to the host. They arrive after the next submit.
#[derive(Clone)]
pub(crate) struct Readback(Arc<Transfer>);

struct Transfer {
    parts: Vec<Part>,
    pool: Arc<Mutex<Pool<Block>>>,
    watch: Arc<Watch>,
    doubts: Doubts,
    /// How many questions the device must have answered before the bytes can be trusted.
    questions: AtomicU64,
    unmapped: AtomicUsize,
    /// None if the staging buffers could not be mapped.
    bytes: OnceLock<Option<Result<Vec<u8>>>>,
    arrived: ManualResetEvent,
    verdict: OnceLock<Result<()>>,
}

struct Part {
    staging: Block,
    wanted: Range<usize>,
    mapped: OnceLock<()>,
}

/// Where a stretch of a buffer lands in its copy. Copies move whole words, so it may start a little way in.
fn within_words(&Range { start, end }: &Range<usize>) -> Range<usize> {
    start % 4..end - start / 4 * 4
}

impl Part {
    fn size(&self) -> u64 {
        self.wanted.end.next_multiple_of(4).max(4) as u64
    }
}

impl Transfer {
    fn copy_out(&self) -> Option<Result<Vec<u8>>> {
        let (mut bytes, len) = (Vec::new(), self.parts.iter().map(|part| part.wanted.len()).sum());
        if bytes.try_reserve_exact(len).is_err() {
            return Some(Err(error!(OutOfMemory, "read", "no room on the host for {len} bytes")));
        }
        for part in &self.parts {
            part.mapped.get()?;
            bytes.extend(&part.staging.raw.get_mapped_range(..part.size()).ok()?[part.wanted.clone()]);
        }
        Some(Ok(bytes))
    }

    fn arrive(&self) {
        self.bytes.get_or_init(|| self.copy_out());
        let mut pool = self.pool.lock();
        for Part { staging, mapped, .. } in &self.parts {
            if mapped.get().is_some() {
                staging.raw.unmap();
                pool.put(staging.raw.size() as usize, staging.clone());
            } else {
                staging.raw.destroy();
            }
        }
        std::iter::from_fn(|| pool.evict_surplus(&Usage::new())).for_each(|block| block.raw.destroy());
        drop(pool);
        self.arrived.set();
    }
}

impl Readback {
    /// One that is to get these stretches of some buffers, each through its block of `staging`.
    pub(super) fn new(gpu: &Gpu, staging: Vec<Block>, stretches: &[Range<usize>], doubts: Doubts) -> Self {
        let part =
            |(staging, stretch)| Part { staging, wanted: within_words(stretch), mapped: OnceLock::new() };
        let parts: Vec<Part> = staging.into_iter().zip(stretches).map(part).collect();
        Self(Arc::new(Transfer {
            unmapped: parts.len().into(),
            parts,
            pool: gpu.staging.clone(),
            watch: gpu.watch.clone(),
            doubts,
            questions: AtomicU64::new(0),
            bytes: OnceLock::new(),
            arrived: ManualResetEvent::new(false),
            verdict: OnceLock::new(),
        }))
    }

    /// Copies each stretch from its buffer, where it begins in the word at that offset.
    pub(super) fn encode(&self, encoder: &mut wgpu::CommandEncoder, sources: &[(wgpu::Buffer, u64)]) {
        for (part, (source, offset)) in self.0.parts.iter().zip(sources) {
            encoder.copy_buffer_to_buffer(source, *offset, &part.staging.raw, 0, part.size());
        }
    }

    /// Starts the transfer, once its copies have been submitted.
    pub(super) fn map(&self) {
        self.0.questions.store(self.0.watch.asked(), Relaxed);
        for (index, part) in self.0.parts.iter().enumerate() {
            let transfer = self.0.clone();
            part.staging.raw.map_async(wgpu::MapMode::Read, ..part.size(), move |mapped| {
                if mapped.is_ok() {
                    transfer.parts[index].mapped.get_or_init(|| ());
                }
                if transfer.unmapped.fetch_sub(1, AcqRel) == 1 {
                    transfer.arrive();
                }
            });
        }
    }

    /// The bytes, if they are here yet.
    pub fn peek(&self) -> Option<Result<&[u8]>> {
        let Transfer { watch, doubts, questions, bytes, verdict, .. } = &*self.0;
        let bytes = bytes.get()?;
        if verdict.get().is_none() && watch.answered() < questions.load(Relaxed) {
            return None;
        }
        let verdict = verdict.get_or_init(|| {
            ensure!(
                watch.standing(doubts) != Standing::Lost,
                OutOfMemory,
                "read",
                "the GPU ran out of memory for this tensor, or for work that it depends on"
            );
            // Nothing else keeps a sound buffer from being mapped, and the news of it may come later.
            if bytes.is_none() {
                watch.lose();
            }
            watch.check()
        });
        Some(
            verdict
                .clone()
                .and_then(|()| bytes.as_ref().expect("the verdict is good").as_deref().map_err(Clone::clone)),
        )
    }

    /// Waits for the bytes. [`Gpu::finish`] must have been awaited since the read was recorded.
    pub async fn bytes(&self) -> Result<&[u8]> {
        self.0.arrived.wait().await;
        self.peek().expect("the bytes and the answers are in")
    }
}

impl Gpu {
    /// Records a read of these bytes as they are now.
    pub fn read(&self, buffer: &Buffer, bytes: Range<usize>) -> Result<Readback> {
        self.check()?;
        let (mut sources, mut stretches, mut at) = (Vec::new(), Vec::new(), bytes.start);
        while at < bytes.end || sources.is_empty() {
            let (page, start) = (buffer.pages()[at / self.page_bytes()].first(), at % self.page_bytes());
            let len = (bytes.end - at).min(page.len - start).min(TRANSFER_BYTES - start % 4);
            sources.push((page.block.raw.clone(), start as u64 / 4 * 4));
            stretches.push(start..start + len);
            at += len;
        }
        let pages: Vec<_> = buffer.pages().iter().map(Buffer::first).collect();
        let mut staging = Vec::new();
        for stretch in &stretches {
            staging.push(self.insisting(bytes.len(), || self.staging_block(within_words(stretch).end))?);
        }
        let queue = &mut *self.queue.lock();
        let doubts = queue.admit(self, &pages, &staging);
        let readback = Readback::new(self, staging, &stretches, doubts);
        if readback.0.doubts == LOST {
            readback.0.arrive();
        } else {
            queue.read(self, sources, readback.clone());
        }
        Ok(readback)
    }

    pub(super) fn staging_block(&self, len: usize) -> Option<Block> {
        self.block(&self.staging, len, u64::MAX, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }
}
