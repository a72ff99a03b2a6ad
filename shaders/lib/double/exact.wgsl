// Correctly rounded float64 division, roots and conversions, in integers. Devices that have float64 use
// these too, because Vulkan promises no more than single precision for its own.

// A magnitude as `digits * 2^(exponent - 1075)`.
struct F64Digits { digits: vec2u, exponent: i32 }

// Shifts by less than 64.
fn digits_up(a: vec2u, count: u32) -> vec2u {
    let n = count & 31u;
    let low = a.x << n;
    return select(vec2u(low, (a.y << n) | ((a.x >> 1u) >> (n ^ 31u))), vec2u(0u, low), count > 31u);
}

// Shifts by any count, and sets the last bit if a set bit is lost.
fn digits_down(a: vec2u, count: u32) -> vec2u {
    let n = min(count, 63u) & 31u;
    let kept = a >> vec2u(n);
    let lost = (a << vec2u(1u)) << vec2u(n ^ 31u);
    let far = count > 31u;
    let sticky = min(select(lost.x, lost.y | a.x, far), 1u);
    return select(vec2u(kept.x | lost.y | sticky, kept.y), vec2u(kept.y | sticky, 0u), far);
}

// Of a value other than zero. The exponent of a float32 finds it, since browsers expand `countLeadingZeros`
// into a long search.
fn digits_leading_zeros(a: vec2u) -> u32 {
    let word = select(a.y, a.x, a.y == 0u);
    return select(158u, 190u, a.y == 0u) - (bitcast<u32>(f32(word & ~(word >> 1u))) >> 23u);
}

fn f64_digits(a: vec2u) -> F64Digits {
    let exponent = f64_exponent(a);
    return F64Digits(vec2u(a.x, (a.y & 0xfffffu) | (u32(min(exponent, 1)) << 20u)), max(exponent, 1));
}

// With bit 52 set, even for a subnormal.
fn f64_unpack(a: vec2u) -> F64Digits {
    let x = f64_digits(a);
    let shift = digits_leading_zeros(x.digits) - 11u;
    return F64Digits(digits_up(x.digits, shift), x.exponent - i32(shift));
}

// Rounds `digits * 2^(exponent - 1086)` to the nearest, ties to even. The exponent is at least one, and
// more only if bit 63 is set.
fn f64_finish(sign: u32, digits: vec2u, exponent: i32) -> vec2u {
    let kept = vec2u((digits.x >> 11u) | (digits.y << 21u), (digits.y >> 11u) + (u32(exponent - 1) << 20u));
    let rounded = u64_add(kept, vec2u(u32((digits.x & 0x7ffu) + (kept.x & 1u) > 0x400u), 0u));
    return select(rounded, F64_INFINITY, exponent > 2046) | vec2u(0u, sign);
}

// The same for any digits but zero, and any exponent.
fn f64_pack(sign: u32, digits: vec2u, exponent: i32) -> vec2u {
    let shift = min(i32(digits_leading_zeros(digits)), exponent - 1);
    let moved = select(digits_up(digits, u32(shift)), digits_down(digits, u32(-shift)), shift < 0);
    return f64_finish(sign, moved, exponent - shift);
}

// Of a signed integer, to within 2^8.
fn digits_roughly(a: vec2u) -> f32 { return f32(bitcast<i32>(a.y)) * 4294967296.0 + f32(a.x); }
fn digits_nearest(a: f32) -> vec2u { return i64_from_i32(bitcast<u32>(i32(round(a)))); }

// Up to 19 more bits of a long division: the signed digit that float32 estimates, then the signed rest,
// which is small and so exact in wrapping integers.
fn digits_divide_further(rest: vec2u, divisor: vec2u, bits: u32) -> vec4u {
    let digit = digits_nearest(digits_roughly(rest) / digits_roughly(divisor) * f32(1u << bits));
    return vec4u(digit, u64_sub(digits_up(rest, bits), u64_mul(digit, divisor)));
}

// F64Digits that are within one of the truth, as those below it with a sticky bit.
fn digits_settled(digits: vec2u, rest: vec2u) -> vec2u {
    return u64_sub(digits, vec2u(rest.y >> 31u, 0u)) | vec2u(min(rest.x | rest.y, 1u), 0u);
}

fn f64_div(a: vec2u, b: vec2u) -> vec2u {
    let x = f64_unpack(a);
    let y = f64_unpack(b);
    var quotient = vec2u();
    var rest = x.digits;
    for (var n = 0u; n < 3u; n++) {
        let step = digits_divide_further(rest, y.digits, 19u);
        quotient = u64_add(digits_up(quotient, 19u), step.xy);
        rest = step.zw;
    }
    let sign = (a.y ^ b.y) & SIGN;
    let ordinary = f64_pack(sign, digits_settled(quotient, rest), x.exponent - y.exponent + 1029);
    let limit = vec2u(0u, sign | select(0u, F64_INFINITY.y, f64_class(a) > f64_class(b)));
    let undefined = !f64_comparable(a, b) | (f64_class(a) == f64_class(b));
    return select(select(limit, F64_NAN, undefined), ordinary, f64_is_ordinary(a) & f64_is_ordinary(b));
}

fn f64_sqrt(a: vec2u) -> vec2u {
    let x = f64_unpack(a);
    var square = digits_up(x.digits, u32((x.exponent + 1) & 1));
    var root = digits_nearest(sqrt(digits_roughly(square)));
    var rest = vec2u();
    // Two of Newton's steps add 15 and 14 bits, and the last turn only finds the rest.
    for (var bits = 15u; ; bits--) {
        rest = u64_sub(square, u64_mul(root, root));
        if bits == 13u {
            break;
        }
        root = u64_add(digits_up(root, bits), digits_nearest(digits_roughly(rest) / digits_roughly(root) * f32(1u << (bits - 1u))));
        square = digits_up(square, 2u * bits);
    }
    let ordinary = f64_finish(0u, digits_up(digits_settled(root, rest), 8u), (x.exponent + 1023) >> 1u);
    return select(select(a, ordinary, f64_is_ordinary(a)), F64_NAN, (a.y >= SIGN) & !f64_is_zero(a));
}

fn f64_rem(a: vec2u, b: vec2u) -> vec2u {
    if !f64_is_finite(a) | f64_is_zero(b) | f64_is_nan(b) {
        return F64_NAN;
    }
    if u64_lt(f64_abs(a), f64_abs(b)) {
        return a;
    }
    let x = f64_unpack(a);
    let y = f64_unpack(b);
    var rest = x.digits;
    for (var gap = x.exponent - y.exponent; gap >= 0; gap -= 18) {
        rest = digits_divide_further(rest, y.digits, u32(min(gap, 18))).zw;
    }
    rest = select(rest, u64_add(rest, y.digits), i32_negative(rest.y));
    return select(f64_pack(a.y & SIGN, rest, y.exponent + 11), vec2u(0u, a.y & SIGN), all(rest == vec2u()));
}

fn f64_from_u64(a: vec2u) -> vec2u {
    let shift = digits_leading_zeros(a);
    return select(f64_finish(0u, digits_up(a, shift), 1086 - i32(shift)), vec2u(), all(a == vec2u()));
}

fn f64_from_i64(a: vec2u) -> vec2u { return f64_copysign(f64_from_u64(i64_abs(a)), a); }
fn f64_from_u32(a: u32) -> vec2u { return f64_from_u64(vec2u(a, 0u)); }
fn f64_from_i32(a: u32) -> vec2u { return f64_from_i64(i64_from_i32(a)); }

fn f64_from_f32(a: f32) -> vec2u {
    // A subnormal's digits, as a whole number, make a normal float32.
    let small = magnitude(a) < 0x800000u;
    let bits = select(magnitude(a), bitcast<u32>(f32(magnitude(a))), small);
    let bias = select(select(896u, 1792u, bits >= INFINITY), select(747u, 0u, bits == 0u), small);
    return vec2u(bits << 29u, ((bits >> 3u) + (bias << 20u)) | (bitcast<u32>(a) & SIGN));
}

fn f32_from_f64(a: vec2u) -> f32 {
    let x = f64_digits(a);
    let exponent = clamp(x.exponent - 896, 1, 255);
    let digits = digits_down(x.digits, 27u + u32(max(897 - x.exponent, 0))).x;
    let bits = (u32(exponent - 1) << 23u) + ((digits + 1u + ((digits >> 2u) & 1u)) >> 2u);
    return float_from(select(min(bits, INFINITY), NAN, f64_is_nan(a)) | (a.y & SIGN));
}

// Towards zero. It saturates, and NaN gives zero.
fn f64_whole_magnitude(a: vec2u) -> vec2u {
    let x = f64_digits(a);
    let whole = u64_shr(digits_up(x.digits, 11u), vec2u(u32(1086 - x.exponent), 0u));
    return select(whole, vec2u(select(0xffffffffu, 0u, f64_is_nan(a))), x.exponent > 1086);
}

fn i64_from_f64(a: vec2u) -> vec2u { return i64_saturated(f64_whole_magnitude(a), a.y >= SIGN); }
fn u64_from_f64(a: vec2u) -> vec2u { return select(f64_whole_magnitude(a), i64_from_f64(a), a.y >= SIGN); }

fn i32_from_f64(a: vec2u) -> u32 {
    let whole = i64_from_f64(a);
    return select(i32_shr(whole.y, 31u) ^ ~SIGN, whole.x, all(i64_from_i32(whole.x) == whole));
}
