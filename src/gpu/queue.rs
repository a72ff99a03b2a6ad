//! Collects commands, and submits many as one batch.

use std::collections::VecDeque;

use wgpu::BufferUsages;

use super::buffer::{Block, Page, create};
use super::cache::Caches;
use super::doubt::ANSWERS_LATE;
use super::profile::{Timer, Timings};
use super::risk::Risk;
use super::watch::LOST;
use super::{Gpu, Readback};
use crate::{KernelProfile, Stats};

/// The most bytes of parameters that one dispatch can have.
pub(super) const PARAMS_BYTES: usize = 16 << 10;
const RING_BYTES: usize = 128 << 10;
/// That of the offsets in the ring.
const ALIGNMENT: usize = 256;
/// A batch goes once it holds this much, so that the GPU is not left idle and uploads do not pile up.
const BATCH_COMMANDS: usize = 256;
const BATCH_UPLOAD_BYTES: usize = 64 << 20;
/// The most bytes in one copy to or from the host, each of which needs as many again on the way.
pub(super) const TRANSFER_BYTES: usize = 32 << 20;
/// Natively, a program that never reads waits here rather than queueing work without bound.
const BATCHES_IN_FLIGHT: usize = 8;

pub(super) struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub bindings: wgpu::BindGroup,
    pub grid: [u32; 3],
    pub about: KernelProfile,
    /// About how many multiply-adds it is worth.
    pub work: u64,
    /// Whether its pipeline or its bindings are new, so that the device has yet to accept them.
    pub is_untried: bool,
}

enum Command {
    /// With the offsets in the ring of its parameters, if it has any, and of its grid, if that is conditional.
    Dispatch {
        dispatch: Dispatch,
        params: Option<u32>,
        grid: Option<u32>,
    },
    Read(Vec<(wgpu::Buffer, u64)>, Readback),
    /// All of the first buffer goes to the second, at the offset.
    Copy(wgpu::Buffer, wgpu::Buffer, u64),
}

impl Command {
    fn is_dispatch(&self) -> bool {
        matches!(self, Self::Dispatch { .. })
    }

    /// Whether the device may refuse it, though it has the memory.
    fn is_untried(&self) -> bool {
        matches!(self, Self::Dispatch { dispatch, grid, .. } if dispatch.is_untried || grid.is_some())
    }
}

pub(super) struct Queue {
    pub raw: wgpu::Queue,
    /// Holds the parameters of every dispatch in a batch, and the grids that are conditional.
    pub ring: wgpu::Buffer,
    params: Vec<u32>,
    /// What the ring is known to start with. The steps of a loop mostly repeat it.
    in_ring: Vec<u32>,
    commands: Vec<Command>,
    uploaded: usize,
    work: u64,
    /// A browser gives no indices, and cannot be waited for.
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    pub profile: Option<Vec<Timings>>,
    pub risk: Risk,
    /// The pool's time at the last submit.
    pub submitted_at: u64,
    pub caches: Caches,
    pub totals: Stats,
}

impl Queue {
    pub fn new(device: &wgpu::Device, raw: wgpu::Queue) -> Self {
        let mut usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        usage.set(BufferUsages::INDIRECT, ANSWERS_LATE);
        Self {
            raw,
            ring: create(device, RING_BYTES + PARAMS_BYTES, usage),
            params: Vec::new(),
            in_ring: Vec::new(),
            commands: Vec::new(),
            uploaded: 0,
            work: 0,
            in_flight: VecDeque::new(),
            profile: None,
            risk: Risk::new(device),
            submitted_at: 0,
            caches: Caches::default(),
            totals: Stats::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Adds a dispatch that binds `pages`, and `writes` some of them, by index.
    pub fn dispatch(
        &mut self,
        gpu: &Gpu,
        dispatch: Dispatch,
        params: &[u32],
        pages: &[&Page],
        writes: &dyn Fn(usize) -> bool,
    ) {
        if self.work + dispatch.work > gpu.work_limit {
            self.submit(gpu);
        }
        let doubts = self.admit(gpu, pages, &[]);
        if ANSWERS_LATE {
            (0..pages.len()).filter(|&n| writes(n)).for_each(|n| *pages[n].doubts.lock() = doubts.clone());
        }
        if doubts == LOST {
            return;
        }
        self.totals.kernels += 1;
        self.work += dispatch.work;
        let grid = self.risk.is_conditional().then(|| self.store(&dispatch.grid));
        let params = (!params.is_empty()).then(|| self.store(params));
        self.push(gpu, Command::Dispatch { dispatch, params, grid });
    }

    /// Adds words to the ring, and gives their offset.
    fn store(&mut self, words: &[u32]) -> u32 {
        let offset = 4 * self.params.len() as u32;
        self.params.extend(words);
        self.params.resize(self.params.len().next_multiple_of(ALIGNMENT / 4), 0);
        offset
    }

    /// Adds a read that has been admitted.
    pub fn read(&mut self, gpu: &Gpu, sources: Vec<(wgpu::Buffer, u64)>, readback: Readback) {
        self.push(gpu, Command::Read(sources, readback));
    }

    fn push(&mut self, gpu: &Gpu, command: Command) {
        self.commands.push(command);
        if self.commands.len() >= BATCH_COMMANDS || 4 * self.params.len() + ALIGNMENT > RING_BYTES {
            self.submit(gpu);
        }
    }

    pub fn upload(&mut self, gpu: &Gpu, target: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        let (words, rest) = bytes.split_at(bytes.len() / 4 * 4);
        if !words.is_empty() {
            self.raw.write_buffer(target, offset, words);
        }
        if !rest.is_empty() {
            let last: [u8; 4] = std::array::from_fn(|n| rest.get(n).copied().unwrap_or(0));
            self.raw.write_buffer(target, offset + words.len() as u64, &last);
        }
        // Even a tiny upload holds a staging buffer of its own until the submit.
        self.count_upload(gpu, bytes.len().max(64 << 10));
    }

    /// An upload that is already in a staging buffer.
    pub fn copy(&mut self, gpu: &Gpu, staging: wgpu::Buffer, target: &wgpu::Buffer, offset: u64) {
        let bytes = staging.size() as usize;
        self.push(gpu, Command::Copy(staging, target.clone(), offset));
        self.count_upload(gpu, bytes);
    }

    fn count_upload(&mut self, gpu: &Gpu, bytes: usize) {
        self.uploaded += bytes;
        if self.uploaded >= BATCH_UPLOAD_BYTES {
            self.submit(gpu);
        }
    }

    /// Destroys blocks, once the commands that may use them are on their way.
    pub fn retire(&mut self, gpu: &Gpu, blocks: &[Block]) {
        self.submit(gpu);
        self.caches.forget(blocks);
        blocks.iter().for_each(|block| block.raw.destroy());
    }

    pub fn submit(&mut self, gpu: &Gpu) {
        if self.commands.is_empty() && self.uploaded == 0 {
            return;
        }
        // A browser would only log an error, and the outputs would then hold stale bytes. Asking costs as much as
        // the submit, and what the device has accepted once it accepts again.
        let may_fail = self.risk.is_at_risk() || self.commands.iter().any(Command::is_untried);
        let scope = may_fail.then(|| gpu.device.push_error_scope(wgpu::ErrorFilter::Validation));
        if !self.in_ring.starts_with(&self.params) {
            self.raw.write_buffer(&self.ring, 0, bytemuck::cast_slice(&self.params));
            std::mem::swap(&mut self.in_ring, &mut self.params);
        }
        let timer = self.profile.as_ref().and_then(|_| {
            Timer::new(
                gpu,
                self.commands.iter().filter(|command| command.is_dispatch()).count(),
                self.risk.doubts(),
            )
        });
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.encode(&mut encoder, timer.as_ref());
        let risk = self.risk.close(&self.raw, &mut encoder);
        self.in_flight.extend(self.raw.submit([encoder.finish()]));
        if let Some(scope) = scope {
            gpu.watch.work(scope, risk);
            // The GPU itself writes to conditional grids.
            self.in_ring.clear();
        }
        gpu.watch.answered();
        self.totals.submits += 1;

        let mut kernels = Vec::new();
        for command in self.commands.drain(..) {
            match command {
                Command::Read(.., readback) => readback.map(),
                Command::Copy(..) => {}
                Command::Dispatch { dispatch, .. } => {
                    kernels.extend(self.profile.is_some().then_some(dispatch.about))
                }
            }
        }
        if let Some(profile) = &mut self.profile {
            profile.push((kernels, timer.map(Timer::finish)));
        }
        self.params.clear();
        (self.uploaded, self.work) = (0, 0);
        self.submitted_at = gpu.pool.lock().now();
        if self.in_flight.len() > BATCHES_IN_FLIGHT {
            gpu.wait_for(self.in_flight.pop_front());
        }
    }

    /// Puts neighbouring dispatches in one pass, unless they are to be timed.
    fn encode(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&Timer>) {
        for command in &self.commands {
            if let Command::Dispatch { grid: Some(offset), .. } = *command {
                // The library's own grids are one layer deep, so the condition can be their depth.
                self.risk.condition(encoder, &self.ring, u64::from(offset) + 8);
            }
        }
        let mut passes = 0;
        for commands in self.commands.chunk_by(|a, b| timer.is_none() && a.is_dispatch() && b.is_dispatch()) {
            match &commands[0] {
                Command::Read(sources, readback) => readback.encode(encoder, sources),
                Command::Copy(staging, target, offset) => {
                    encoder.copy_buffer_to_buffer(staging, 0, target, *offset, staging.size());
                }
                Command::Dispatch { .. } => {
                    let timestamp_writes = timer.map(|timer| timer.around(passes));
                    let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                    self.encode_pass(encoder.begin_compute_pass(&descriptor), commands);
                    passes += 1;
                }
            }
        }
        if let Some(timer) = timer {
            timer.resolve(encoder, passes);
        }
    }

    fn encode_pass(&self, mut pass: wgpu::ComputePass, commands: &[Command]) {
        let mut current = None;
        for command in commands {
            if let Command::Dispatch { dispatch, params, grid } = command {
                if current.replace(&dispatch.pipeline) != Some(&dispatch.pipeline) {
                    pass.set_pipeline(&dispatch.pipeline);
                }
                pass.set_bind_group(0, &dispatch.bindings, params.as_slice());
                match (*grid, dispatch.grid) {
                    (Some(offset), _) => pass.dispatch_workgroups_indirect(&self.ring, offset.into()),
                    (None, [x, y, z]) => pass.dispatch_workgroups(x, y, z),
                }
            }
        }
    }
}
