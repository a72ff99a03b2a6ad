//! Runs futures as promises.
//!
//! With shared memory, wasm-bindgen's own executor waits in `Atomics.waitAsync`. That takes a task to wake, and
//! where it is missing it is imitated by a worker that a content security policy refuses.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::threads::Local;

type Job = Pin<Box<dyn Future<Output = Result<JsValue, JsValue>>>>;

thread_local! {
    static WOKEN: RefCell<VecDeque<Arc<Task>>> = const { RefCell::new(VecDeque::new()) };
    /// A promise that is settled, and a reaction to it that polls the first of those tasks. That is the cheapest microtask.
    static NEXT: (Promise, Closure<dyn FnMut(JsValue)>) = (
        Promise::resolve(&JsValue::UNDEFINED),
        Closure::new(|_| WOKEN.with_borrow_mut(VecDeque::pop_front).map_or((), Task::poll)),
    );
}

/// A job that has not ended, with the functions that resolve and reject its promise.
struct Task(Local<RefCell<Option<(Job, Function, Function)>>>);

impl Task {
    fn poll(self: Arc<Self>) {
        let Some((mut job, resolve, reject)) = self.0.get().take() else { return };
        match job.as_mut().poll(&mut Context::from_waker(&self.clone().into())) {
            Poll::Ready(Ok(value)) => drop(resolve.call1(&JsValue::UNDEFINED, &value)),
            Poll::Ready(Err(failure)) => drop(reject.call1(&JsValue::UNDEFINED, &failure)),
            Poll::Pending => drop(self.0.get().replace(Some((job, resolve, reject)))),
        }
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        WOKEN.with_borrow_mut(|woken| woken.push_back(self));
        NEXT.with(|(settled, poll)| drop(settled.then(poll)));
    }
}

/// On the CPU the answer is there at once, and waiting for it would cost more than a small operation.
pub(super) fn promise(mut job: Job) -> Promise {
    let task = Arc::new(Task(Local::new(RefCell::new(None))));
    match job.as_mut().poll(&mut Context::from_waker(&task.clone().into())) {
        Poll::Ready(Ok(value)) => Promise::resolve(&value),
        Poll::Ready(Err(failure)) => Promise::reject(&failure),
        Poll::Pending => {
            let mut job = Some(job);
            Promise::new(&mut |resolve, reject| {
                task.0.get().replace(job.take().map(|job| (job, resolve, reject)));
            })
        }
    }
}
