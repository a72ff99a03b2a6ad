// What the float64 maths functions need beyond arithmetic. `float.wgsl` has the float32 forms.

fn f64_lerp(start: vec2u, end: vec2u, weight: vec2u) -> vec2u {
    let near_start = (weight.y & ~SIGN) < 0x3fe00000u;
    let share = select(f64_sub(weight, F64_ONE), weight, near_start);
    return f64_add(select(end, start, near_start), f64_mul(share, f64_sub(end, start)));
}

fn f64_two_to_the(a: vec2u) -> vec2u {
    let size = u32_shr((a.y & 0xfffffu) | 0x100000u, u32(1043 - f64_exponent(a)));
    return vec2u(0u, select(1023u + size, 1023u - size, a.y >= SIGN) << 20u);
}

fn f64_split(a: vec2u) -> array<vec2u, 2> {
    let x = f64_unpack(a);
    let upper = i32(!u64_lt(x.digits, vec2u(0x667f3bcdu, 0x16a09eu)));
    let mantissa = (x.digits & F64_FRACTION) | vec2u(0u, u32(1023 - upper) << 20u);
    return array(mantissa, f64_from_f32(f32(x.exponent - 1023 + upper)));
}

// For an angle of 2^-10 or more.
fn f64_quarter_turns(a: vec2u) -> array<vec2u, 2> {
    var two_over_pi = array(
        0u, 0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u,
        0xfe5163abu, 0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu, 0xb129a73eu,
        0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u, 0x9c845f8bu, 0xbdf9283bu,
        0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du,
        0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau, 0x6bfb5fb1u, 0x1f8d5d08u, 0x56033046u,
    );
    let x = f64_digits(a);
    let skipped = u32(max(x.exponent - 1013, 0));
    // The top 128 bits of the wrapping product with 192 bits of 2/π.
    var turns = vec4u();
    var carry = vec2u();
    for (var n = 6u; n > 0u; n--) {
        let word = skipped / 32u + n;
        let window = digits_up(vec2u(two_over_pi[word], two_over_pi[word - 1u]), skipped % 32u).y;
        let low = u64_add(wide_product(x.digits.x, window), vec2u(carry.x, 0u));
        carry = u64_add(wide_product(x.digits.y, window), u64_add(vec2u(low.y, 0u), vec2u(carry.y, 0u)));
        turns = vec4u(turns.yzw, low.x);
    }
    turns = select(turns, ~turns, a.y >= SIGN);
    let quadrant = (turns.w + 0x20000000u) >> 30u;
    turns.w -= quadrant << 30u;
    let size = select(turns, ~turns, turns.w >= SIGN);
    let shift = digits_leading_zeros(size.zw);
    let digits = digits_up(size.zw, shift) | u64_shr(size.xy, vec2u(64u - shift, 0u));
    let fraction = f64_finish(turns.w & SIGN, digits, 1024 - i32(shift));
    return array(f64_mul(fraction, vec2u(0x54442d18u, 0x3ff921fbu)), f64_from_f32(f32(quadrant)));
}
