//! Elementwise operations.

use crate::js::args::{Left, Literal};
use crate::js::declare::entries;
use crate::{Operand, Replacements, Rounding, Scalar, Tensor, Tolerance};

entries! {
    #[section = "Arithmetic"]
    #[in_place] add(input: Left, other: Operand; alpha: Scalar = 1.into()) => input.0.add_scaled(other, alpha);
    #[in_place] #[alias = "subtract"] sub(input: Left, other: Operand; alpha: Scalar = 1.into()) => input.0.sub_scaled(other, alpha);
    #[in_place] #[alias = "multiply"] mul(input: Left, other: Operand) => input.0.mul(other);
    #[in_place] #[alias = "divide"] div(input: Left, other: Operand; rounding_mode: Rounding [?]) => input.0.div_rounded(other, rounding_mode);
    #[in_place] floor_divide(input: Left, other: Operand) => input.0.floor_divide(other);
    #[in_place] remainder(input: Left, other: Operand) => input.0.remainder(other);
    #[in_place] fmod(input: Left, other: Operand) => input.0.fmod(other);
    #[in_place] copysign(input: Left, other: Operand) => input.0.copysign(other);
    #[in_place] #[alias = "power"] pow(input: Left, exponent: Operand) => input.0.pow(exponent);
    #[in_place] neg(input: &Tensor) => input.neg();
    #[in_place] abs(input: &Tensor) => input.abs();
    #[in_place] sign(input: &Tensor) => input.sign();
    #[in_place] square(input: &Tensor) => input.square();
    #[in_place] reciprocal(input: &Tensor) => input.reciprocal();
    positive(input: &Tensor) => input.positive();
    #[in_place] lerp(input: &Tensor, end: Operand, weight: Operand) => input.lerp(end, weight);
    #[in_place] addcmul(input: &Tensor, tensor1: &Tensor, tensor2: &Tensor; value: Scalar = 1.into()) => input.addcmul(tensor1, tensor2, value);
    #[in_place] addcdiv(input: &Tensor, tensor1: &Tensor, tensor2: &Tensor; value: Scalar = 1.into()) => input.addcdiv(tensor1, tensor2, value);

    #[section = "Maths functions"]
    #[in_place] sqrt(input: &Tensor) => input.sqrt();
    #[in_place] rsqrt(input: &Tensor) => input.rsqrt();
    #[in_place] exp(input: &Tensor) => input.exp();
    #[in_place] exp2(input: &Tensor) => input.exp2();
    #[in_place] expm1(input: &Tensor) => input.expm1();
    #[in_place] log(input: &Tensor) => input.log();
    #[in_place] log2(input: &Tensor) => input.log2();
    #[in_place] log10(input: &Tensor) => input.log10();
    #[in_place] log1p(input: &Tensor) => input.log1p();
    #[in_place] sigmoid(input: &Tensor) => input.sigmoid();
    #[in_place] relu(input: &Tensor) => input.relu();
    #[in_place] sin(input: &Tensor) => input.sin();
    #[in_place] cos(input: &Tensor) => input.cos();
    #[in_place] tan(input: &Tensor) => input.tan();
    #[in_place] asin(input: &Tensor) => input.asin();
    #[in_place] acos(input: &Tensor) => input.acos();
    #[in_place] atan(input: &Tensor) => input.atan();
    #[in_place] sinh(input: &Tensor) => input.sinh();
    #[in_place] cosh(input: &Tensor) => input.cosh();
    #[in_place] tanh(input: &Tensor) => input.tanh();
    #[in_place] asinh(input: &Tensor) => input.asinh();
    #[in_place] acosh(input: &Tensor) => input.acosh();
    #[in_place] atanh(input: &Tensor) => input.atanh();
    #[in_place] erf(input: &Tensor) => input.erf();
    #[in_place] erfc(input: &Tensor) => input.erfc();
    #[in_place] erfinv(input: &Tensor) => input.erfinv();
    #[in_place] lgamma(input: &Tensor) => input.lgamma();
    #[in_place] digamma(input: &Tensor) => input.digamma();
    #[in_place] atan2(input: Left, other: Operand) => input.0.atan2(other);
    #[in_place] hypot(input: Left, other: Operand) => input.0.hypot(other);
    #[in_place] logaddexp(input: Left, other: Operand) => input.0.logaddexp(other);

    #[section = "Rounding and bounds"]
    #[in_place] floor(input: &Tensor) => input.floor();
    #[in_place] ceil(input: &Tensor) => input.ceil();
    #[in_place] round(input: &Tensor) => input.round();
    #[in_place] trunc(input: &Tensor) => input.trunc();
    #[in_place] frac(input: &Tensor) => input.frac();
    #[in_place] maximum(input: Left, other: Operand) => input.0.maximum(other);
    #[in_place] minimum(input: Left, other: Operand) => input.0.minimum(other);
    #[in_place] #[alias = "clip"] clamp(input: &Tensor, min: Operand [?], max: Operand [?]) => input.clip(min, max);
    #[in_place] clamp_min(input: &Tensor, min: Operand) => input.clamp_min(min);
    #[in_place] clamp_max(input: &Tensor, max: Operand) => input.clamp_max(max);
    #[in_place] nan_to_num(input: &Tensor, nan: f64 [Replacements], posinf: f64 [?], neginf: f64 [?]) => input.nan_to_num(Replacements { nan, posinf, neginf });

    #[section = "Comparisons and logic"]
    #[in_place] eq(input: Left, other: Operand) => input.0.eq(other);
    #[in_place] ne(input: Left, other: Operand) => input.0.ne(other);
    #[in_place] #[alias = "less"] lt(input: Left, other: Operand) => input.0.lt(other);
    #[in_place] le(input: Left, other: Operand) => input.0.le(other);
    #[in_place] #[alias = "greater"] gt(input: Left, other: Operand) => input.0.gt(other);
    #[in_place] ge(input: Left, other: Operand) => input.0.ge(other);
    isnan(input: &Tensor) => input.isnan();
    isinf(input: &Tensor) => input.isinf();
    isfinite(input: &Tensor) => input.isfinite();
    isclose(input: &Tensor, other: Operand, rtol: f64 [Tolerance], atol: f64 [Tolerance], equal_nan: bool [Tolerance]) => input.isclose(other, Tolerance { rtol, atol, equal_nan });
    /// `input` where `condition` holds, and `other` elsewhere.
    #[function] r#where(condition: &Tensor, input: Operand, other: Operand) => condition.choose(input, other);
    /// Between two numbers, it gives float32.
    #[function] r#where(condition: &Tensor, input: Literal, other: Literal) => condition.choose(Tensor::full([], input.value, (input.dtype.promote(other.dtype), condition.device())), other.value);
    /// This tensor where `condition` holds, and `other` elsewhere.
    #[method] r#where(input: &Tensor, condition: &Tensor, other: Operand) => condition.choose(input, other);
    #[in_place] logical_not(input: &Tensor) => input.logical_not();
    #[in_place] logical_and(input: &Tensor, other: &Tensor) => input.logical_and(other);
    #[in_place] logical_or(input: &Tensor, other: &Tensor) => input.logical_or(other);
    #[in_place] logical_xor(input: &Tensor, other: &Tensor) => input.logical_xor(other);
    #[in_place] bitwise_not(input: &Tensor) => input.bitwise_not();
    #[in_place] bitwise_and(input: Left, other: Operand) => input.0.bitwise_and(other);
    #[in_place] bitwise_or(input: Left, other: Operand) => input.0.bitwise_or(other);
    #[in_place] bitwise_xor(input: Left, other: Operand) => input.0.bitwise_xor(other);
    #[in_place] bitwise_left_shift(input: Left, other: Operand) => input.0.bitwise_left_shift(other);
    #[in_place] bitwise_right_shift(input: Left, other: Operand) => input.0.bitwise_right_shift(other);
}
