//! Assembles a shader from a template in `shaders/` and the declarations that are generated for it.

mod array;
mod expression;
mod primitive;
mod trace;

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

pub(super) use array::{Array, Mode};
pub(super) use expression::words as expression_words;

use crate::DType;
use crate::kernel::maths::Function;
use crate::kernel::{Expression, Fold, Op, Source};

/// Invocations in a workgroup, as in `shaders/lib/workgroup.wgsl`.
pub(super) const INVOCATIONS: usize = 256;
/// Workgroups in a row of the grid. WebGPU allows 65,535 a dimension.
pub(super) const GRID_WIDTH: u32 = 1 << 15;

const LIBRARY: [&str; 4] = [
    include_str!("../../../shaders/lib/workgroup.wgsl"),
    include_str!("../../../shaders/lib/integer.wgsl"),
    include_str!("../../../shaders/lib/float.wgsl"),
    include_str!("../../../shaders/lib/cast.wgsl"),
];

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
    /// The maths functions that it calls, as `maths_<name>`.
    pub functions: &'static [Function],
}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// The [`Template`] of this name in `shaders/`, after any files that it shares with others.
macro_rules! template {
    ($name:literal $(, after $common:literal)? $(, calls $($function:ident),*)?) => {
        &$crate::gpu::wgsl::Template {
            name: $name,
            files: &[
                $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $common, ".wgsl")),)?
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl")),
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

/// Everything that decides a shader's code, and so the key of the pipeline cache.
#[derive(Hash)]
pub(super) struct Shader<'a> {
    pub template: &'static Template,
    pub constants: SmallVec<[(&'static str, Constant); 4]>,
    pub params: SmallVec<[&'static str; 24]>,
    pub arrays: SmallVec<[Array; 8]>,
    pub fold: Option<Option<Fold>>,
    pub target: Option<u16>,
    outline: Option<expression::Outline<'a>>,
}

impl<'a> Shader<'a> {
    pub fn new(template: &'static Template) -> Self {
        let (constants, params, arrays) = Default::default();
        Self { template, constants, params, arrays, fold: None, target: None, outline: None }
    }

    pub fn set_expression(&mut self, expression: &'a Expression) {
        self.outline = Some(expression::Outline::of(expression));
    }

    pub fn source(&self) -> String {
        let mut code = String::new();
        emit!(code, "const GRID_WIDTH = {GRID_WIDTH}u;");
        for (name, constant) in &self.constants {
            match *constant {
                Constant::Flag(flag) => emit!(code, "const {name} = {flag};"),
                Constant::Number(number) => emit!(code, "const {name} = {number}u;"),
                Constant::Type(dtype) => emit!(code, "alias {name} = {};", primitive::type_of(dtype)),
            }
        }
        emit!(code, "struct Params {{");
        self.params.iter().for_each(|name| emit!(code, "    {name}: u32,"));
        if let Some(outline) = &self.outline {
            emit!(code, "    @align(16) words: array<vec4u, {}>,", outline.word_count().div_ceil(4));
        }
        emit!(code, "}}\n@group(0) @binding(0) var<uniform> params: Params;");
        (1..).zip(&self.arrays).for_each(|(binding, array)| array.declare(binding, &mut code));

        let mut functions = self.template.functions.to_vec();
        if let Some(outline) = &self.outline {
            outline.declare(self.target, &mut code);
            array::declare_stores(&self.arrays, &mut code);
            self.fold.iter().for_each(|&fold| declare_fold(fold, outline.dtype(), &mut code));
            for step in &outline.program.steps {
                if let Source::Apply(Op::Function(function), _) = step.source
                    && !functions.contains(&function)
                {
                    functions.push(function);
                }
            }
        }
        functions.into_iter().for_each(|function| trace::declare(function, &mut code));
        code.extend(LIBRARY.iter().chain(self.template.files).copied());
        code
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
