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

/// A variable of the function being written: a float of either precision, or a condition.
#[derive(Clone, Copy)]
struct Variable<'a, const DOUBLE: bool> {
    body: &'a RefCell<Body>,
    id: usize,
}

impl<const DOUBLE: bool> fmt::Display for Variable<'_, DOUBLE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.id)
    }
}

impl<const DOUBLE: bool> Variable<'_, DOUBLE> {
    #[inline(never)]
    fn declare(self, keyword: &str, value: fmt::Arguments) -> Self {
        let body = &mut *self.body.borrow_mut();
        body.variables += 1;
        emit!(body.code, "    {keyword} v{} = {value};", body.variables);
        Self { id: body.variables, ..self }
    }

    #[inline(never)]
    fn pair(self, function: &str) -> (Self, Self) {
        let pair = self.declare("let", format_args!("{}{function}({self})", Self::pick("", "f64_")));
        (self.declare("let", format_args!("{pair}[0]")), self.declare("let", format_args!("{pair}[1]")))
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
            recorded!(self, [x = self $(, $operand = $operand)*], $single $(, $double)?)
        }
    )*};
    ($self:ident, [$($names:tt)*], $format:literal) => {
        $self.declare("let", format_args!($format, $($names)*))
    };
    ($self:ident, $names:tt, $single:literal, $double:literal) => {
        if DOUBLE { recorded!($self, $names, $double) } else { recorded!($self, $names, $single) }
    };
}

macro_rules! operators {
    ($($trait:ident::$method:ident($($operand:ident)?) => $($format:literal)|+ $(, and $number:ty)?;)*) => {$(
        impl<const DOUBLE: bool> $trait for Variable<'_, DOUBLE> {
            type Output = Self;
            recorded!($method($($operand)?) => $($format)|+,);
        }

        $(impl<const DOUBLE: bool> $trait<$number> for Variable<'_, DOUBLE> {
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

impl<const DOUBLE: bool> Condition<Self> for Variable<'_, DOUBLE> {
    recorded!(select(then, otherwise) => "select({otherwise}, {then}, {x})",);

    fn rarely(self, then: impl FnOnce() -> Self, otherwise: Self) -> Self {
        let chosen = self.declare("var", format_args!("{otherwise}"));
        emit!(self.body.borrow_mut().code, "    if {self} {{");
        let then = then();
        emit!(self.body.borrow_mut().code, "    {chosen} = {then};\n    }}");
        chosen
    }
}

impl<const DOUBLE: bool> Real for Variable<'_, DOUBLE> {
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
            return self.declare("let", format_args!("{}", double_literal(value)));
        }
        // A constant infinity or NaN does not compile.
        let make = if value.is_finite() { "bitcast<f32>" } else { "float_from" };
        self.declare("let", format_args!("{make}({}u)", (value as f32).to_bits()))
    }

    /// In float64 this is a loop, so that the software arithmetic is compiled once for all the terms.
    #[inline(never)]
    fn horner(self, coefficients: &[f64]) -> Self {
        let (first, rest) = (self.of(coefficients[0]), &coefficients[1..]);
        if !DOUBLE {
            return rest.iter().fold(first, |sum, &coefficient| sum.mul_add(self, self.of(coefficient)));
        }
        let list: Vec<_> = rest.iter().map(|&coefficient| double_literal(coefficient)).collect();
        let table = self.declare("var", format_args!("array({})", list.join(", ")));
        let (sum, count) = (self.declare("var", format_args!("{first}")), rest.len());
        emit!(
            self.body.borrow_mut().code,
            "    for (var n = 0; n < {count}; n++) {{ {sum} = f64_fma({sum}, {self}, {table}[n]); }}"
        );
        sum
    }

    fn split(self) -> (Self, Self) {
        self.pair("split")
    }

    fn quarter_turns(self) -> (Self, Self) {
        self.pair("quarter_turns")
    }
}

impl<const DOUBLE: bool> Visitor for [Variable<'_, DOUBLE>; 2] {
    type Output = usize;

    fn visit<F: Formula>(self) -> usize {
        F::apply(self[0], self[1]).id
    }
}

/// Declares `function` for float32 or float64, under its [`maths_name`].
pub(super) fn declare(function: Function, dtype: DType, code: &mut String) {
    let body = RefCell::new(Body { variables: 1, ..Body::default() });
    let result = match dtype {
        DType::Float64 => function.accept([0, 1].map(|id| Variable::<true> { body: &body, id })),
        _ => function.accept([0, 1].map(|id| Variable::<false> { body: &body, id })),
    };
    let (name, real) = (maths_name(function, dtype), type_of(dtype));
    // Comparisons cannot be trusted with NaN here. Functions of two operands test for it themselves.
    let (operands, result) = match (function.arity(), dtype) {
        (1, DType::Float32) => (format!("v0: {real}"), format!("f32_select(v{result}, v0, is_nan(v0))")),
        (1, _) => (format!("v0: {real}"), format!("select(v{result}, v0, f64_is_nan(v0))")),
        _ => (format!("v0: {real}, v1: {real}"), format!("v{result}")),
    };
    emit!(code, "fn {name}({operands}) -> {real} {{\n{}    return {result};\n}}", body.borrow().code);
}
