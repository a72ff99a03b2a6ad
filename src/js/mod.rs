//! The wasm-bindgen exports behind the npm package.
//!
//! JavaScript pushes a call's arguments one by one, and then names an entry of the [`table`]. That keeps
//! arguments borrowed, where wasm-bindgen would consume them, and lets every failure be a `TensorError`.

mod args;
mod declare;
mod host;
mod output;
mod runtime;
mod stack;
mod table;

use std::any::Any;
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

/// Runs an entry that gives one tensor.
#[wasm_bindgen(js_name = callForTensor)]
pub fn call_for_tensor(entry: usize) -> Result<Handle, JsValue> {
    stack::with_args(|args| (table::entry(entry).run)(args))
        .map(|output| output.into_tensor().into())
        .map_err(failure)
}

/// Runs any entry.
#[wasm_bindgen(js_name = callForValue)]
pub fn call_for_value(entry: usize) -> Result<JsValue, JsValue> {
    stack::with_args(|args| (table::entry(entry).run)(args)).map(Output::into_value).map_err(failure)
}

/// Runs an elementwise entry, and stores its result in its first argument.
#[wasm_bindgen(js_name = callInPlace)]
pub fn call_in_place(entry: usize) -> Result<(), JsValue> {
    let entry = table::entry(entry);
    let updated = stack::with_args(|args| {
        args::required::<&Tensor>(args, 0, "input")?
            .update(entry.name, (entry.run)(args).map(Output::into_tensor))
    });
    updated.map(drop).map_err(failure)
}

/// The table, from which the build writes the functions, methods, types and reference.
#[wasm_bindgen]
pub fn describe() -> JsValue {
    table::entries().map(declare::Entry::describe).collect::<js_sys::Array>().into()
}
