// Conversions between dtypes. Floats round towards zero and saturate; halves round to nearest even.

fn f32_from_u64(a: vec2u) -> f32 {
    let dropped = 32u - countLeadingZeros(a.y);
    let sticky = u32(u32_shl(a.x, 32u - dropped) != 0u);
    return f32(u64_shr(a, vec2u(dropped, 0u)).x | sticky) * bitcast<f32>((127u + dropped) << 23u);
}

fn f32_from_i64(a: vec2u) -> f32 {
    return bitcast<f32>(bitcast<u32>(f32_from_u64(i64_abs(a))) | (a.y & SIGN));
}

fn whole_magnitude(a: f32) -> vec2u {
    let x = unpack(magnitude(a));
    if x.exponent > 190 {
        return vec2u(select(0xffffffffu, 0u, is_nan(a)));
    }
    let shifts = vec2u(max(vec2i(150 - x.exponent, x.exponent - 150), vec2i()));
    return u64_shl(vec2u(u32_shr(x.digits, shifts.x), 0u), vec2u(shifts.y, 0u));
}

fn i64_saturated(size: vec2u, negative: bool) -> vec2u {
    let beyond = select(vec2u(0xffffffffu, ~SIGN), vec2u(0u, SIGN), negative);
    return select(select(size, u64_neg(size), negative), beyond, i32_negative(size.y));
}

fn i64_from_f32(a: f32) -> vec2u { return i64_saturated(whole_magnitude(a), rank(a) < 0); }
fn u64_from_f32(a: f32) -> vec2u { return select(whole_magnitude(a), i64_from_f32(a), rank(a) < 0); }

fn i32_from_f32(a: f32) -> u32 {
    let beyond = select(select(~SIGN, SIGN, rank(a) < 0), 0u, is_nan(a));
    return select(bitcast<u32>(i32(a)), beyond, magnitude(a) >= 0x4f000000u);
}

fn f32_from_f16(bits: u32) -> f32 {
    let size = bits & 0x7fffu;
    var wide = (size << 13u) + select(112u << 23u, 224u << 23u, size >= 0x7c00u);
    wide = select(wide, bitcast<u32>(f32(size) * 5.9604644775390625e-8), size < 0x400u);
    return bitcast<f32>(wide | ((bits & 0x8000u) << 16u));
}

fn f16_from_f32(a: f32) -> u32 {
    let size = magnitude(a);
    var bits = min((size - (112u << 23u) + 0xfffu + ((size >> 13u) & 1u)) >> 13u, 0x7c00u);
    bits = select(bits, u32(round(f32_abs(a) * 16777216.0)), size < (113u << 23u));
    return select(bits, 0x7e00u, is_nan(a)) | ((bitcast<u32>(a) >> 16u) & 0x8000u);
}

fn bf16_from_f32(a: f32) -> u32 {
    let bits = bitcast<u32>(a);
    return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan(a));
}
