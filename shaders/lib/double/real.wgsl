// `Real` as float64. `../real.wgsl` is its twin, and has the notes.

alias Real = vec2u;

const REAL_ZERO = vec2u();
const REAL_ONE = F64_ONE;
const REAL_EPSILON = vec2u(0u, 0x3cb00000u);
const REAL_LEAST_NORMAL = vec2u(0u, 0x100000u);
const REAL_GREATEST = vec2u(0xffffffffu, 0x7fefffffu);

fn real_infinity() -> Real { return F64_INFINITY; }
fn real_nan() -> Real { return F64_NAN; }
fn real_from_f32(a: f32) -> Real { return f64_from_f32(a); }
fn real_from_u32(a: u32) -> Real { return f64_from_u32(a); }
fn real_to_f32(a: Real) -> f32 { return f32_from_f64(a); }

fn real_add(a: Real, b: Real) -> Real { return f64_add(a, b); }
fn real_sub(a: Real, b: Real) -> Real { return f64_sub(a, b); }
fn real_mul(a: Real, b: Real) -> Real { return f64_mul(a, b); }
fn real_div(a: Real, b: Real) -> Real { return f64_quick_div(a, b); }
fn real_fma(a: Real, b: Real, c: Real) -> Real { return f64_fma(a, b, c); }
fn real_neg(a: Real) -> Real { return f64_neg(a); }
fn real_abs(a: Real) -> Real { return f64_abs(a); }
fn real_sqrt(a: Real) -> Real { return f64_quick_sqrt(a); }
fn real_copysign(a: Real, b: Real) -> Real { return f64_copysign(a, b); }

fn real_lt(a: Real, b: Real) -> bool { return f64_quick_lt(a, b); }
fn real_le(a: Real, b: Real) -> bool { return f64_quick_le(a, b); }
fn real_eq(a: Real, b: Real) -> bool { return f64_quick_eq(a, b); }
fn real_is_zero(a: Real) -> bool { return f64_quick_eq(a, REAL_ZERO); }
fn real_max(a: Real, b: Real) -> Real { return select(a, b, real_lt(a, b)); }
fn real_min(a: Real, b: Real) -> Real { return select(a, b, real_lt(b, a)); }

fn real_is_nan(a: Real) -> bool { return f64_is_nan(a); }
fn real_is_finite(a: Real) -> bool { return f64_is_finite(a); }
fn real_strict_max(a: Real, b: Real) -> Real { return f64_max(a, b); }
fn real_strict_div(a: Real, b: Real) -> Real { return f64_div(a, b); }
fn real_strict_sqrt(a: Real) -> Real { return f64_sqrt(a); }
fn real_pinned(a: Real) -> Real { return a; }

fn real_exponent(a: Real) -> i32 { return f64_exponent(a) - 1023; }
fn real_power_of_two(exponent: i32) -> Real { return vec2u(0u, u32(clamp(exponent, -1022, 1023) + 1023) << 20u); }
