//! Lists the kernels that run, and times them if the device can.

use std::sync::Arc;
use std::time::Duration;

use wgpu::BufferUsages;

use super::buffer::create;
use super::doubt::Doubts;
use super::{Gpu, Readback};
use crate::{KernelProfile, Result};

/// The kernels of one batch, with their timestamps if the device has them.
pub(super) type Timings = (Vec<KernelProfile>, Option<Readback>);

/// Takes two timestamps for each pass of one batch.
pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: Readback,
}

impl Timer {
    pub fn new(gpu: &Gpu, passes: usize, doubts: Doubts) -> Option<Self> {
        if passes == 0 || !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let (count, bytes) = (2 * passes as u32, 16 * passes);
        let staging = gpu.staging_block(bytes)?;
        let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let timer = Self {
            queries: gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count,
            }),
            resolved: create(&gpu.device, bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readback: Readback::new(gpu, vec![staging], std::slice::from_ref(&(0..bytes)), doubts),
        };
        gpu.watch.allocation(scope, bytes).map(|_| timer)
    }

    pub fn around(&self, pass: u32) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * pass),
            end_of_pass_write_index: Some(2 * pass + 1),
        }
    }

    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder, passes: u32) {
        encoder.resolve_query_set(&self.queries, 0..2 * passes, &self.resolved, 0);
        self.readback.encode(encoder, &[(self.resolved.clone(), 0)]);
    }

    /// The timestamps, once the batch has been submitted.
    pub fn finish(self) -> Readback {
        self.queries.destroy();
        self.resolved.destroy();
        self.readback.map();
        self.readback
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
