// `Real` as float32, for a shader that is written once for both precisions. `double/real.wgsl` is its twin.

alias Real = f32;

const REAL_ZERO = 0.0f;
const REAL_ONE = 1.0f;
// The gap above one.
const REAL_EPSILON = 0x1p-23f;
const REAL_LEAST_NORMAL = 0x1p-126f;
const REAL_GREATEST = 0x1.fffffep127f;

fn real_infinity() -> Real { return float_from(INFINITY); }
fn real_nan() -> Real { return float_from(NAN); }
fn real_from_f32(a: f32) -> Real { return a; }
fn real_from_u32(a: u32) -> Real { return f32(a); }
fn real_to_f32(a: Real) -> f32 { return a; }

fn real_add(a: Real, b: Real) -> Real { return a + b; }
fn real_sub(a: Real, b: Real) -> Real { return a - b; }
fn real_mul(a: Real, b: Real) -> Real { return a * b; }
fn real_div(a: Real, b: Real) -> Real { return a / b; }
fn real_fma(a: Real, b: Real, c: Real) -> Real { return fma(a, b, c); }
fn real_neg(a: Real) -> Real { return -a; }
fn real_abs(a: Real) -> Real { return abs(a); }
fn real_sqrt(a: Real) -> Real { return sqrt(a); }
fn real_copysign(a: Real, b: Real) -> Real { return f32_copysign(a, b); }

// These six promise nothing for NaN.
fn real_lt(a: Real, b: Real) -> bool { return a < b; }
fn real_le(a: Real, b: Real) -> bool { return a <= b; }
fn real_eq(a: Real, b: Real) -> bool { return a == b; }
fn real_is_zero(a: Real) -> bool { return a == 0.0; }
fn real_max(a: Real, b: Real) -> Real { return max(a, b); }
fn real_min(a: Real, b: Real) -> Real { return min(a, b); }

fn real_is_nan(a: Real) -> bool { return is_nan(a); }
fn real_is_finite(a: Real) -> bool { return magnitude(a) < INFINITY; }
fn real_strict_max(a: Real, b: Real) -> Real { return f32_max(a, b); }
fn real_strict_div(a: Real, b: Real) -> Real { return f32_div(a, b); }
fn real_strict_sqrt(a: Real) -> Real { return f32_sqrt(a); }
fn real_pinned(a: Real) -> Real { return pinned(a); }

// The floor of the base-2 logarithm of a normal value, and the power of two for such an exponent.
fn real_exponent(a: Real) -> i32 { return i32(magnitude(a) >> 23u) - 127; }
fn real_power_of_two(exponent: i32) -> Real { return bitcast<f32>(u32(clamp(exponent, -126, 127) + 127) << 23u); }
