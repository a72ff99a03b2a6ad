//! Assembles a shader from a template in `shaders/` and the declarations that are generated for it.

mod array;
mod expression;
mod primitive;
pub(super) mod source;
mod trace;

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;
use source::source;

pub(super) use array::{Array, Mode};
pub(super) use expression::words as expression_words;

use crate::DType;
use crate::kernel::maths::Function;
use crate::kernel::{Expression, Fold, Op, Source, Step};

/// Invocations in a workgroup, as in `shaders/lib/workgroup.wgsl`.
pub(super) const INVOCATIONS: usize = 256;

const LIBRARY: [&str; 4] =
    [source!("lib/workgroup"), source!("lib/integer"), source!("lib/float"), source!("lib/cast")];

/// Only shaders that meet a float64 hold these.
const DOUBLE_LIBRARY: [&str; 3] =
    [source!("lib/double/bits"), source!("lib/double/exact"), source!("lib/double/maths")];

/// Appends a formatted line.
macro_rules! emit {
    ($code:expr, $($format:tt)*) => {{
        $code.push_str(&format!($($format)*));
        $code.push('\n');
    }};
}

use emit;

pub(super) struct Template {
    pub name: &'static str,
    pub files: &'static [&'static str],
    /// The maths functions that it calls, as `real_<name>` if it has a `Real`, and else as `maths_<name>`.
    pub functions: &'static [Function],
}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// The [`Template`] of this name in `shaders/`, after any files that it shares with others:
/// `template!("fft/pass", after "fft/common" + "fft/twiddle", calls Sin, Cos)`.
macro_rules! template {
    ($name:literal $(, after $first:literal $(+ $common:literal)*)? $(, calls $($function:ident),*)?) => {
        &$crate::gpu::wgsl::Template {
            name: $name,
            files: &[
                $(
                    $crate::gpu::wgsl::source::source!($first),
                    $($crate::gpu::wgsl::source::source!($common),)*
                )?
                $crate::gpu::wgsl::source::source!($name),
            ],
            functions: &[$($($crate::kernel::maths::Function::$function),*)?],
        }
    };
}

pub(super) use template;

/// What a name in a template stands for.
#[derive(Clone, Copy, Hash)]
pub(super) enum Constant {
    Flag(bool),
    Number(usize),
    /// The type that holds a dtype.
    Type(DType),
}

macro_rules! constant_from {
    ($($variant:ident: $type:ty),*) => {$(
        impl From<$type> for Constant {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

constant_from!(Flag: bool, Number: usize, Type: DType);

/// A field's name, which is hashed by where its literal lies: a product has thirty, and a launch must be quick.
pub(super) struct Name(pub &'static str);

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// Everything that decides a shader's code, and so the key of the pipeline cache.
#[derive(Hash)]
pub(super) struct Shader<'a> {
    pub template: &'static Template,
    pub constants: SmallVec<(&'static str, Constant), 4>,
    pub params: SmallVec<Name, 24>,
    /// The dtype of `Real`.
    pub real: Option<DType>,
    pub real_params: SmallVec<&'static str, 4>,
    pub arrays: SmallVec<Array, 8>,
    pub fold: Option<Option<Fold>>,
    pub target: Option<u16>,
    outline: Option<expression::Outline<'a>>,
}

impl<'a> Shader<'a> {
    pub fn new(template: &'static Template) -> Self {
        let (constants, params, real_params, arrays) = Default::default();
        Self {
            template,
            constants,
            params,
            real: None,
            real_params,
            arrays,
            fold: None,
            target: None,
            outline: None,
        }
    }

    pub fn set_expression(&mut self, expression: &'a Expression) {
        self.outline = Some(expression::Outline::of(expression));
    }

    fn steps(&self) -> &[Step] {
        self.outline.as_ref().map_or(&[], |outline| &outline.program.steps)
    }

    /// Its code, for a device with or without float64 arithmetic of its own.
    pub fn source(&self, native_double: bool) -> String {
        let double = self.real == Some(DType::Float64)
            || self.steps().iter().any(|step| step.dtype.to_real() == DType::Float64);
        let mut code = String::from(if double && native_double { "enable wgpu_f64;\n" } else { "" });
        #[cfg(not(target_family = "wasm"))]
        if let Some(Mode::Matrices(side)) = self.arrays.first().map(|array| array.mode) {
            code.push_str(&source!("product/cooperative/opening").replace("NxN", &format!("{side}x{side}")));
        }
        for (name, constant) in &self.constants {
            match *constant {
                Constant::Flag(flag) => emit!(code, "const {name} = {flag};"),
                Constant::Number(number) => emit!(code, "const {name} = {number}u;"),
                Constant::Type(dtype) => emit!(code, "alias {name} = {};", primitive::type_of(dtype)),
            }
        }
        emit!(code, "struct Params {{");
        self.params.iter().for_each(|Name(name)| emit!(code, "    {name}: u32,"));
        self.real_params.iter().for_each(|name| emit!(code, "    {name}_low: u32,\n    {name}_high: u32,"));
        if let Some(outline) = &self.outline {
            emit!(code, "    @align(16) words: array<vec4u, {}>,", outline.word_count().div_ceil(4));
        }
        emit!(code, "}}\n@group(0) @binding(0) var<uniform> params: Params;");
        (1..).zip(&self.arrays).for_each(|(binding, array)| array.declare(binding, &mut code));

        if let Some(outline) = &self.outline {
            outline.declare(self.target, self.real, &mut code);
            array::declare_stores(&self.arrays, &mut code);
            self.fold.iter().for_each(|&fold| declare_fold(fold, outline.dtype(), &mut code));
        }
        self.declare_functions(&mut code);
        self.real.iter().for_each(|&dtype| self.declare_real(dtype, &mut code));
        if double {
            code.extend(DOUBLE_LIBRARY);
            code.push_str(match native_double {
                true => source!("lib/double/native"),
                false => source!("lib/double/soft"),
            });
        }
        code.extend(LIBRARY.iter().chain(self.template.files).copied());
        code
    }

    fn declare_functions(&self, code: &mut String) {
        let real = self.real.unwrap_or(DType::Float32);
        let mut functions: Vec<_> =
            self.template.functions.iter().map(|&function| (function, real)).collect();
        for step in self.steps() {
            if let Source::Apply(Op::Function(function), _) = step.source
                && !functions.contains(&(function, step.dtype))
            {
                functions.push((function, step.dtype));
            }
        }
        functions.into_iter().for_each(|(function, dtype)| trace::declare(function, dtype, code));
    }

    fn declare_real(&self, dtype: DType, code: &mut String) {
        code.push_str(match dtype {
            DType::Float64 => source!("lib/double/real"),
            _ => source!("lib/real"),
        });
        for name in &self.real_params {
            let value =
                primitive::from_words(&format!("params.{name}_low"), &format!("params.{name}_high"), dtype);
            emit!(code, "fn {name}() -> Real {{ return {value}; }}");
        }
        for &function in self.template.functions {
            let (declared, passed) = [("a: Real", "a"), ("a: Real, b: Real", "a, b")][function.arity() - 1];
            let (name, traced) = (function.name(), primitive::maths_name(function, dtype));
            emit!(code, "fn real_{name}({declared}) -> Real {{ return {traced}({passed}); }}");
        }
    }
}

fn declare_fold(fold: Option<Fold>, dtype: DType, code: &mut String) {
    let combined = fold.map_or("b".into(), |fold| primitive::apply(fold.op(), ["a", "b", ""], dtype, dtype));
    let bits = fold.map_or(0, |fold| fold.identity(dtype).to_bits(dtype));
    let identity = primitive::from_words(
        &format!("({}u ^ params.zero)", bits as u32),
        &format!("{}u", bits >> 32),
        dtype,
    );
    emit!(code, "fn combine(a: Value, b: Value) -> Value {{ return {combined}; }}");
    emit!(code, "fn identity() -> Value {{ return {identity}; }}");
}
