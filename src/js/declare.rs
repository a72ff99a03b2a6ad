//! The form in which an operation is declared for JavaScript.

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::args::Reader;
use super::output::{IntoJs, Output, object};
use super::stack::Arg;
use crate::Result;

pub(super) struct Param {
    pub name: &'static str,
    pub typescript: fn() -> String,
    /// The value of an optional parameter that is left out.
    pub default: Option<fn() -> JsValue>,
}

/// What the package needs of an entry. It gives nothing if an argument is refused.
#[derive(Clone, Copy)]
pub(super) struct Call(pub fn(&mut Reader) -> Result<Option<Output>>);

impl Call {
    #[inline(always)]
    pub fn run(self, args: &[Arg]) -> Result<Output> {
        let mut reader = Reader::new(args);
        (self.0)(&mut reader)?.ok_or_else(|| reader.failure())
    }
}

/// What only its build needs.
#[derive(Clone, Copy)]
pub(super) struct Description {
    pub name: &'static str,
    pub attributes: &'static [&'static str],
    pub positional: &'static [Param],
    pub keyword: &'static [Param],
    pub returns: fn() -> String,
    /// The Rust that it runs, which tells the build whose documentation to use.
    pub source: &'static str,
}

/// The TypeScript type of what an entry's body gives.
pub(super) const fn returns<T: IntoJs>(_: fn(&mut Reader) -> Result<Option<T>>) -> fn() -> String {
    T::typescript
}

pub(super) type Entry = (Call, Description);

impl Description {
    pub fn describe(&self) -> JsValue {
        let params = |params: &[Param]| -> JsValue {
            let describe = |Param { name, typescript, default }: &Param| {
                let default = default.map_or(JsValue::UNDEFINED, |default| default());
                object(&[("name", (*name).into()), ("type", typescript().into()), ("default", default)])
            };
            params.iter().map(describe).collect::<Array>().into()
        };
        object(&[
            ("name", self.name.into()),
            ("attributes", self.attributes.iter().copied().map(JsValue::from).collect::<Array>().into()),
            ("positional", params(self.positional)),
            ("keyword", params(self.keyword)),
            ("returns", (self.returns)().into()),
            ("source", self.source.into()),
        ])
    }
}

/// Declares `ENTRIES`, from lines of the form `name(positional; keyword) => rust;`.
///
/// A parameter is `name: Type`, and is optional if it ends in `[?]` (for `None`), in `= default`, or in
/// `[Options]`, which takes the default from that struct's field of the same name. An entry whose first
/// parameter is a tensor is a method as well as a function. Entries with one name are overloads: the first
/// takes the calls that suit no other. The documentation is that of the first Rust function that the entry
/// calls, unless it has its own. `scripts/bindings/table.ts` lists the attributes.
macro_rules! entries {
    ($(
        $(#[$($attribute:tt)*])*
        $name:ident(
            $($param:ident: $type:ty $([$($options:tt)*])? $(= $default:expr)?),*
            $(; $($key:ident: $key_type:ty $([$($key_options:tt)*])? $(= $key_default:expr)?),*)?
        ) => $body:expr;
    )*) => {
        pub(super) const ENTRIES: &[$crate::js::declare::Entry] = &[$(
            $crate::js::declare::entries!(
                @entry $name [$(stringify!($($attribute)*)),*] $body;
                [$($param: $type, [$($($options)*)? $(= $default)?];)*]
                [$($($key: $key_type, [$($($key_options)*)? $(= $key_default)?];)*)?]
            )
        ),*];
    };
    (@entry $name:ident $attributes:tt $body:expr; [$($positional:tt)*] [$($keyword:tt)*]) => {
        ($crate::js::declare::Call(|args| {
            $crate::js::declare::entries!(@run args $body, $crate::js::output::IntoJs::into_output; $($positional)* $($keyword)*)
        }), $crate::js::declare::Description {
            name: stringify!($name),
            attributes: &$attributes,
            positional: $crate::js::declare::entries!(@params $($positional)*),
            keyword: $crate::js::declare::entries!(@params $($keyword)*),
            returns: $crate::js::declare::returns(|args| $crate::js::declare::entries!(@run args $body, std::convert::identity; $($positional)* $($keyword)*)),
            source: stringify!($body),
        })
    };
    (@params $($param:ident: $type:ty, $default:tt;)*) => {
        &[$($crate::js::declare::Param {
            name: stringify!($param),
            typescript: <$type as $crate::js::args::FromArg>::typescript,
            default: $crate::js::declare::entries!(@show $param $type, $default),
        }),*]
    };
    (@show $param:ident $type:ty, []) => { None };
    (@show $param:ident $type:ty, [?]) => { Some(|| wasm_bindgen::JsValue::NULL) };
    (@show $param:ident $type:ty, $default:tt) => {
        Some(|| <$type as $crate::js::output::IntoJs>::into_js($crate::js::declare::entries!(@default $param $default)))
    };
    (@run $args:ident $body:expr, $finish:expr; $($param:ident: $type:ty, $default:tt;)*) => {{
        let _ = &$args;
        $(let Some($param): Option<$crate::js::declare::entries!(@type $type, $default)> =
            $crate::js::declare::entries!(@read $args, $param $default) else { return Ok(None) };)*
        let result: $crate::Result<_> = $body;
        Ok(Some($finish(result?)))
    }};
    (@type $type:ty, [?]) => { Option<$type> };
    (@type $type:ty, $default:tt) => { $type };
    (@read $args:ident, $param:ident []) => { $args.required() };
    (@read $args:ident, $param:ident [?]) => { $args.optional() };
    (@read $args:ident, $param:ident $default:tt) => { $args.or_else(|| $crate::js::declare::entries!(@default $param $default)) };
    (@default $param:ident [= $default:expr]) => { $default };
    (@default $param:ident [$options:ty]) => { <$options>::default().$param };
}

pub(super) use entries;
