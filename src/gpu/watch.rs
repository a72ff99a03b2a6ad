//! Keeps track of what the device has said: that it is lost, or has refused some work or memory.
//!
//! Natively it answers at once. A browser answers later, so each question gets a number.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake, Waker};

use parking_lot::Mutex;

use super::doubt::{ANSWERS_LATE, Doubts, Standing};
use crate::error::{Result, error};

/// The doubts of contents that are known to be lost. Real batches are numbered from one.
pub(super) const LOST: Doubts = 0..1;

trait Answer: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<F: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Answer for F {}

enum Question {
    Allocation {
        bytes: usize,
    },
    /// An error fails the device.
    Work,
    /// An error only fails the batch, if an allocation from `oldest` on was refused.
    Risk {
        batch: u64,
        oldest: u64,
    },
}

/// A question with its answer to come. Each has its own waiters, so that an answer wakes only those that it concerns.
struct Asked {
    question: Question,
    answer: Pin<Box<dyn Answer>>,
    waiters: Arc<Waiters>,
}

impl Asked {
    fn new(question: Question, scope: wgpu::ErrorScopeGuard) -> Self {
        Self { question, answer: Box::pin(scope.pop()), waiters: Arc::default() }
    }

    fn poll(&mut self) -> Poll<Option<wgpu::Error>> {
        self.answer.as_mut().poll(&mut Context::from_waker(&self.waiters.clone().into()))
    }
}

#[derive(Default)]
struct Questions {
    /// The number of the first of `waiting`.
    answered: u64,
    waiting: VecDeque<Asked>,
    /// The allocations that were refused, in rising order.
    refused: Vec<u64>,
    /// The batches that failed for it, in rising order.
    failed: Vec<u64>,
    /// The batches that may yet fail.
    open: Doubts,
    /// The bytes that were refused, less those that have been given back since.
    owed: usize,
}

impl Questions {
    fn asked(&self) -> u64 {
        self.answered + self.waiting.len() as u64
    }
}

fn any_within(sorted: &[u64], range: &Doubts) -> bool {
    sorted.get(sorted.partition_point(|&number| number < range.start)).is_some_and(|&next| next < range.end)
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
    /// Whether an allocation was refused since this was last cleared.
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
    /// A batch with a `risk` gives its number, and that of the oldest unanswered allocation that it uses.
    pub fn work(&self, scope: wgpu::ErrorScopeGuard, risk: Option<(u64, u64)>) {
        let question = risk.map_or(Question::Work, |(batch, oldest)| Question::Risk { batch, oldest });
        self.questions.lock().waiting.push_back(Asked::new(question, scope));
        self.answered();
    }

    /// Closes a scope around an allocation. Unless that is refused at once, it gives the number of the question,
    /// if the answer is still to come.
    pub fn allocation(&self, scope: wgpu::ErrorScopeGuard, bytes: usize) -> Option<Option<u64>> {
        let mut asked = Asked::new(Question::Allocation { bytes }, scope);
        if let Poll::Ready(refusal) = asked.poll() {
            return refusal.is_none().then_some(None);
        }
        let mut questions = self.questions.lock();
        let number = questions.asked();
        questions.waiting.push_back(asked);
        Some(Some(number))
    }

    pub fn asked(&self) -> u64 {
        self.questions.lock().asked()
    }

    /// Takes in the answers that have come, and counts them.
    pub fn answered(&self) -> u64 {
        let questions = &mut *self.questions.lock();
        while let Some(asked) = questions.waiting.front_mut() {
            let Poll::Ready(error) = asked.poll() else { break };
            let question = &mut asked.question;
            if let Question::Risk { batch, .. } = *question {
                questions.open.start = batch + 1;
            }
            match (error, question) {
                (None, _) => {}
                (_, &mut Question::Allocation { bytes }) => {
                    questions.refused.push(questions.answered);
                    questions.owed = questions.owed.saturating_add(bytes);
                    self.short.store(true, Relaxed);
                }
                (_, &mut Question::Risk { batch, oldest })
                    if any_within(&questions.refused, &(oldest..u64::MAX)) =>
                {
                    questions.failed.push(batch);
                }
                (Some(error), _) => self.fail(&error.to_string()),
            }
            questions.waiting.pop_front();
            questions.answered += 1;
        }
        questions.answered
    }

    /// Waits for the answers to the first `count` questions.
    pub async fn answers(&self, count: u64) {
        std::future::poll_fn(|context| {
            let Some(mut last) = count.checked_sub(self.answered() + 1) else { return Poll::Ready(()) };
            let waiting = &mut self.questions.lock().waiting;
            // Answers mostly come in order. If the last has come early, the wait is for the first.
            if let Poll::Ready(error) = waiting[last as usize].poll() {
                waiting[std::mem::take(&mut last) as usize].answer = Box::pin(std::future::ready(error));
            }
            waiting[last as usize].waiters.0.lock().push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }

    /// Whether the `cached` bytes are to be freed before more are asked for, which counts them as freed. After a refusal
    /// that holds until as many have gone back, so that a program that frees some and tries again is not refused twice.
    pub fn claims(&self, cached: usize) -> bool {
        let owed = &mut self.questions.lock().owed;
        let paid = cached.min(*owed);
        *owed -= paid;
        paid > 0
    }

    /// The batches that may yet fail.
    pub fn open(&self) -> Doubts {
        self.questions.lock().open.clone()
    }

    /// Adds the newest batch to those that may fail.
    pub fn risk(&self, batch: u64) {
        let open = &mut self.questions.lock().open;
        *open = if open.is_empty() { batch } else { open.start }..batch + 1;
    }

    /// That of an allocation, by the number of its question.
    pub fn granted(&self, question: Option<u64>) -> Standing {
        let Some(number) = question else { return Standing::Sound };
        match &*self.questions.lock() {
            Questions { answered, .. } if number >= *answered => Standing::Doubted,
            Questions { refused, .. } if any_within(refused, &(number..number + 1)) => Standing::Lost,
            _ => Standing::Sound,
        }
    }

    /// That of contents which depend on these batches.
    pub fn standing(&self, doubts: &Doubts) -> Standing {
        if !ANSWERS_LATE {
            return Standing::Sound;
        }
        let Questions { failed, open, .. } = &*self.questions.lock();
        if *doubts == LOST || any_within(failed, doubts) {
            Standing::Lost
        } else if doubts.start.max(open.start) < doubts.end.min(open.end) {
            Standing::Doubted
        } else {
            Standing::Sound
        }
    }
}
