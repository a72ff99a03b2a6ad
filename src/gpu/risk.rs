//! Works out what is lost if a browser refuses memory that commands have already been given.
//!
//! A refused buffer is invalid, and a batch that uses one does nothing at all. So a batch that uses an unanswered
//! allocation is *at risk*, and each page carries as its doubts the batches that its contents depend on.
//!
//! Later batches run on what a failed one left unwritten. That only harms a write into good contents, so such a write
//! is *guarded*: the GPU itself skips it if a batch before it has failed.

use wgpu::BufferUsages;

use super::buffer::{Block, Page, create};
use super::doubt::{ANSWERS_LATE, Doubts, Standing};
use super::queue::Queue;
use super::watch::{LOST, Watch};
use super::{Buffer, Gpu};

/// From this size, a command on an unanswered allocation has a batch to itself, and so takes no other down with it.
/// For smaller ones that would be too slow.
const ALONE_BYTES: u64 = 4 << 20;

/// The state of the batch that is being filled.
pub(super) struct Risk {
    batch: u64,
    /// The oldest unanswered allocation that it uses.
    oldest: Option<u64>,
    /// Whether its one command is to stay alone.
    alone: bool,
    /// Whether its results have been called sound, so that it must not be put at risk.
    sealed: bool,
    /// The last batch that began with none before it at risk.
    epoch: u64,
    guarding: bool,
    /// The first holds one until a batch of this epoch fails, and then zero. Each batch at risk hands it on.
    relay: [wgpu::Buffer; 2],
}

impl Risk {
    pub fn new(device: &wgpu::Device) -> Self {
        let relay = [(); 2].map(|()| create(device, 4, BufferUsages::COPY_SRC | BufferUsages::COPY_DST));
        Self { batch: 1, oldest: None, alone: false, sealed: false, epoch: 1, guarding: false, relay }
    }

    /// The doubts of what depends on this batch alone.
    pub fn doubts(&self) -> Doubts {
        self.batch..self.batch + 1
    }

    pub fn is_at_risk(&self) -> bool {
        self.oldest.is_some()
    }

    /// Whether the GPU is to decide if a dispatch that has been admitted runs.
    pub fn is_conditional(&self) -> bool {
        ANSWERS_LATE && self.guarding && self.epoch < self.batch
    }

    /// Copies a one to `offset` in `target`, or a zero if an earlier batch has failed.
    pub fn condition(&self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::Buffer, offset: u64) {
        encoder.copy_buffer_to_buffer(&self.relay[0], 0, target, offset, 4);
    }

    /// Ends the batch. If that is at risk, it gives its number and its oldest allocation.
    pub fn close(&mut self, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder) -> Option<(u64, u64)> {
        let risk = self.oldest.take().map(|oldest| (self.batch, oldest));
        if risk.is_some() {
            if self.epoch == self.batch {
                queue.write_buffer(&self.relay[0], 0, &1u32.to_le_bytes());
            }
            // The zero is written whatever becomes of the batch, and the copy over it is not.
            queue.write_buffer(&self.relay[1], 0, &[0; 4]);
            self.condition(encoder, &self.relay[1], 0);
            self.relay.swap(0, 1);
        }
        (self.batch, self.sealed) = (self.batch + 1, false);
        risk
    }

    /// Whatever it calls sound stays so.
    fn standing(&mut self, watch: &Watch, doubts: &Doubts) -> Standing {
        let standing = watch.standing(doubts);
        self.sealed |= standing == Standing::Sound && doubts.end > self.batch;
        standing
    }
}

impl Queue {
    /// Makes way for a command on these pages and staging blocks, and gives the doubts of what it writes.
    /// If those are [`LOST`], it must be left out.
    pub fn admit(&mut self, gpu: &Gpu, pages: &[&Page], staging: &[Block]) -> Doubts {
        if !ANSWERS_LATE {
            return Doubts::default();
        }
        // A profile's timestamps are allocated as the batch goes.
        let (mut oldest, mut alone) = (if self.profile.is_some() { 0 } else { u64::MAX }, false);
        for block in pages.iter().map(|page| &page.block).chain(staging) {
            match (gpu.watch.granted(block.question), block.question) {
                (Standing::Lost, _) => return LOST,
                (Standing::Doubted, Some(number)) => {
                    oldest = oldest.min(number);
                    alone |= block.raw.size() >= ALONE_BYTES;
                }
                _ => {}
            }
        }
        let at_risk = oldest < u64::MAX;
        if alone || self.risk.alone || (at_risk && self.risk.sealed) {
            self.submit(gpu);
        }
        let (begins, open, risk) = (self.is_empty(), gpu.watch.open(), &mut self.risk);
        if begins && open.is_empty() {
            risk.epoch = risk.batch;
        }
        let mut all = if risk.guarding { risk.epoch } else { risk.batch }..risk.batch + 1;
        for page in pages {
            let doubts = &*page.doubts.lock();
            match gpu.watch.standing(doubts) {
                Standing::Lost => return LOST,
                Standing::Doubted => all.start = all.start.min(doubts.start.max(open.start)),
                Standing::Sound => {}
            }
        }
        if gpu.watch.standing(&all) == Standing::Lost {
            return LOST;
        }
        risk.alone = alone;
        if at_risk {
            (risk.oldest, risk.sealed) = (Some(oldest.min(risk.oldest.unwrap_or(oldest))), false);
            gpu.watch.risk(risk.batch);
        }
        all
    }
}

impl Gpu {
    /// That of a buffer's contents.
    pub fn standing(&self, buffer: &Buffer) -> Standing {
        let risk = &mut self.queue.lock().risk;
        buffer.pages().iter().map(Buffer::first).fold(Standing::Sound, |worst, page| {
            let written = risk.standing(&self.watch, &page.doubts.lock());
            worst.max(written).max(self.watch.granted(page.block.question))
        })
    }

    /// That of all the work so far.
    pub fn overall_standing(&self) -> Standing {
        self.queue.lock().risk.standing(&self.watch, &(1..u64::MAX))
    }

    /// The doubts that still matter to a buffer's contents.
    pub fn doubts(&self, buffer: &Buffer) -> Doubts {
        let risk = &mut self.queue.lock().risk;
        let each = buffer.pages().iter().map(|page| page.first().doubts.lock().clone());
        each.filter(|doubts| risk.standing(&self.watch, doubts) != Standing::Sound)
            .reduce(|a, b| if a == LOST || b == LOST { LOST } else { a.start.min(b.start)..a.end.max(b.end) })
            .unwrap_or_default()
    }

    /// Starts or stops guarding dispatches. A guarded one runs on good data or not at all.
    pub fn guard(&self, guarding: bool) {
        self.queue.lock().risk.guarding = guarding;
    }
}
