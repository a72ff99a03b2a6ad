//! Turns Rust's results and errors into JavaScript's.

use std::cell::Cell;
use std::pin::Pin;

use js_sys::{Array, Object, Reflect, Uint8Array};
use wasm_bindgen::JsValue;

use super::promise::promise;
use super::{Handle, Resource};
use crate::error::{Error, Result, error};
use crate::ops::Choice;
use crate::{Contraction, DType, Device, Dims, Scalar, Tensor};

/// A tensor stays apart from other values, because it has a quicker way out.
pub(super) enum Output {
    Tensor(Tensor),
    Value(JsValue),
}

impl Output {
    pub fn into_tensor(self) -> Tensor {
        let Self::Tensor(tensor) = self else { unreachable!("the entry is declared to give a tensor") };
        tensor
    }

    pub fn into_value(self) -> JsValue {
        match self {
            Self::Tensor(tensor) => tensor.into_js(),
            Self::Value(value) => value,
        }
    }
}

/// A type that an entry can return, or have as a default.
pub(super) trait IntoJs: Sized {
    /// Its TypeScript type.
    fn typescript() -> String;

    fn into_js(self) -> JsValue;

    fn into_output(self) -> Output {
        Output::Value(self.into_js())
    }
}

impl IntoJs for Tensor {
    fn typescript() -> String {
        "Tensor".into()
    }

    fn into_js(self) -> JsValue {
        Handle::from(self).into()
    }

    fn into_output(self) -> Output {
        Output::Tensor(self)
    }
}

/// The tensor that a method was called on, which JavaScript returns itself.
pub(super) struct This;

/// Marks the result of a method that has changed its tensor.
pub(super) fn this(changed: Result<Tensor>) -> Result<This> {
    changed.map(|_| This)
}

macro_rules! outputs {
    ($($type:ty: $typescript:literal, |$value:tt| $convert:expr;)*) => {$(
        impl IntoJs for $type {
            fn typescript() -> String {
                $typescript.into()
            }

            fn into_js(self) -> JsValue {
                let $value = self;
                $convert
            }
        }
    )*};
}

outputs! {
    (): "void", |()| JsValue::UNDEFINED;
    This: "this", |_| JsValue::UNDEFINED;
    super::args::Nothing: "null", |_| JsValue::NULL;
    bool: "boolean", |value| value.into();
    f64: "number", |value| value.into();
    isize: "number", |value| (value as f64).into();
    usize: "number", |value| (value as f64).into();
    i64: "number", |value| Scalar::from(value).into_js();
    String: "string", |value| value.into();
    DType: "DTypeName", |dtype| dtype.name().into();
    Device: "Device", |device| device.name().into();
    Uint8Array: "Uint8Array", |bytes| bytes.into();
    Resource: "Resource", |resource| resource.into();
    JsValue: "unknown", |value| value;
    Dims: "number[] | null", |dims| dims.0.map(|dims| dims.to_vec()).into_js();
    [f64; 2]: "[number, number]", |pair| pair.to_vec().into_js();
    (Tensor, Tensor): "[Tensor, Tensor]", |(first, second)| vec![first, second].into_js();
    Scalar: "Scalar", |scalar| match scalar {
        Scalar::Bool(value) => value.into(),
        Scalar::Int(value) if value.unsigned_abs() >= 1 << 53 => value.into(),
        Scalar::Complex(value) => object(&[("re", value.re.into()), ("im", value.im.into())]),
        _ => scalar.to_f64().into(),
    };
    Contraction: "number | number[][]", |dims| match dims {
        Contraction::Count(count) => count.into_js(),
        Contraction::Pairs(left, right) => vec![left, right].into_js(),
    };
}

impl<T: Choice + PartialEq> IntoJs for T {
    fn typescript() -> String {
        "string".into()
    }

    fn into_js(self) -> JsValue {
        T::ALL.iter().find(|(_, choice)| *choice == self).map(|&(word, _)| word).into()
    }
}

impl<T: IntoJs> IntoJs for Option<T> {
    fn typescript() -> String {
        format!("({} | null)", T::typescript())
    }

    fn into_js(self) -> JsValue {
        self.map_or(JsValue::NULL, T::into_js)
    }
}

impl<T: IntoJs> IntoJs for Vec<T> {
    fn typescript() -> String {
        format!("{}[]", T::typescript())
    }

    fn into_js(self) -> JsValue {
        self.into_iter().map(T::into_js).collect::<Array>().into()
    }
}

/// A result that becomes a promise.
pub(super) struct Later<T>(Pin<Box<dyn Future<Output = Result<T>>>>);

pub(super) fn later<T>(future: impl Future<Output = Result<T>> + 'static) -> Result<Later<T>> {
    Ok(Later(Box::pin(future)))
}

impl<T: IntoJs + 'static> IntoJs for Later<T> {
    fn typescript() -> String {
        format!("Promise<{}>", T::typescript())
    }

    fn into_js(self) -> JsValue {
        promise(Box::pin(async { self.0.await.map(T::into_js).map_err(failure) })).into()
    }
}

/// A plain object.
pub(super) fn object(fields: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in fields {
        Reflect::set(&object, &(*name).into(), value).expect("a new object takes any field");
    }
    object.into()
}

thread_local!(static THROWN: Cell<Option<JsValue>> = const { Cell::new(None) });

/// Carries what a callback threw out through the Rust that called it.
pub(super) fn rethrow(thrown: JsValue) -> Error {
    THROWN.set(Some(thrown));
    error!(Argument, "callback", "it threw")
}

/// What JavaScript makes a `TensorError` from, or what a callback threw.
pub(super) fn failure(error: Error) -> JsValue {
    let parts = || {
        object(&[
            ("tenrecCode", error.code().into()),
            ("op", error.op().into()),
            ("cause", error.cause().into()),
        ])
    };
    THROWN.take().filter(|thrown| !thrown.is_undefined()).unwrap_or_else(parts)
}
