//! The routines of `tenrec::fft`.

use super::Buffer;
use super::evaluator::Job;
use crate::Result;
use crate::kernel::fft::Fft;

pub(super) fn run(_: Job, task: &Fft, _: &[&Buffer], _: &mut [&mut Buffer]) -> Result<()> {
    match *task {}
}
