//! Faults that only the data shows, such as an index out of range.
//!
//! The CPU knows at once. On the GPU, a check is a small reduction whose answer comes back later. Checks
//! are numbered, a value carries the numbers of those that it depends on, and a read looks them up.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::value::{Value, View};
use crate::gpu::{Readback, Standing};
use crate::kernel::{Fold, Op};
use crate::{Error, Result, Scalar};

type Verdict = Box<dyn FnOnce(&[u8]) -> Result<()> + Send>;

/// The checks of one GPU.
#[derive(Default)]
pub(super) struct Ledger {
    /// The number of the first of `waiting`. All earlier checks are settled.
    settled: u64,
    waiting: VecDeque<(Readback, Verdict)>,
    /// By rising number.
    failed: Vec<(u64, Error)>,
}

impl Ledger {
    fn settle(&mut self) {
        while self.waiting.front().is_some_and(|(answer, _)| answer.peek().is_some()) {
            let (answer, verdict) = self.waiting.pop_front().expect("there is a front");
            if let Some(Err(error)) = answer.peek().map(|bytes| bytes.and_then(verdict)) {
                self.failed.push((self.settled, error));
            }
            self.settled += 1;
        }
    }

    fn first_failure(&self, checks: &Range<u64>) -> Option<&Error> {
        let (number, error) =
            self.failed.get(self.failed.partition_point(|&(number, _)| number < checks.start))?;
        (*number < checks.end).then_some(error)
    }
}

/// A set of checks, as sorted ranges: the checks of a training loop are one range however long it runs.
#[derive(Clone, Default)]
pub(super) struct Faults(Option<Arc<[Range<u64>]>>);

impl Faults {
    /// Adds the checks that `value` depends on, and forgets those that have passed.
    #[inline]
    pub fn union(self, value: &Value) -> Self {
        match (&self.0, &value.faults.0, &value.device.0) {
            (Some(own), Some(other), Some(gpu)) if own != other => {
                let mut all = [&own[..], &other[..]].concat();
                all.sort_by_key(|checks| checks.start);
                all.dedup_by(|next, last| {
                    let touches = next.start <= last.end;
                    last.end = if touches { last.end.max(next.end) } else { last.end };
                    touches
                });
                let ledger = gpu.ledger.lock();
                all.retain(|checks| checks.end > ledger.settled || ledger.first_failure(checks).is_some());
                Self((!all.is_empty()).then(|| all.into()))
            }
            (None, ..) => value.faults.clone(),
            _ => self,
        }
    }
}

impl Value {
    /// A check needs memory too, and a value is lost with it.
    pub(super) fn standing_of_checks(&self) -> Standing {
        let (Some(checks), Some(gpu)) = (&self.faults.0, &self.device.0) else { return Standing::Sound };
        let ledger = &mut *gpu.ledger.lock();
        ledger.settle();
        let mut failures = checks.iter().filter_map(|checks| ledger.first_failure(checks));
        if failures.any(|error| error.code() == "out-of-memory") {
            Standing::Lost
        } else if checks[checks.len() - 1].end > ledger.settled {
            gpu.lane.overall_standing().min(Standing::Doubted)
        } else {
            Standing::Sound
        }
    }

    /// Fails with the first fault that it depends on. The device's work must have been submitted.
    pub(super) fn verdict(&self) -> impl Future<Output = Result<()>> + use<> {
        let watched = self.faults.0.clone().zip(self.device.0.clone());
        async move {
            let Some((checks, gpu)) = watched else { return Ok(()) };
            let end = checks[checks.len() - 1].end;
            loop {
                let next = {
                    let mut ledger = gpu.ledger.lock();
                    ledger.settle();
                    match ledger.waiting.front() {
                        Some((answer, _)) if ledger.settled < end => answer.clone(),
                        _ => {
                            return checks
                                .iter()
                                .find_map(|checks| ledger.first_failure(checks))
                                .cloned()
                                .map_or(Ok(()), Err);
                        }
                    }
                };
                // If it fails, that is the fault of its own check.
                drop(next.bytes().await);
            }
        }
    }
}

impl View {
    /// These elements, on the condition that `judge` accepts the greatest element of `witness`.
    pub fn guarded(
        &self,
        witness: &Self,
        judge: impl FnOnce(Scalar) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        if witness.layout.numel() == 0 {
            return Ok(self.clone());
        }
        let all = &vec![true; witness.layout.rank()];
        let greatest = witness.with_layout(witness.layout.unbroadcast()).reduce(Fold::Max, all)?;
        let (dtype, buffer) = (greatest.dtype(), greatest.value.force()?);
        let verdict = move |bytes: &[u8]| judge(Scalar::from_bytes(bytes, dtype));
        let Some(gpu) = &self.device().0 else {
            return verdict(buffer.cpu().elements()).map(|()| self.clone());
        };
        let mut ledger = gpu.ledger.lock();
        ledger.settle();
        let number = ledger.settled + ledger.waiting.len() as u64;
        ledger.waiting.push_back((gpu.lane.read(buffer.gpu(), 0..dtype.size())?, Box::new(verdict)));
        drop(ledger);
        self.with_faults(Faults(Some(std::iter::once(number..number + 1).collect())))
    }

    /// These elements, spoiled if `other` is.
    pub fn sharing_faults_of(&self, other: &Self) -> Result<Self> {
        if other.value.faults.0.is_none() {
            Ok(self.clone())
        } else {
            self.with_faults(other.value.faults.clone())
        }
    }

    fn with_faults(&self, faults: Faults) -> Result<Self> {
        let base = self.with_layout(self.layout.unbroadcast());
        let (shape, order) = (&base.layout.shape, base.layout.order());
        let marked = Self::apply_in_order(
            Op::Cast,
            std::slice::from_ref(&base),
            shape,
            self.dtype(),
            Some(&order),
            faults,
        )?;
        Ok(marked.with_layout(marked.layout.broadcast_to(&self.layout.shape)))
    }
}
