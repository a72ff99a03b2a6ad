//! The routines of `tenrec::linalg`.

use super::Buffer;
use super::evaluator::Job;
use crate::Result;
use crate::kernel::linalg::Linalg;

pub(super) fn run(_: Job, task: &Linalg, _: &[&Buffer], _: &mut [&mut Buffer]) -> Result<()> {
    match *task {}
}
