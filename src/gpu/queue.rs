//! Collects commands, and submits many as one batch.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use wgpu::BufferUsages;

use super::buffer::{Block, create};
use super::launch::Caches;
use super::watch::Doubts;
use super::{Gpu, Readback};
use crate::{KernelProfile, Result, Stats};

/// The most bytes of parameters that one dispatch can have.
pub(super) const PARAMS_BYTES: usize = 16 << 10;
const RING_BYTES: usize = 128 << 10;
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
}

enum Command {
    /// With the offset of its parameters in the ring, if it has any.
    Dispatch(Dispatch, Option<u32>),
    Read(Vec<(wgpu::Buffer, u64)>, Readback),
    /// All of the first buffer goes to the second, at the offset.
    Copy(wgpu::Buffer, wgpu::Buffer, u64),
}

/// The kernels of one batch, with their timestamps if the device has them.
type Timings = (Vec<KernelProfile>, Option<Readback>);

pub(super) struct Queue {
    raw: wgpu::Queue,
    /// Holds the parameters of every dispatch in a batch.
    pub ring: wgpu::Buffer,
    params: Vec<u32>,
    commands: Vec<Command>,
    uploaded: usize,
    work: u64,
    /// A browser gives no indices, and cannot be waited for.
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    profile: Option<Vec<Timings>>,
    /// The pool's time at the last submit.
    pub submitted_at: u64,
    pub caches: Caches,
    pub totals: Stats,
}

impl Queue {
    pub fn new(device: &wgpu::Device, raw: wgpu::Queue) -> Self {
        Self {
            raw,
            ring: create(device, RING_BYTES + PARAMS_BYTES, BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            params: Vec::new(),
            commands: Vec::new(),
            uploaded: 0,
            work: 0,
            in_flight: VecDeque::new(),
            profile: None,
            submitted_at: 0,
            caches: Caches::default(),
            totals: Stats::default(),
        }
    }

    pub fn dispatch(&mut self, gpu: &Gpu, dispatch: Dispatch, params: &[u32], doubts: &[u64]) {
        if !doubts.is_empty() || self.work + dispatch.work > gpu.work_limit {
            self.submit(gpu);
        }
        self.totals.kernels += 1;
        self.work += dispatch.work;
        let offset = (!params.is_empty()).then_some(4 * self.params.len() as u32);
        self.params.extend(params);
        self.params.resize(self.params.len().next_multiple_of(256 / 4), 0);
        self.push(gpu, Command::Dispatch(dispatch, offset), doubts);
    }

    pub fn read(&mut self, gpu: &Gpu, sources: Vec<(wgpu::Buffer, u64)>, readback: Readback, doubts: &[u64]) {
        if !doubts.is_empty() {
            self.submit(gpu);
        }
        self.push(gpu, Command::Read(sources, readback), doubts);
    }

    /// A command with `doubts` goes in a batch of its own, since a batch with one invalid buffer does nothing.
    fn push(&mut self, gpu: &Gpu, command: Command, doubts: &[u64]) {
        self.commands.push(command);
        if !doubts.is_empty() || self.commands.len() >= BATCH_COMMANDS || 4 * self.params.len() > RING_BYTES {
            self.submit_despite(gpu, doubts.into());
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
        self.push(gpu, Command::Copy(staging, target.clone(), offset), &[]);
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
        if !self.commands.is_empty() || self.uploaded > 0 {
            self.submit_despite(gpu, Doubts::new());
        }
    }

    fn submit_despite(&mut self, gpu: &Gpu, doubts: Doubts) {
        // A browser would only log an error, and the outputs would then hold stale bytes.
        let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        if !self.params.is_empty() {
            self.raw.write_buffer(&self.ring, 0, bytemuck::cast_slice(&self.params));
        }
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let (timestamps, spent) = self.encode(gpu, &mut encoder).unzip();
        self.in_flight.extend(self.raw.submit([encoder.finish()]));
        if let Some((queries, resolved)) = spent {
            queries.destroy();
            resolved.destroy();
        }
        gpu.watch.work(scope, doubts);
        self.totals.submits += 1;

        let mut kernels = Vec::new();
        for command in self.commands.drain(..) {
            match command {
                Command::Read(.., readback) => readback.map(),
                Command::Copy(..) => {}
                Command::Dispatch(dispatch, _) => {
                    kernels.extend(self.profile.is_some().then_some(dispatch.about))
                }
            }
        }
        timestamps.iter().for_each(Readback::map);
        if let Some(profile) = &mut self.profile {
            profile.push((kernels, timestamps));
        }
        self.params.clear();
        (self.uploaded, self.work) = (0, 0);
        self.submitted_at = gpu.pool.lock().now();
        if self.in_flight.len() > BATCHES_IN_FLIGHT {
            gpu.wait_for(self.in_flight.pop_front());
        }
    }

    /// Puts neighbouring dispatches in one pass, unless they are to be timed, and then returns their times, with
    /// what is to be destroyed after the submit.
    fn encode(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Option<(Readback, (wgpu::QuerySet, wgpu::Buffer))> {
        let is_dispatch = |command: &Command| matches!(command, Command::Dispatch(..));
        let count = 2 * self.commands.iter().filter(|command| is_dispatch(command)).count() as u32;
        let timed = self.profile.is_some()
            && count > 0
            && gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let queries = timed.then(|| gpu.device.create_query_set(&descriptor));
        let mut passes = 0;
        for commands in self.commands.chunk_by(|a, b| !timed && is_dispatch(a) && is_dispatch(b)) {
            if let [Command::Read(sources, readback)] = commands {
                readback.encode(encoder, sources);
                continue;
            }
            if let [Command::Copy(staging, target, offset)] = commands {
                encoder.copy_buffer_to_buffer(staging, 0, target, *offset, staging.size());
                continue;
            }
            let timestamp_writes = queries.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * passes),
                end_of_pass_write_index: Some(2 * passes + 1),
            });
            passes += 1;
            let mut pass =
                encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for command in commands {
                if let Command::Dispatch(Dispatch { pipeline, bindings, grid, .. }, params) = command {
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, bindings, params.as_slice());
                    pass.dispatch_workgroups(grid[0], grid[1], grid[2]);
                }
            }
        }
        let (queries, bytes) = (queries?, 8 * count as usize);
        let resolved = create(&gpu.device, bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        encoder.resolve_query_set(&queries, 0..count, &resolved, 0);
        let readback = Readback::new(gpu, std::slice::from_ref(&(0..bytes)), Doubts::new())?;
        readback.encode(encoder, &[(resolved.clone(), 0)]);
        Some((readback, (queries, resolved)))
    }
}

impl Gpu {
    pub fn start_profile(&self) {
        let mut queue = self.queue.lock();
        queue.submit(self);
        queue.profile = Some(Vec::new());
    }

    /// Ends the profile at once, and gives its kernels when they have run.
    pub fn stop_profile(self: &Arc<Self>) -> impl Future<Output = Result<Vec<KernelProfile>>> + use<> {
        let finished = self.finish();
        let mut queue = self.queue.lock();
        let (batches, period) =
            (queue.profile.take().unwrap_or_default(), f64::from(queue.raw.get_timestamp_period()));
        async move {
            finished.await?;
            let mut all = Vec::new();
            for (mut kernels, timestamps) in batches {
                if let Some(timestamps) = timestamps {
                    let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(timestamps.bytes().await?);
                    for (kernel, [start, end]) in kernels.iter_mut().zip(ticks) {
                        kernel.time =
                            Some(Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64));
                    }
                }
                all.extend(kernels);
            }
            Ok(all)
        }
    }
}
