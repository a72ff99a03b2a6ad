//! Waits for the work that a device has been given.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Gpu;
use crate::Result;

impl Gpu {
    /// Submits the waiting work at once. The future tells whether the device accepted it, and natively
    /// also blocks until it has run.
    pub fn finish(self: &Arc<Self>) -> impl Future<Output = Result<()>> + use<> {
        let (gpu, questions) = (self.clone(), self.flush());
        async move {
            gpu.watch.answers(questions).await;
            if gpu.watch.short.swap(false, Relaxed) {
                gpu.empty_cache();
                // Work that was recorded meanwhile may be lost too, and one error is to tell of it all.
                gpu.watch.answers(gpu.flush()).await;
            }
            gpu.wait_for(None);
            gpu.check()
        }
    }

    /// Like `finish`, but in a browser too the future waits until the work has run.
    pub fn drain(self: &Arc<Self>) -> impl Future<Output = Result<()>> + use<> {
        let finished = self.finish();
        // wgpu's own callback would start wasm-bindgen's executor, which a content security policy may refuse.
        #[cfg(target_family = "wasm")]
        let finished = {
            let (watch, queue) = (self.watch.clone(), &self.queue.lock().raw);
            let done = queue.as_webgpu().expect("a browser has no other backend").on_submitted_work_done();
            let done = done.into_future();
            async move {
                // By the specification, a device that is lost meanwhile says so before this settles.
                done.await.map_or_else(|_| watch.lose(), drop);
                finished.await
            }
        };
        finished
    }

    /// Submits the waiting work, and counts the questions that the device has been asked.
    fn flush(&self) -> u64 {
        self.queue.lock().submit(self);
        self.watch.asked()
    }

    /// Blocks natively until a batch, or else every batch, has run. In a browser it does nothing.
    pub(super) fn wait_for(&self, batch: Option<wgpu::SubmissionIndex>) {
        let poll = || self.device.poll(wgpu::PollType::Wait { submission_index: batch, timeout: None });
        // wgpu panics if the driver loses the device during the wait.
        if !cfg!(target_family = "wasm")
            && !matches!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll)), Ok(Ok(_)))
        {
            self.watch.lose();
        }
    }
}
