//! The arguments of the call that JavaScript is putting together.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::{Handle, Resource};
use crate::Tensor;

pub(super) enum Arg {
    /// `undefined` or `null`.
    Missing,
    Bool(bool),
    Number(f64),
    Tensor(Tensor),
    Resource(Rc<dyn Any>),
    Text(String),
    List(Vec<Arg>),
    /// A bigint, a typed array, a function, or anything that no parameter takes.
    Other(JsValue),
}

thread_local!(static STACK: RefCell<Vec<Arg>> = const { RefCell::new(Vec::new()) });

fn push(arg: Arg) {
    STACK.with_borrow_mut(|stack| stack.push(arg));
}

/// Hands the arguments to `call`, which may call back into JavaScript, and then drops them.
#[inline]
pub(super) fn with_args<T>(call: impl FnOnce(&[Arg]) -> T) -> T {
    let mut args = STACK.with_borrow_mut(std::mem::take);
    let result = call(&args);
    args.clear();
    STACK.with_borrow_mut(|stack| std::mem::swap(stack, &mut args));
    result
}

/// Drops the arguments of a call that was given up.
#[wasm_bindgen(js_name = clearArgs)]
pub fn clear_args() {
    with_args(|_| ());
}

/// Whether there is room for arguments of so many bytes, since a push cannot fail.
#[wasm_bindgen(js_name = hasRoom)]
pub fn has_room(bytes: f64) -> bool {
    crate::cpu::ensure_room(bytes as usize, 1).is_ok()
}

/// Pushes `undefined` or `null`.
#[wasm_bindgen(js_name = pushMissing)]
pub fn push_missing() {
    push(Arg::Missing);
}

/// Pushes a boolean.
#[wasm_bindgen(js_name = pushBool)]
pub fn push_bool(value: bool) {
    push(Arg::Bool(value));
}

/// Pushes a number.
#[wasm_bindgen(js_name = pushNumber)]
pub fn push_number(value: f64) {
    push(Arg::Number(value));
}

/// Pushes a tensor.
#[wasm_bindgen(js_name = pushTensor)]
pub fn push_tensor(handle: &Handle) {
    push(Arg::Tensor(handle.0.clone()));
}

/// Pushes a generator or an optimiser.
#[wasm_bindgen(js_name = pushResource)]
pub fn push_resource(resource: &Resource) {
    push(Arg::Resource(resource.0.clone()));
}

/// Pushes a string.
#[wasm_bindgen(js_name = pushText)]
pub fn push_text(text: String) {
    push(Arg::Text(text));
}

/// Pushes any other value.
#[wasm_bindgen(js_name = pushOther)]
pub fn push_other(value: JsValue) {
    push(Arg::Other(value));
}

/// Makes one list of the last `len` arguments.
#[wasm_bindgen(js_name = pushList)]
pub fn push_list(len: usize) {
    push(Arg::List(STACK.with_borrow_mut(|stack| stack.split_off(stack.len().saturating_sub(len)))));
}
