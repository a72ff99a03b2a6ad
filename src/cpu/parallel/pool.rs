//! The threads of a native program: rayon's, which it may share with the rest of its work.

use std::sync::Arc;

pub(in crate::cpu) use parking_lot::Mutex;
pub(crate) use rayon::current_num_threads as threads;

use super::Work;
use super::round::Gate;

pub(super) fn spread(count: usize, helpers: usize, work: &Work) -> crate::Result<()> {
    let gate = Arc::new(Gate::new());
    gate.host(count, work, || {
        for gate in std::iter::repeat_n(gate.clone(), helpers) {
            rayon::spawn(move || {
                std::panic::catch_unwind(|| gate.visit()).unwrap_or_else(|_| gate.abandon())
            });
        }
    })
}
