//! The wasm-bindgen exports behind the npm package.
//!
//! JavaScript pushes a call's arguments one by one, and then names an entry of the [`table`]. That keeps
//! arguments borrowed, where wasm-bindgen would consume them, and lets every failure be a `TensorError`.

mod allocator;
mod args;
mod declare;
mod host;
mod output;
mod promise;
mod runtime;
mod stack;
mod table;
mod threads;

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use crate::Tensor;
use output::{Output, failure};

/// A handle on a tensor. Its methods are added from the table.
#[wasm_bindgen(js_name = Tensor)]
pub struct Handle(Tensor, runtime::Counted);

impl From<Tensor> for Handle {
    fn from(tensor: Tensor) -> Self {
        Self(tensor, runtime::Counted::new())
    }
}

/// A handle on a generator or an optimiser.
#[wasm_bindgen]
pub struct Resource(Rc<dyn Any>);

thread_local!(static FAILURE: Cell<JsValue> = const { Cell::new(JsValue::UNDEFINED) });

/// Runs an entry that gives one tensor. A `Result` would cost an array on every call, so it gives nothing
/// if the entry fails, and `takeFailure` then tells why.
#[wasm_bindgen(js_name = callForTensor)]
pub fn call_for_tensor(entry: usize) -> Option<Handle> {
    run(entry).map(|output| output.into_tensor().into())
}

/// Runs any entry. Only a failure, or an entry with no result, gives `undefined`.
#[wasm_bindgen(js_name = callForValue)]
pub fn call_for_value(entry: usize) -> JsValue {
    run(entry).map_or(JsValue::UNDEFINED, Output::into_value)
}

/// What the last call failed with, if it did.
#[wasm_bindgen(js_name = takeFailure)]
pub fn take_failure() -> JsValue {
    FAILURE.replace(JsValue::UNDEFINED)
}

fn run(entry: usize) -> Option<Output> {
    let run = |args: &[_]| {
        let before = runtime::handles();
        let output = table::CALLS[entry].run(args)?;
        // What makes no handle, such as a read, still works when the memory is all but full.
        if matches!(output, Output::Tensor(_)) || runtime::handles() > before {
            check_room()?;
        }
        Ok(output)
    };
    stack::with_args(run).map_err(|error| FAILURE.set(failure(error))).ok()
}

/// Views, pending work and the tape can fill the memory without a buffer among them.
fn check_room() -> crate::Result<()> {
    const PER_OPERATION: usize = 2048;
    crate::cpu::ensure_room(1, PER_OPERATION)
}

/// Runs an elementwise entry, and stores its result in its first argument.
#[wasm_bindgen(js_name = callInPlace)]
pub fn call_in_place(entry: usize) {
    let entry = &table::CALLS[entry];
    let updated = stack::with_args(|args| {
        check_room()?;
        args::required::<&Tensor>(args, 0, "input")?
            .update("update", entry.run(args).map(Output::into_tensor))
    });
    if let Err(error) = updated {
        FAILURE.set(failure(error));
    }
}

/// The table, from which the build writes the functions, methods, types and reference.
#[cfg_attr(tenrec_table, wasm_bindgen)]
#[cfg_attr(not(tenrec_table), allow(dead_code))]
pub fn describe() -> JsValue {
    table::DESCRIPTIONS.iter().map(declare::Description::describe).collect::<js_sys::Array>().into()
}
