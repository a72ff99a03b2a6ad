//! The types that a parameter can have, and how JavaScript's values become each.

mod reader;

use std::any::Any;
use std::rc::Rc;

use js_sys::{Function, Reflect, Uint8Array};
use wasm_bindgen::JsCast;

pub(super) use reader::{Reader, required};

use super::runtime;
use super::stack::Arg;
use crate::ops::Choice;
use crate::{Complex64, Contraction, DType, Device, Dims, Generator, Index, Operand, Result, Scalar, Tensor};

/// A type that a parameter can have.
pub(super) trait FromArg<'a>: Sized {
    /// Its TypeScript type.
    fn typescript() -> String;

    /// How an error names it.
    fn expected() -> String {
        Self::typescript()
    }

    /// `Ok(None)` if `arg` is of the wrong type. `all` are the call's arguments.
    fn from_arg(arg: &'a Arg, all: &'a [Arg]) -> Result<Option<Self>>;
}

impl Arg {
    /// A whole number counts as an integer, as far as int64 and uint64 reach.
    fn scalar(&self, all: &[Self]) -> Option<Scalar> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            // Beside floats, zero keeps its sign.
            Self::Number(zero @ 0.0)
                if zero.is_sign_negative()
                    && first_tensor(all).is_none_or(|tensor| tensor.dtype().is_inexact()) =>
            {
                Some(zero.into())
            }
            Self::Number(value) if value as i64 as f64 == value => {
                Some(if value < i64::MAX as f64 { (value as i64).into() } else { value.into() })
            }
            Self::Number(value) => Some(value.into()),
            Self::Other(ref value) if value.is_bigint() => i64::try_from(value.clone())
                .map(Scalar::from)
                .or_else(|value| u64::try_from(value).map(Scalar::from))
                .ok(),
            Self::Other(ref value) if value.is_object() => {
                let [re, im] = ["re", "im"].map(|part| Reflect::get(value, &part.into()).ok()?.as_f64());
                Some(Complex64::new(re?, im?).into())
            }
            _ => None,
        }
    }
}

fn first_tensor(all: &[Arg]) -> Option<&Tensor> {
    all.iter().find_map(|arg| if let Arg::Tensor(tensor) = arg { Some(tensor) } else { None })
}

macro_rules! parameters {
    ($($type:ty: $typescript:literal, $expected:literal, |$arg:ident, $all:ident| $convert:expr;)*) => {$(
        impl<'a> FromArg<'a> for $type {
            fn typescript() -> String {
                $typescript.into()
            }

            fn expected() -> String {
                $expected.into()
            }

            fn from_arg($arg: &'a Arg, $all: &'a [Arg]) -> Result<Option<Self>> {
                Ok($convert)
            }
        }
    )*};
}

pub(super) use parameters;

/// The value in one variant of an argument.
macro_rules! held {
    ($arg:ident, $variant:ident) => {
        if let Arg::$variant(value) = $arg { Some(value) } else { None }
    };
}

fn integer<T: TryFrom<i128>>(arg: &Arg) -> Option<T> {
    match arg.scalar(&[])? {
        Scalar::Int(value) => value.try_into().ok(),
        zero @ Scalar::Float(0.0) => zero.to_i128().try_into().ok(),
        _ => None,
    }
}

/// The left operand of an operation, which may be a number if another is a tensor.
pub(super) struct Left(pub Tensor);

/// A number that may have to decide a dtype. JavaScript has one type of number, which gives float32.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub value: Scalar,
    pub dtype: DType,
}

/// A device that may not be open yet.
pub(super) struct DeviceName<'a>(pub &'a str);

/// Only `null` or `undefined`.
pub(super) struct Nothing;

parameters! {
    bool: "boolean", "true or false", |arg, _all| held!(arg, Bool).copied();
    f64: "number", "a number", |arg, all| arg.scalar(all).filter(|_| !matches!(arg, Arg::Bool(_))).and_then(Scalar::to_real);
    isize: "number", "an integer of 32 bits", |arg, _all| integer(arg);
    usize: "number", "an integer from 0 to 4294967295", |arg, _all| integer(arg);
    i64: "number | bigint", "an integer", |arg, _all| integer(arg);
    u64: "number | bigint", "an integer", |arg, _all| integer(arg).or(integer(arg).map(i64::cast_unsigned));
    Scalar: "Scalar", "a number, a 64-bit bigint or a boolean", |arg, all| arg.scalar(all);
    Literal: "Scalar", "a number, a 64-bit bigint or a boolean", |arg, all| arg.scalar(all).map(|value| Literal { value, dtype: if let Arg::Number(_) = arg { DType::Float32 } else { value.dtype() } });
    &'a str: "string", "a string", |arg, _all| held!(arg, Text).map(String::as_str);
    &'a Tensor: "Tensor", "a tensor", |arg, _all| held!(arg, Tensor);
    Tensor: "Tensor", "a tensor", |arg, _all| held!(arg, Tensor).cloned();
    Operand<'a>: "Operand", "a tensor or a number", |arg, all| held!(arg, Tensor).map(Operand::from).or_else(|| arg.scalar(all).map(Operand::from));
    Left: "Operand", "a tensor", |arg, all| held!(arg, Tensor).cloned().or_else(|| Some(first_tensor(all)?.weak(arg.scalar(all)?))).map(Left);
    Dims: "number | readonly number[]", "an integer or an array of them", |arg, all| Vec::from_arg(arg, all)?.map(|dims| Dims::from(&dims[..]));
    DType: "DType", "the name of a dtype", |arg, _all| held!(arg, Text).map(|name| name.parse()).transpose()?;
    Device: "Device", "\"cpu\" or \"gpu\"", |arg, _all| held!(arg, Text).map(|name| runtime::device(name)).transpose()?;
    DeviceName<'a>: "Device", "\"cpu\" or \"gpu\"", |arg, _all| held!(arg, Text).map(|name| DeviceName(name));
    Generator: "Generator", "a Generator", |arg, _all| held!(arg, Resource).and_then(|resource| resource.downcast_ref().cloned());
    Rc<dyn Any>: "Optimizer", "an optimiser", |arg, _all| held!(arg, Resource).cloned();
    &'a Uint8Array: "Uint8Array", "a Uint8Array", |arg, _all| held!(arg, Other).and_then(JsCast::dyn_ref);
    &'a Function: "Callback", "a function", |arg, _all| held!(arg, Other).and_then(JsCast::dyn_ref);
    Nothing: "null", "null", |arg, _all| matches!(arg, Arg::Missing).then_some(Nothing);
    [f64; 2]: "readonly [number, number]", "two numbers", |arg, all| Vec::from_arg(arg, all)?.and_then(|pair| pair.try_into().ok());
    Contraction: "number | readonly [readonly number[], readonly number[]]", "a count or two arrays of dimensions", |arg, all| match arg {
        Arg::List(_) => Vec::from_arg(arg, all)?.and_then(|pair| <[_; 2]>::try_from(pair).ok()).map(|[a, b]| Contraction::Pairs(a, b)),
        _ => integer(arg).map(Contraction::Count),
    };
    Index: "Index", "an integer, a slice such as \"1:-1\", \"...\", null, an array or a tensor", |arg, _all| match arg {
        Arg::Missing => Some(Index::NewAxis),
        Arg::Text(text) => Some(text.as_str().into()),
        Arg::Tensor(tensor) => Some(tensor.into()),
        _ => integer(arg).map(Index::At),
    };
}

impl<'a, T: Choice> FromArg<'a> for T {
    fn typescript() -> String {
        T::ALL.iter().map(|(word, _)| format!("'{word}'")).collect::<Vec<_>>().join(" | ")
    }

    fn from_arg(arg: &'a Arg, _: &'a [Arg]) -> Result<Option<Self>> {
        Ok(T::ALL
            .iter()
            .find(|(word, _)| held!(arg, Text).is_some_and(|text| text == word))
            .map(|&(_, choice)| choice))
    }
}

impl<'a, T: FromArg<'a>> FromArg<'a> for Option<T> {
    fn typescript() -> String {
        format!("{} | null", T::typescript())
    }

    fn expected() -> String {
        T::expected()
    }

    fn from_arg(arg: &'a Arg, all: &'a [Arg]) -> Result<Option<Self>> {
        if let Arg::Missing = arg { Ok(Some(None)) } else { Ok(T::from_arg(arg, all)?.map(Some)) }
    }
}

/// A list, or one item that stands for a list of it alone.
impl<'a, T: FromArg<'a>> FromArg<'a> for Vec<T> {
    fn typescript() -> String {
        format!("List<{}>", T::typescript())
    }

    fn expected() -> String {
        format!("an array whose items are each {}", T::expected())
    }

    fn from_arg(arg: &'a Arg, all: &'a [Arg]) -> Result<Option<Self>> {
        let items = match arg {
            Arg::Missing => return Ok(None),
            Arg::List(items) => items,
            _ => std::slice::from_ref(arg),
        };
        let mut converted = Vec::new();
        for item in items {
            let Some(item) = T::from_arg(item, all)? else { return Ok(None) };
            converted.push(item);
        }
        Ok(Some(converted))
    }
}
