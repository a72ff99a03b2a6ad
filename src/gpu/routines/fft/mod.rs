//! The routines of `tenrec::fft`.

use std::sync::Arc;

use crate::Result;
use crate::gpu::launch::Job;
use crate::gpu::{Buffer, Gpu};
use crate::kernel::fft::Fft;

pub(super) fn reserved_bindings(task: &Fft) -> usize {
    match *task {}
}

pub(super) fn run(_: &Arc<Gpu>, _: Job, task: &Fft, _: &[&Buffer], _: &[&Buffer]) -> Result<()> {
    match *task {}
}
