//! The elementwise operations, several to a shader.

use tenrec::nn::functional::{Approximate, gelu};
use tenrec::{DType, Device, Replacements, Result, Rounding, Tensor, Tolerance};

use super::{Args, Case, Operation, difference};
use crate::support::table;

/// A float that no integer holds has no defined conversion.
fn convertible(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_float() || x.is_complex() {
        x.abs()?.nan_to_num(Replacements::default())?.clamp_max(100)
    } else {
        Ok(x.clone())
    }
}

pub const ALL: &[Operation] = table! { |Args { a, b, mask, .. }|
    a + b, a - b, a * b, -a, a + 3, a * 1.5, 7 - a, a.add_scaled(b, 3), a.sub_scaled(b, 2), a.positive(),
    a.abs(), a.sign(), a.copysign(b), a.square(), a.pow(b), a.pow(3), a.pow(-1.5), a.lerp(b, 0.75),
    a.lerp(1, b), a.addcmul(a, b, 2), a.addcdiv(a, b, 2),

    a / b, a.div_rounded(b, Some(Rounding::Trunc)), a.floor_divide(b), a.remainder(b), a.fmod(b),
    a.reciprocal(), a.floor(), a.ceil(), a.round(), a.trunc(), a.frac(), a.maximum(b), a.minimum(b),
    a.clamp(1, b), a.clamp_min(b), a.clamp_max(2), a.nan_to_num(Replacements::default()), a.relu(),
    Tensor::r#where(mask, a, b), a.masked_fill(mask, 1),

    a.eq(b), a.ne(b), a.lt(b), a.le(b), a.gt(b), a.ge(2), a.isnan(), a.isinf(), a.isfinite(),
    a.isclose(b, Tolerance { rtol: 0.5, atol: 0.25, equal_nan: true }), a.logical_not(), a.logical_and(b),
    a.logical_or(mask), a.logical_xor(b), !a, a & b, a | b, a ^ b, a.bitwise_left_shift(b),
    a.bitwise_right_shift(b),

    a.sqrt(), a.rsqrt(), a.exp(), a.exp2(), a.expm1(), a.log(), a.log2(), a.log10(), a.log1p(),
    a.logaddexp(b), a.sigmoid(), a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b),
    a.hypot(b), a.sinh(), a.cosh(), a.tanh(), a.asinh(), a.acosh(), a.atanh(), a.erf(), a.erfc(), a.erfinv(),
    a.lgamma(), a.digamma(), gelu(a, Approximate::None), gelu(a, Approximate::Tanh),

    a.sgn(), a.angle(), a.conj(), a.real(), a.to(DType::Float64), a.to(DType::Complex64), a.to(DType::Complex128),

    a.to(DType::Bool), a.to(DType::Float16), a.to(DType::BFloat16), a.to(DType::Float32),
    convertible(a)?.to(DType::UInt8), convertible(a)?.to(DType::Int8), convertible(a)?.to(DType::UInt16),
    convertible(a)?.to(DType::Int16), convertible(a)?.to(DType::UInt32), convertible(a)?.to(DType::Int32),
    convertible(a)?.to(DType::UInt64), convertible(a)?.to(DType::Int64),
};

/// How many operations share a shader. More would pass the most steps that are fused.
const BUNDLE: usize = 6;

pub fn compare(operations: &[Operation], case: &Case, gpu: &Device) -> Vec<String> {
    let (on_cpu, on_gpu) = (case.on(&Device::cpu()), case.on(gpu));
    let kind = |(_, operation): &Operation| operation(&on_gpu).ok().map(|result| result.dtype().name());
    let mut operations = operations.to_vec();
    operations.sort_by_cached_key(kind);
    let mut failures = Vec::new();
    for bundle in operations.chunk_by(|a, b| kind(a) == kind(b)).flat_map(|alike| alike.chunks(BUNDLE)) {
        for (wanted, (name, operation)) in bundle.iter().enumerate() {
            // Each result is picked out of the same expression by constants, which compile nothing.
            let picked = operation(&on_gpu).and_then(|_| {
                (1..bundle.len()).try_fold(bundle[0].1(&on_gpu)?, |rest, n| {
                    Tensor::r#where(&Tensor::full([], n == wanted, gpu)?, bundle[n].1(&on_gpu), rest)
                })
            });
            failures.extend(difference(picked, operation(&on_cpu)).map(|found| format!("{name}: {found}")));
        }
    }
    failures
}
