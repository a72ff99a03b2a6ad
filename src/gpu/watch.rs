//! Keeps track of what the device has said: that it is lost, or has refused some work or memory.
//!
//! Natively it answers at once. A browser answers later, so each question gets a number. Until an allocation
//! is answered it is a *doubt*, which all that is computed from it carries, and which a read looks up.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake, Waker};

use parking_lot::Mutex;

use crate::error::{Result, ensure, error};

/// Work on a doubted buffer is submitted alone, since it would take its whole batch down with it. That is too
/// slow for smaller buffers than this, unless memory has been seen to run out.
const DOUBTED_BYTES: usize = 4 << 20;

/// The numbers of some allocations, in rising order.
pub(super) type Doubts = Vec<u64>;

trait Answer: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<F: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Answer for F {}

enum Question {
    Allocation,
    /// An error fails the device, unless one of these allocations was refused.
    Work(Doubts),
}

#[derive(Default)]
struct Questions {
    /// The number of the first of `waiting`.
    answered: u64,
    waiting: VecDeque<(Pin<Box<dyn Answer>>, Question)>,
    refused: Doubts,
}

impl Questions {
    fn asked(&self) -> u64 {
        self.answered + self.waiting.len() as u64
    }

    fn first_refused(&self, doubts: &[u64]) -> Option<u64> {
        doubts.iter().copied().find(|number| self.refused.binary_search(number).is_ok())
    }
}

#[derive(Default)]
struct Waiters(Mutex<Vec<Waker>>);

impl Wake for Waiters {
    fn wake(self: Arc<Self>) {
        let waiters = std::mem::take(&mut *self.0.lock());
        waiters.into_iter().for_each(Waker::wake);
    }
}

#[derive(Default)]
pub(crate) struct Watch {
    /// Why the device is of no more use.
    failure: OnceLock<String>,
    questions: Mutex<Questions>,
    waiters: Arc<Waiters>,
    /// Whether any allocation is in doubt, or was refused.
    wary: AtomicBool,
    /// Whether one was refused since this was last cleared.
    pub short: AtomicBool,
}

impl Watch {
    pub fn fail(&self, cause: &str) {
        self.failure.get_or_init(|| format!("the GPU has failed: {}", cause.trim()));
    }

    pub fn lose(&self) {
        self.failure.get_or_init(|| "the GPU was lost, with all its tensors; open it again to go on".into());
    }

    /// Fails once the device has.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(error!(Device, "gpu", "{cause}")))
    }

    /// Closes a scope around the library's own work. Errors outside one are those of whoever shares the device.
    pub fn work(&self, scope: wgpu::ErrorScopeGuard, excuses: Doubts) {
        self.questions.lock().waiting.push_back((Box::pin(scope.pop()), Question::Work(excuses)));
        self.answered();
    }

    /// Closes a scope around an allocation. Unless that is refused at once, it gives its doubt, if it has one.
    pub fn allocation(&self, scope: wgpu::ErrorScopeGuard, bytes: usize) -> Option<Option<u64>> {
        let mut answer: Pin<Box<dyn Answer>> = Box::pin(scope.pop());
        if let Poll::Ready(refusal) = answer.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return refusal.is_none().then_some(None);
        }
        let mut questions = self.questions.lock();
        let doubt = (bytes >= DOUBTED_BYTES || !questions.refused.is_empty()).then_some(questions.asked());
        self.wary.fetch_or(doubt.is_some(), Relaxed);
        questions.waiting.push_back((answer, doubt.map_or(Question::Work(vec![]), |_| Question::Allocation)));
        Some(doubt)
    }

    pub fn asked(&self) -> u64 {
        self.questions.lock().asked()
    }

    /// Takes in the answers that have come, and counts them.
    pub fn answered(&self) -> u64 {
        let (questions, waker) = (&mut *self.questions.lock(), Waker::from(self.waiters.clone()));
        while let Some((answer, _)) = questions.waiting.front_mut() {
            let Poll::Ready(error) = answer.as_mut().poll(&mut Context::from_waker(&waker)) else { break };
            match (error, questions.waiting.pop_front()) {
                (Some(_), Some((_, Question::Allocation))) => {
                    questions.refused.push(questions.answered);
                    self.short.store(true, Relaxed);
                }
                (Some(error), Some((_, Question::Work(excuses))))
                    if questions.first_refused(&excuses).is_none() =>
                {
                    self.fail(&error.to_string());
                }
                _ => {}
            }
            questions.answered += 1;
        }
        if questions.waiting.is_empty() && questions.refused.is_empty() {
            self.wary.store(false, Relaxed);
        }
        questions.answered
    }

    /// Waits for the answers to the first `count` questions.
    pub async fn answers(&self, count: u64) {
        std::future::poll_fn(|context| {
            if self.answered() >= count {
                return Poll::Ready(());
            }
            self.waiters.0.lock().push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }

    pub fn is_wary(&self) -> bool {
        self.wary.load(Relaxed)
    }

    /// Adds to `all` the `doubts` that still matter. One refusal stands for any number.
    pub fn gather(&self, all: &mut Doubts, doubts: &[u64]) {
        let questions = self.questions.lock();
        if let Some(refused) = questions.first_refused(all).or(questions.first_refused(doubts)) {
            return *all = vec![refused];
        }
        for &number in doubts.iter().filter(|&&number| number >= questions.answered) {
            if let Err(place) = all.binary_search(&number) {
                all.insert(place, number);
            }
        }
    }

    /// Fails if one of these allocations is known to have been refused.
    pub fn granted(&self, doubts: &[u64]) -> Result<()> {
        ensure!(
            self.questions.lock().first_refused(doubts).is_none(),
            OutOfMemory,
            "read",
            "the GPU ran out of memory for this tensor, or for one that it was made from"
        );
        Ok(())
    }
}
