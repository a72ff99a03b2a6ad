//! One piece of work, in parts that threads claim.
//!
//! The caller takes parts itself, helpers join in as they wake, and it only ever waits for a part that is under
//! way. So it needs no helper to start, which a busy page's worker cannot, and it never takes up other work
//! while it holds a tensor's lock, as it would if it waited in rayon.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use super::{Mutex, Work};
use crate::error::{Result, ensure};

struct Round<'a> {
    work: &'a Work<'a>,
    count: usize,
    claimed: AtomicUsize,
    /// The first of the parts that helpers have taken.
    end: AtomicUsize,
    outcome: Mutex<Result<()>>,
}

impl Round<'_> {
    /// The caller takes parts from the front and helpers from the back, so that from one kernel to the next a
    /// core tends to get the memory that is in its own cache.
    fn take_parts(&self, is_caller: bool) {
        let mut own = 0..;
        while self.claimed.fetch_add(1, SeqCst) < self.count {
            let index = own.next().filter(|_| is_caller).unwrap_or_else(|| self.end.fetch_sub(1, SeqCst) - 1);
            if let failure @ Err(_) = (self.work)(index) {
                *self.outcome.lock() = failure;
            }
        }
    }
}

/// Whether a condition holds within a few microseconds. A thread that yielded at once would see it that much later.
pub(super) fn soon(holds: impl Fn() -> bool) -> bool {
    (0..256).any(|_| {
        std::hint::spin_loop();
        holds()
    })
}

/// Admits helpers to a round, which lies on its caller's stack.
pub(super) struct Gate {
    round: AtomicPtr<()>,
    visitors: AtomicUsize,
    abandoned: AtomicBool,
}

impl Gate {
    pub const fn new() -> Self {
        Self {
            round: AtomicPtr::new(std::ptr::null_mut()),
            visitors: AtomicUsize::new(0),
            abandoned: AtomicBool::new(false),
        }
    }

    /// Computes `count` parts, with whichever helpers `invite` brings to [`Gate::visit`] in time.
    pub fn host(&self, count: usize, work: &Work, invite: impl FnOnce()) -> Result<()> {
        struct Open<'a>(&'a Gate);
        impl Drop for Open<'_> {
            fn drop(&mut self) {
                self.0.close();
            }
        }

        let round = Round { work, count, claimed: 0.into(), end: count.into(), outcome: Mutex::new(Ok(())) };
        let address = (&raw const round).cast_mut().cast();
        if self.round.compare_exchange(std::ptr::null_mut(), address, SeqCst, SeqCst).is_err() {
            return (0..count).try_for_each(work);
        }
        let open = Open(self);
        invite();
        round.take_parts(true);
        drop(open);
        ensure!(!self.abandoned.swap(false, SeqCst), Device, "threads", "one has failed: a bug in tenrec");
        round.outcome.into_inner()
    }

    /// Admits no more helpers, and waits for those that are in.
    fn close(&self) {
        self.round.store(std::ptr::null_mut(), SeqCst);
        while !soon(|| self.visitors.load(SeqCst) == 0) {
            std::thread::yield_now();
        }
    }

    /// Takes parts of the round, if there is one. A helper that panics here must [`Gate::abandon`] it.
    pub fn visit(&self) {
        self.visitors.fetch_add(1, SeqCst);
        // SAFETY: `host` clears the pointer, and then keeps the round alive until it has no visitors.
        if let Some(round) = unsafe { self.round.load(SeqCst).cast::<Round>().as_ref() } {
            round.take_parts(false);
        }
        self.visitors.fetch_sub(1, SeqCst);
    }

    /// Fails the round, which would otherwise wait for ever for a helper that has panicked.
    pub fn abandon(&self) {
        self.abandoned.store(true, SeqCst);
        self.visitors.fetch_sub(1, SeqCst);
    }
}
