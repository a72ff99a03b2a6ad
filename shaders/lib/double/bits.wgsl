// A float64 is held as its bits, (low, high), on every device. Here is all that needs no rounding.

const F64_ONE = vec2u(0u, 0x3ff00000u);
const F64_INFINITY = vec2u(0u, 0x7ff00000u);
const F64_NAN = vec2u(0u, 0x7ff80000u);
const F64_FRACTION = vec2u(0xffffffffu, 0xfffffu);

fn f64_neg(a: vec2u) -> vec2u { return vec2u(a.x, a.y ^ SIGN); }
fn f64_abs(a: vec2u) -> vec2u { return vec2u(a.x, a.y & ~SIGN); }
fn f64_copysign(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x, (a.y & ~SIGN) | (b.y & SIGN)); }
fn f64_exponent(a: vec2u) -> i32 { return i32((a.y >> 20u) & 0x7ffu); }

// One word that compares with zero and with infinity's high word as the magnitude does.
fn f64_class(a: vec2u) -> u32 { return (a.y & ~SIGN) | min(a.x, 1u); }
fn f64_is_zero(a: vec2u) -> bool { return f64_class(a) == 0u; }
fn f64_is_nan(a: vec2u) -> bool { return f64_class(a) > F64_INFINITY.y; }
fn f64_is_finite(a: vec2u) -> bool { return (a.y & ~SIGN) < F64_INFINITY.y; }
fn f64_is_ordinary(a: vec2u) -> bool { return f64_class(a) - 1u < F64_INFINITY.y - 1u; }

// An integer that orders as the float does.
fn f64_rank(a: vec2u) -> vec2u { return select(a, u64_neg(f64_abs(a)), a.y >= SIGN); }
fn f64_key(a: vec2u) -> vec2u { return select(f64_rank(a), vec2u(0xffffffffu, ~SIGN), f64_is_nan(a)); }
fn f64_comparable(a: vec2u, b: vec2u) -> bool { return max(f64_class(a), f64_class(b)) <= F64_INFINITY.y; }
fn f64_eq(a: vec2u, b: vec2u) -> bool { return !f64_is_nan(a) & (all(a == b) | f64_is_zero(a | b)); }
fn f64_lt(a: vec2u, b: vec2u) -> bool { return f64_comparable(a, b) & i64_lt(f64_rank(a), f64_rank(b)); }
fn f64_le(a: vec2u, b: vec2u) -> bool { return f64_comparable(a, b) & !i64_lt(f64_rank(b), f64_rank(a)); }
fn f64_max(a: vec2u, b: vec2u) -> vec2u { return select(b, a, f64_is_nan(a) | f64_lt(b, a)); }
fn f64_min(a: vec2u, b: vec2u) -> vec2u { return select(b, a, f64_is_nan(a) | f64_lt(a, b)); }

fn f64_sign(a: vec2u) -> vec2u { return select(f64_copysign(F64_ONE, a), vec2u(), f64_is_zero(a) | f64_is_nan(a)); }

// The bits below the binary point, of a magnitude of one or more.
fn f64_below_point(a: vec2u) -> vec2u {
    let places = u32(max(f64_exponent(a) - 1023, 0));
    return vec2u(u32_shr(0xffffffffu, max(places, 20u) - 20u), u32_shr(0xfffffu, places));
}

// Adds `bias` to the bits and drops the fraction. A magnitude below one becomes one if `up`, and else zero.
fn f64_whole(a: vec2u, bias: vec2u, up: bool) -> vec2u {
    let small = f64_copysign(select(vec2u(), F64_ONE, up), a);
    return select(u64_add(a, bias) & ~f64_below_point(a), small, f64_exponent(a) < 1023);
}

fn f64_trunc(a: vec2u) -> vec2u { return f64_whole(a, vec2u(), false); }
fn f64_ceil(a: vec2u) -> vec2u { return f64_neg(f64_floor(f64_neg(a))); }

fn f64_floor(a: vec2u) -> vec2u {
    let negative = (a.y >= SIGN) & !f64_is_zero(a);
    return f64_whole(a, select(vec2u(), f64_below_point(a), negative), negative);
}

fn f64_round(a: vec2u) -> vec2u {
    let below = f64_below_point(a);
    let odd = any((a & u64_add(below, vec2u(1u, 0u))) != vec2u()) & (below.x != 0u);
    let almost_half = vec2u((below.x >> 1u) | (below.y << 31u), below.y >> 1u);
    return f64_whole(a, u64_add(almost_half, vec2u(u32(odd), 0u)), f64_class(a) > 0x3fe00000u);
}

// The lower half of the digits cleared.
fn f64_high(a: vec2u) -> vec2u { return vec2u(a.x & 0xf8000000u, a.y); }
