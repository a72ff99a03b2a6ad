//! Writes a maths function as WGSL, by running it on values that record what is done to them.

use std::cell::RefCell;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::emit;
use crate::kernel::maths::{Condition, Formula, Function, Real, Visitor};

#[derive(Default)]
struct Body {
    code: String,
    variables: usize,
}

/// A variable of the function being written: a float, or a condition.
#[derive(Clone, Copy)]
struct Variable<'a> {
    body: &'a RefCell<Body>,
    id: usize,
}

impl fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.id)
    }
}

impl Variable<'_> {
    #[inline(never)]
    fn declare(self, keyword: &str, value: fmt::Arguments) -> Self {
        let body = &mut *self.body.borrow_mut();
        body.variables += 1;
        emit!(body.code, "    {keyword} v{} = {value};", body.variables);
        Self { id: body.variables, ..self }
    }
}

/// Methods that each declare one variable. They stay out of line, which keeps the traced functions small.
macro_rules! recorded {
    ($($method:ident($($operand:ident),*) => $format:literal,)*) => {$(
        #[inline(never)]
        fn $method(self $(, $operand: Self)*) -> Self {
            self.declare("let", format_args!($format, x = self $(, $operand = $operand)*))
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident::$method:ident($($operand:ident)?) => $format:literal $(, and $number:ty)?;)*) => {$(
        impl $trait for Variable<'_> {
            type Output = Self;
            recorded!($method($($operand)?) => $format,);
        }

        $(impl $trait<$number> for Variable<'_> {
            type Output = Self;
            #[inline(never)]
            fn $method(self, number: $number) -> Self {
                self.$method(self.of(number))
            }
        })?
    )*};
}

operators! {
    Add::add(y) => "{x} + {y}", and f64;
    Sub::sub(y) => "{x} - {y}", and f64;
    Mul::mul(y) => "{x} * {y}", and f64;
    Div::div(y) => "{x} / {y}";
    BitAnd::bitand(y) => "{x} & {y}";
    BitOr::bitor(y) => "{x} | {y}";
    Neg::neg() => "-{x}";
    Not::not() => "!{x}";
}

impl Condition<Self> for Variable<'_> {
    recorded!(select(then, otherwise) => "select({otherwise}, {then}, {x})",);

    fn rarely(self, then: impl FnOnce() -> Self, otherwise: Self) -> Self {
        let chosen = self.declare("var", format_args!("{otherwise}"));
        emit!(self.body.borrow_mut().code, "    if {self} {{");
        let then = then();
        emit!(self.body.borrow_mut().code, "    {chosen} = {then};\n    }}");
        chosen
    }
}

impl Real for Variable<'_> {
    type Condition = Self;
    const DOUBLE: bool = false;

    recorded! {
        mul_add(factor, term) => "fma({x}, {factor}, {term})",
        abs() => "abs({x})",
        sqrt() => "sqrt({x})",
        copysign(sign) => "f32_copysign({x}, {sign})",
        floor() => "floor({x})",
        round() => "round({x})",
        lt(y) => "{x} < {y}",
        eq(y) => "{x} == {y}",
        is_nan() => "is_nan({x})",
        two_to_the() => "two_to_the({x})",
        high() => "bitcast<f32>(bitcast<u32>({x}) & 0xfffff000u)",
        pinned() => "pinned({x})",
    }

    #[inline(never)]
    fn of(self, value: f64) -> Self {
        // A constant infinity or NaN does not compile.
        let make = if value.is_finite() { "bitcast<f32>" } else { "float_from" };
        self.declare("let", format_args!("{make}({}u)", (value as f32).to_bits()))
    }

    fn split(self) -> (Self, Self) {
        self.pair("split")
    }

    fn quarter_turns(self) -> (Self, Self) {
        self.pair("quarter_turns")
    }
}

impl Variable<'_> {
    #[inline(never)]
    fn pair(self, function: &str) -> (Self, Self) {
        let pair = self.declare("let", format_args!("{function}({self})"));
        (self.declare("let", format_args!("{pair}.x")), self.declare("let", format_args!("{pair}.y")))
    }
}

impl<'a> Visitor for [Variable<'a>; 2] {
    type Output = Variable<'a>;

    fn visit<F: Formula>(self) -> Variable<'a> {
        F::apply(self[0], self[1])
    }
}

/// Declares `function` as `maths_<name>`.
pub(super) fn declare(function: Function, code: &mut String) {
    let body = RefCell::new(Body { variables: 1, ..Body::default() });
    let result = function.accept([0, 1].map(|id| Variable { body: &body, id }));
    // Comparisons cannot be trusted with NaN here. Functions of two operands test for it themselves.
    let (operands, result) = match function.arity() {
        1 => ("v0: f32", format!("f32_select({result}, v0, is_nan(v0))")),
        _ => ("v0: f32, v1: f32", result.to_string()),
    };
    emit!(
        code,
        "fn maths_{}({operands}) -> f32 {{\n{}    return {result};\n}}",
        function.name(),
        body.borrow().code
    );
}
