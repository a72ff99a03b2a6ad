//! Writes a maths function as WGSL, by running it on values that record what is done to them.

use std::cell::RefCell;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::emit;
use super::primitive::{maths_name, type_of};
use crate::DType;
use crate::kernel::maths::{Condition, Formula, Function, Real, Visitor};

#[derive(Default)]
struct Body {
    code: String,
    variables: usize,
}

thread_local! {
    /// The function being written. Were each variable to point at it, the traced code would be many times as large.
    static BODY: RefCell<Body> = RefCell::default();
}

/// A variable of that function, by its number: a float of either precision, or a condition.
#[derive(Clone, Copy)]
struct Variable<const DOUBLE: bool>(usize);

impl<const DOUBLE: bool> fmt::Display for Variable<DOUBLE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

#[inline(never)]
fn line(text: fmt::Arguments) {
    BODY.with_borrow_mut(|body| emit!(body.code, "    {text}"));
}

impl<const DOUBLE: bool> Variable<DOUBLE> {
    #[inline(never)]
    fn declare(keyword: &str, value: fmt::Arguments) -> Self {
        let variable = Self(BODY.with_borrow_mut(|body| {
            body.variables += 1;
            body.variables
        }));
        line(format_args!("{keyword} {variable} = {value};"));
        variable
    }

    #[inline(never)]
    fn open_branch(self, otherwise: Self) -> Self {
        let chosen = Self::declare("var", format_args!("{otherwise}"));
        line(format_args!("if {self} {{"));
        chosen
    }

    #[inline(never)]
    fn close_branch(self, then: Self) -> Self {
        line(format_args!("{self} = {then};\n    }}"));
        self
    }

    #[inline(never)]
    fn pair(self, function: &str) -> (Self, Self) {
        let pair = Self::declare("let", format_args!("{}{function}({self})", Self::pick("", "f64_")));
        (Self::declare("let", format_args!("{pair}[0]")), Self::declare("let", format_args!("{pair}[1]")))
    }
}

fn double_literal(value: f64) -> String {
    format!("vec2u({}u, {}u)", value.to_bits() as u32, value.to_bits() >> 32)
}

/// Methods that each declare one variable, by a format for float32 and, where it differs, one for float64.
/// They stay out of line, which keeps the traced functions small.
macro_rules! recorded {
    ($($method:ident($($operand:ident),*) => $single:literal $(| $double:literal)?,)*) => {$(
        #[inline(never)]
        fn $method(self $(, $operand: Self)*) -> Self {
            recorded!([x = self $(, $operand = $operand)*], $single $(, $double)?)
        }
    )*};
    ([$($names:tt)*], $format:literal) => {
        Self::declare("let", format_args!($format, $($names)*))
    };
    ($names:tt, $single:literal, $double:literal) => {
        if DOUBLE { recorded!($names, $double) } else { recorded!($names, $single) }
    };
}

macro_rules! operators {
    ($($trait:ident::$method:ident($($operand:ident)?) => $($format:literal)|+ $(, and $number:ty)?;)*) => {$(
        impl<const DOUBLE: bool> $trait for Variable<DOUBLE> {
            type Output = Self;
            recorded!($method($($operand)?) => $($format)|+,);
        }

        $(impl<const DOUBLE: bool> $trait<$number> for Variable<DOUBLE> {
            type Output = Self;
            #[inline(never)]
            fn $method(self, number: $number) -> Self {
                self.$method(self.of(number))
            }
        })?
    )*};
}

operators! {
    Add::add(y) => "{x} + {y}" | "f64_add({x}, {y})", and f64;
    Sub::sub(y) => "{x} - {y}" | "f64_sub({x}, {y})", and f64;
    Mul::mul(y) => "{x} * {y}" | "f64_mul({x}, {y})", and f64;
    Div::div(y) => "{x} / {y}" | "f64_quick_div({x}, {y})";
    BitAnd::bitand(y) => "{x} & {y}";
    BitOr::bitor(y) => "{x} | {y}";
    Neg::neg() => "-{x}" | "f64_neg({x})";
    Not::not() => "!{x}";
}

impl<const DOUBLE: bool> Condition<Self> for Variable<DOUBLE> {
    recorded!(select(then, otherwise) => "select({otherwise}, {then}, {x})",);

    fn rarely(self, then: impl FnOnce() -> Self, otherwise: Self) -> Self {
        self.open_branch(otherwise).close_branch(then())
    }
}

impl<const DOUBLE: bool> Real for Variable<DOUBLE> {
    type Condition = Self;
    const DOUBLE: bool = DOUBLE;

    recorded! {
        mul_add(factor, term) => "fma({x}, {factor}, {term})" | "f64_fma({x}, {factor}, {term})",
        abs() => "abs({x})" | "f64_abs({x})",
        sqrt() => "sqrt({x})" | "f64_quick_sqrt({x})",
        copysign(sign) => "f32_copysign({x}, {sign})" | "f64_copysign({x}, {sign})",
        floor() => "floor({x})" | "f64_floor({x})",
        round() => "round({x})" | "f64_round({x})",
        lt(y) => "{x} < {y}" | "f64_quick_lt({x}, {y})",
        eq(y) => "{x} == {y}" | "f64_quick_eq({x}, {y})",
        is_nan() => "is_nan({x})" | "f64_is_nan({x})",
        two_to_the() => "two_to_the({x})" | "f64_two_to_the({x})",
        high() => "bitcast<f32>(bitcast<u32>({x}) & 0xfffff000u)" | "f64_high({x})",
        pinned() => "pinned({x})" | "{x}",
    }

    #[inline(never)]
    fn of(self, value: f64) -> Self {
        if DOUBLE {
            return Self::declare("let", format_args!("{}", double_literal(value)));
        }
        // A constant infinity or NaN does not compile.
        let make = if value.is_finite() { "bitcast<f32>" } else { "float_from" };
        Self::declare("let", format_args!("{make}({}u)", (value as f32).to_bits()))
    }

    /// In float64 this is a loop, so that the software arithmetic is compiled once for all the terms.
    #[inline(never)]
    fn horner(self, coefficients: &[f64]) -> Self {
        let (first, rest) = (self.of(coefficients[0]), &coefficients[1..]);
        if !DOUBLE {
            return rest.iter().fold(first, |sum, &coefficient| sum.mul_add(self, self.of(coefficient)));
        }
        let list: Vec<_> = rest.iter().map(|&coefficient| double_literal(coefficient)).collect();
        let table = Self::declare("var", format_args!("array({})", list.join(", ")));
        let (sum, count) = (Self::declare("var", format_args!("{first}")), rest.len());
        line(format_args!(
            "for (var n = 0; n < {count}; n++) {{ {sum} = f64_fma({sum}, {self}, {table}[n]); }}"
        ));
        sum
    }

    fn split(self) -> (Self, Self) {
        self.pair("split")
    }

    fn quarter_turns(self) -> (Self, Self) {
        self.pair("quarter_turns")
    }
}

impl<const DOUBLE: bool> Visitor for [Variable<DOUBLE>; 2] {
    type Output = usize;

    fn visit<F: Formula>(self) -> usize {
        F::apply(self[0], self[1]).0
    }
}

/// Declares `function` for float32 or float64, under its [`maths_name`].
pub(super) fn declare(function: Function, dtype: DType, code: &mut String) {
    BODY.set(Body { variables: 1, ..Body::default() });
    let result = match dtype {
        DType::Float64 => function.accept([0, 1].map(Variable::<true>)),
        _ => function.accept([0, 1].map(Variable::<false>)),
    };
    let (name, real) = (maths_name(function, dtype), type_of(dtype));
    // Comparisons cannot be trusted with NaN here. Functions of two operands test for it themselves.
    let (operands, result) = match (function.arity(), dtype) {
        (1, DType::Float32) => (format!("v0: {real}"), format!("f32_select(v{result}, v0, is_nan(v0))")),
        (1, _) => (format!("v0: {real}"), format!("select(v{result}, v0, f64_is_nan(v0))")),
        _ => (format!("v0: {real}, v1: {real}"), format!("v{result}")),
    };
    emit!(code, "fn {name}({operands}) -> {real} {{\n{}    return {result};\n}}", BODY.take().code);
}
