// Integers of up to 32 bits are held in a u32, and 64-bit ones as (low, high). Signed ones are in two's
// complement. Division works on magnitudes, because drivers disagree about negative operands.

fn i32_negative(a: u32) -> bool { return a >= 0x80000000u; }
fn i32_abs(a: u32) -> u32 { return select(a, 0u - a, i32_negative(a)); }
fn i32_lt(a: u32, b: u32) -> bool { return bitcast<i32>(a) < bitcast<i32>(b); }
fn u32_shl(a: u32, b: u32) -> u32 { return select(0u, a << (b & 31u), b < 32u); }
fn u32_shr(a: u32, b: u32) -> u32 { return select(0u, a >> (b & 31u), b < 32u); }
fn i32_shr(a: u32, b: u32) -> u32 { return bitcast<u32>(bitcast<i32>(a) >> min(b, 31u)); }
fn u32_div(a: u32, b: u32) -> u32 { return select(a / max(b, 1u), 0u, b == 0u); }
fn u32_rem(a: u32, b: u32) -> u32 { return a % max(b, 1u); }

fn i32_div(a: u32, b: u32) -> u32 {
    let quotient = u32_div(i32_abs(a), i32_abs(b));
    return select(quotient, 0u - quotient, i32_negative(a ^ b));
}

fn i32_rem(a: u32, b: u32) -> u32 {
    let remainder = u32_rem(i32_abs(a), i32_abs(b));
    return select(remainder, 0u - remainder, i32_negative(a));
}

fn u32_pow(a: u32, b: u32) -> u32 { return u64_pow(vec2u(a, 0u), vec2u(b, 0u)).x; }
fn i32_pow(a: u32, b: u32) -> u32 { return i64_pow(i64_from_i32(a), i64_from_i32(b)).x; }

fn i64_from_i32(a: u32) -> vec2u { return vec2u(a, i32_shr(a, 31u)); }
fn u64_add(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2u(0u, u32(a.x + b.x < a.x)); }
fn u64_sub(a: vec2u, b: vec2u) -> vec2u { return a - b - vec2u(0u, u32(a.x < b.x)); }
fn u64_neg(a: vec2u) -> vec2u { return u64_sub(vec2u(), a); }
fn i64_abs(a: vec2u) -> vec2u { return select(a, u64_neg(a), i32_negative(a.y)); }
fn u64_lt(a: vec2u, b: vec2u) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn i64_lt(a: vec2u, b: vec2u) -> bool { return select(i32_lt(a.y, b.y), a.x < b.x, a.y == b.y); }

// For keys of either width: `vec2u` widens a word by repeating it, which keeps its order.
fn keys_lt(a: vec2u, b: vec2u, with_sign: bool) -> bool { return select(u64_lt(a, b), i64_lt(a, b), with_sign); }

fn wide_product(a: u32, b: u32) -> vec2u {
    let x = vec2u(a & 0xffffu, a >> 16u);
    let y = vec2u(b & 0xffffu, b >> 16u);
    let middle = x.y * y.x + ((x.x * y.x) >> 16u);
    return vec2u(a * b, x.y * y.y + (middle >> 16u) + ((x.x * y.y + (middle & 0xffffu)) >> 16u));
}

fn u64_mul(a: vec2u, b: vec2u) -> vec2u {
    return wide_product(a.x, b.x) + vec2u(0u, a.x * b.y + a.y * b.x);
}

fn shift_count(b: vec2u) -> u32 { return select(64u, min(b.x, 64u), b.y == 0u); }

fn u64_shl(a: vec2u, b: vec2u) -> vec2u {
    let n = shift_count(b);
    return vec2u(u32_shl(a.x, n), u32_shl(a.y, n) | u32_shr(a.x, 32u - n) | u32_shl(a.x, n - 32u));
}

fn u64_shr(a: vec2u, b: vec2u) -> vec2u {
    let n = shift_count(b);
    return vec2u(u32_shr(a.x, n) | u32_shl(a.y, 32u - n) | u32_shr(a.y, n - 32u), u32_shr(a.y, n));
}

fn i64_shr(a: vec2u, b: vec2u) -> vec2u {
    let sign = vec2u(i32_shr(a.y, 31u));
    return u64_shr(a ^ sign, b) ^ sign;
}

fn u64_leading_zeros(a: vec2u) -> u32 {
    return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u);
}

// The quotient, then the remainder.
fn u64_divide(a: vec2u, b: vec2u) -> vec4u {
    if (a.y | b.y) == 0u || (b.x | b.y) == 0u {
        return vec4u(u32_div(a.x, b.x), 0u, u32_rem(a.x, b.x), 0u);
    }
    var quotient = vec2u();
    var rest = a;
    for (var bit = i32(u64_leading_zeros(b)) - i32(u64_leading_zeros(a)); bit >= 0; bit--) {
        let part = u64_shl(b, vec2u(u32(bit), 0u));
        quotient = u64_add(quotient, quotient);
        if !u64_lt(rest, part) {
            rest = u64_sub(rest, part);
            quotient.x |= 1u;
        }
    }
    return vec4u(quotient, rest);
}

fn u64_div(a: vec2u, b: vec2u) -> vec2u { return u64_divide(a, b).xy; }
fn u64_rem(a: vec2u, b: vec2u) -> vec2u { return u64_divide(a, b).zw; }

fn i64_div(a: vec2u, b: vec2u) -> vec2u {
    let quotient = u64_div(i64_abs(a), i64_abs(b));
    return select(quotient, u64_neg(quotient), i32_negative(a.y ^ b.y));
}

fn i64_rem(a: vec2u, b: vec2u) -> vec2u {
    let remainder = u64_rem(i64_abs(a), i64_abs(b));
    return select(remainder, u64_neg(remainder), i32_negative(a.y));
}

fn u64_pow(a: vec2u, b: vec2u) -> vec2u {
    var power = vec2u(1u, 0u);
    var square = a;
    for (var rest = b; (rest.x | rest.y) != 0u; rest = u64_shr(rest, vec2u(1u, 0u))) {
        if (rest.x & 1u) == 1u {
            power = u64_mul(power, square);
        }
        square = u64_mul(square, square);
    }
    return power;
}

fn i64_pow(a: vec2u, b: vec2u) -> vec2u {
    let vanishes = i32_negative(b.y) && any(i64_abs(a) != vec2u(1u, 0u));
    return select(u64_pow(a, i64_abs(b)), vec2u(), vanishes);
}

fn threefry_round(x: vec2u, rotation: u32) -> vec2u {
    let sum = x.x + x.y;
    return vec2u(sum, ((x.y << rotation) | (x.y >> (32u - rotation))) ^ sum);
}

fn threefry_rounds(x: vec2u, rotations: vec4u) -> vec2u {
    let halfway = threefry_round(threefry_round(x, rotations.x), rotations.y);
    return threefry_round(threefry_round(halfway, rotations.z), rotations.w);
}

fn threefry(key: vec2u, counter: vec2u) -> vec2u {
    let odd = vec4u(13u, 15u, 26u, 6u);
    let even = vec4u(17u, 29u, 16u, 24u);
    let parity = key.x ^ key.y ^ 0x1bd11bdau;
    var x = threefry_rounds(counter + key, odd) + vec2u(key.y, parity + 1u);
    x = threefry_rounds(x, even) + vec2u(parity, key.x + 2u);
    x = threefry_rounds(x, odd) + vec2u(key.x, key.y + 3u);
    x = threefry_rounds(x, even) + vec2u(key.y, parity + 4u);
    return threefry_rounds(x, odd) + vec2u(parity, key.x + 5u);
}
