//! The threads in wasm: workers that the npm package starts on the same memory.

#![cfg_attr(not(feature = "js"), allow(dead_code))]

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};

/// A page's thread may not sleep, even for a lock.
pub(in crate::cpu) use spin::Mutex;

use super::Work;
use super::round::Gate;

/// How often a worker looks for a new round before it sleeps, which spans the gaps between a model's kernels.
const SPINS: usize = 500_000;

static THREADS: AtomicUsize = AtomicUsize::new(1);
static WORKERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());
static ROUNDS: AtomicUsize = AtomicUsize::new(0);
static GATE: Gate = Gate::new();

pub(crate) fn threads() -> usize {
    THREADS.load(SeqCst)
}

/// Lets this many threads take part: the caller, and the first workers.
pub(crate) fn set_threads(count: usize) {
    THREADS.store(count, SeqCst);
}

pub(super) fn spread(count: usize, helpers: usize, work: &Work) -> crate::Result<()> {
    GATE.host(count, work, || {
        ROUNDS.fetch_add(1, SeqCst);
        WORKERS.lock().iter().take(helpers).for_each(Thread::unpark);
    })
}

/// The life of a worker.
pub(crate) fn serve() -> ! {
    let number = {
        let mut workers = WORKERS.lock();
        workers.push(thread::current());
        workers.len()
    };
    let mut seen = ROUNDS.load(SeqCst);
    loop {
        if !(number < threads() && (0..SPINS).any(|_| ROUNDS.load(SeqCst) != seen)) {
            thread::park();
        }
        seen = ROUNDS.load(SeqCst);
        if number < threads() {
            GATE.visit();
        }
    }
}

/// What a worker does after a trap.
pub(crate) fn abandon_round() {
    GATE.abandon();
}
