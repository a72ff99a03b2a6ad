// IEEE float32 behaviour, which WGSL does not promise: a compiler may assume that NaN and infinity never
// occur, regroup arithmetic, flush subnormals, and round division and square roots loosely.

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const NAN = 0x7fc00000u;

// `params.zero` is zero, which the compiler cannot know.
fn float_from(bits: u32) -> f32 { return bitcast<f32>(bits ^ params.zero); }
fn pinned(a: f32) -> f32 { return float_from(bitcast<u32>(a)); }

fn magnitude(a: f32) -> u32 { return bitcast<u32>(a) & ~SIGN; }
fn is_nan(a: f32) -> bool { return magnitude(a) > INFINITY; }
fn f32_neg(a: f32) -> f32 { return bitcast<f32>(bitcast<u32>(a) ^ SIGN); }
fn f32_abs(a: f32) -> f32 { return bitcast<f32>(magnitude(a)); }
fn f32_copysign(a: f32, b: f32) -> f32 { return bitcast<f32>(magnitude(a) | (bitcast<u32>(b) & SIGN)); }

// An integer that orders as the float does.
fn rank(a: f32) -> i32 { return select(i32(magnitude(a)), -i32(magnitude(a)), bitcast<u32>(a) >= SIGN); }
fn comparable(a: f32, b: f32) -> bool { return max(magnitude(a), magnitude(b)) <= INFINITY; }
fn f32_eq(a: f32, b: f32) -> bool { return comparable(a, b) & (rank(a) == rank(b)); }
fn f32_lt(a: f32, b: f32) -> bool { return comparable(a, b) & (rank(a) < rank(b)); }
fn f32_le(a: f32, b: f32) -> bool { return comparable(a, b) & (rank(a) <= rank(b)); }

fn f32_select(otherwise: f32, then: f32, condition: bool) -> f32 {
    return bitcast<f32>(select(bitcast<u32>(otherwise), bitcast<u32>(then), condition));
}

fn f32_max(a: f32, b: f32) -> f32 { return f32_select(b, a, is_nan(a) | f32_lt(b, a)); }
fn f32_min(a: f32, b: f32) -> f32 { return f32_select(b, a, is_nan(a) | f32_lt(a, b)); }

fn f32_sign(a: f32) -> f32 { return select(f32(sign(rank(a))), 0.0, is_nan(a)); }

fn f32_lerp(start: f32, end: f32, weight: f32) -> f32 {
    let near_start = f32_lt(f32_abs(weight), 0.5);
    let share = select(pinned(weight - 1.0), weight, near_start);
    return pinned(select(end, start, near_start) + pinned(share * pinned(end - pinned(start))));
}

// From 2^23 up, and for NaN and infinity, there is nothing to round.
fn rounded(a: f32, whole: f32) -> f32 { return f32_select(f32_copysign(whole, a), a, magnitude(a) >= 0x4b000000u); }

// A magnitude as `digits * 2^(exponent - 150)`, with bit 23 of the digits set.
struct Unpacked { digits: u32, exponent: i32 }

fn unpack(bits: u32) -> Unpacked {
    if bits >= 0x800000u {
        return Unpacked((bits & 0x7fffffu) | 0x800000u, i32(bits >> 23u));
    }
    let shift = countLeadingZeros(bits) - 8u;
    return Unpacked(bits << shift, 1 - i32(shift));
}

fn pack(sign: u32, digits: u32, exponent: i32) -> f32 {
    if exponent < 1 {
        return bitcast<f32>(sign | ((u32_shr(digits, u32(-exponent)) + 1u) >> 1u));
    }
    return bitcast<f32>(sign | min((u32(min(exponent, 255) - 1) << 23u) + digits, INFINITY));
}

fn is_ordinary(a: f32) -> bool { return magnitude(a) - 1u < INFINITY - 1u; }

// Moves an estimate by its residual, which is small and so exact in wrapping integers.
fn corrected(estimate: u32, residual: u32, slope: u32) -> u32 {
    return estimate + bitcast<u32>(i32(round(f32(bitcast<i32>(residual)) / f32(slope))));
}

fn f32_div(a: f32, b: f32) -> f32 {
    let sign = (bitcast<u32>(a) ^ bitcast<u32>(b)) & SIGN;
    if !(is_ordinary(a) & is_ordinary(b)) {
        let undefined = !comparable(a, b) | (magnitude(a) == magnitude(b));
        return float_from(select(sign | select(0u, INFINITY, magnitude(a) > magnitude(b)), NAN, undefined));
    }
    let x = unpack(magnitude(a));
    let y = unpack(magnitude(b));
    let shift = u32(x.digits < y.digits);
    let estimate = u32(f32(x.digits << shift) / f32(y.digits) * 8388608.0);
    let scaled = x.digits << (23u + shift);
    var digits = corrected(estimate, scaled - estimate * y.digits, y.digits);
    let exponent = x.exponent - y.exponent + 127 - i32(shift);
    if exponent < 1 {
        // A subnormal is rounded again, with ties upwards. What was rounded up to a tie, or is one over an even number, goes down.
        let residual = bitcast<i32>(scaled - digits * y.digits);
        digits -= u32(residual < 0 || (residual == 0 && (u32_shr(digits, u32(1 - exponent)) & 1u) == 0u));
    }
    return pack(sign, digits, exponent);
}

fn f32_sqrt(a: f32) -> f32 {
    if bitcast<u32>(a) - 1u >= INFINITY - 1u {
        return f32_select(a, float_from(NAN), rank(a) < 0);
    }
    let x = unpack(magnitude(a));
    let shift = u32((x.exponent + 1) & 1);
    let estimate = u32(sqrt(f32(x.digits << shift) * 8388608.0));
    let digits = corrected(estimate, (x.digits << (23u + shift)) - estimate * estimate, 2u * estimate);
    return pack(0u, digits, (x.exponent + 127) >> 1u);
}

// Exact, by long division on the digits.
fn f32_rem(a: f32, b: f32) -> f32 {
    if magnitude(a) >= INFINITY || magnitude(b) == 0u || is_nan(b) {
        return float_from(NAN);
    }
    if magnitude(a) < magnitude(b) {
        return a;
    }
    let x = unpack(magnitude(a));
    let y = unpack(magnitude(b));
    var rest = x.digits % y.digits;
    for (var gap = x.exponent - y.exponent; gap > 0; gap -= 8) {
        rest = (rest << u32(min(gap, 8))) % y.digits;
    }
    let shift = countLeadingZeros(rest) - 8u;
    return pack(bitcast<u32>(a) & SIGN, rest << shift, select(y.exponent - i32(shift), 0, rest == 0u));
}

fn two_to_the(a: f32) -> f32 { return bitcast<f32>(bitcast<u32>(i32(a) + 127) << 23u); }

// The mantissa, in [√½, √2), and the exponent.
fn split(a: f32) -> vec2f {
    let x = unpack(magnitude(a));
    let upper = i32(x.digits >= 0xb504f3u);
    return vec2f(pack(0u, x.digits, 127 - upper), f32(x.exponent - 127 + upper));
}

// Payne and Hanek's reduction of an angle of 2^-7 or more: the remainder, and the quadrant.
fn quarter_turns(a: f32) -> vec2f {
    var two_over_pi = array(
        0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
    );
    let x = unpack(magnitude(a));
    // Earlier digits of 2/π only add whole turns.
    let skipped = u32(max(x.exponent - 120, 0));
    var window = vec3u();
    for (var n = 0u; n < 3u; n++) {
        let word = skipped / 32u + n;
        window[n] = (two_over_pi[word] << (skipped % 32u)) | u32_shr(two_over_pi[word + 1u], 32u - skipped % 32u);
    }
    var turns = u64_add(u64_mul(vec2u(x.digits, 0u), window.yx), vec2u(wide_product(x.digits, window.z).y, 0u));
    turns = select(turns, u64_neg(turns), rank(a) < 0);
    let quadrant = (turns.y + 0x20000000u) >> 30u;
    let fraction = f32_from_i64(vec2u(turns.x, turns.y - (quadrant << 30u)));
    return vec2f(fraction * 3.4061215800865545e-19, f32(quadrant));
}
