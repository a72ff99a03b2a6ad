//! The routines of `tenrec::linalg`.

use std::sync::Arc;

use crate::Result;
use crate::gpu::launch::Job;
use crate::gpu::{Buffer, Gpu};
use crate::kernel::linalg::Linalg;

pub(super) fn reserved_bindings(task: &Linalg) -> usize {
    match *task {}
}

pub(super) fn run(_: &Arc<Gpu>, _: Job, task: &Linalg, _: &[&Buffer], _: &[&Buffer]) -> Result<()> {
    match *task {}
}
