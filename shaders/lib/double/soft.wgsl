// IEEE float64 arithmetic in integers, for a device that has none. Shader compilers inline every call, so
// it is below_two and has no branches.

fn f64_add(a: vec2u, b: vec2u) -> vec2u {
    let swapped = u64_lt(f64_abs(a), f64_abs(b));
    let greater = select(a, b, swapped);
    let x = f64_digits(greater);
    let y = f64_digits(select(b, a, swapped));
    let opposed = (a.y ^ b.y) >= SIGN;
    let aligned = digits_down(digits_up(y.digits, 10u), u32(x.exponent - y.exponent));
    let sum = u64_add(digits_up(x.digits, 10u), select(aligned, u64_neg(aligned), opposed));
    let shift = min(digits_leading_zeros(sum), u32(x.exponent));
    let ordinary = f64_finish(greater.y & SIGN, digits_up(sum, shift), x.exponent + 1 - i32(shift));
    let cancels = (sum.x | sum.y) == 0u;
    let finite = select(ordinary, vec2u(0u, a.y & b.y & SIGN), cancels);
    return select(select(greater, F64_NAN, cancels), finite, x.exponent < 2047);
}

// Pieces of 14 bits, whose products can be summed with no carry.
fn digits_limbs(a: vec2u) -> vec4u {
    return vec4u(a.x, a.x >> 14u, (a.x >> 28u) | (a.y << 4u), a.y >> 10u) & vec4u(0x3fffu);
}

fn f64_mul(a: vec2u, b: vec2u) -> vec2u {
    // If the greater is subnormal too, the product is zero whatever its digits are.
    let swapped = (a.y & ~SIGN) < (b.y & ~SIGN);
    let x = f64_digits(select(a, b, swapped));
    let y = f64_unpack(select(b, a, swapped));
    let p = digits_limbs(x.digits);
    let q = digits_limbs(y.digits);
    let c0 = p.x * q.x;
    let c1 = dot(p.xy, q.yx) + (c0 >> 14u);
    let c2 = dot(p.xyz, q.zyx) + (c1 >> 14u);
    let c3 = dot(p, q.wzyx) + (c2 >> 14u);
    let c4 = dot(p.yzw, q.wzy) + (c3 >> 14u);
    let c5 = dot(p.zw, q.wz) + (c4 >> 14u);
    let low = (c3 & 0x3fffu) | ((c4 & 0x3fffu) << 14u) | (c5 << 28u) | min((c0 | c1 | c2) & 0x3fffu, 1u);
    let product = vec2u(low, (c5 >> 4u) + ((p.w * q.w) << 10u));

    let below_two = product.y < SIGN;
    let exponent = x.exponent + y.exponent - 1022 - i32(below_two);
    let digits = digits_down(select(product, digits_up(product, 1u), below_two), u32(max(1 - exponent, 0)));
    let sign = (a.y ^ b.y) & SIGN;
    let zero = min(f64_class(a), f64_class(b)) == 0u;
    let finite = select(f64_finish(sign, digits, max(exponent, 1)), vec2u(0u, sign), zero);
    let limit = select(F64_INFINITY | vec2u(0u, sign), F64_NAN, zero | !f64_comparable(a, b));
    return select(limit, finite, x.exponent < 2047);
}

fn f64_sub(a: vec2u, b: vec2u) -> vec2u { return f64_add(a, f64_neg(b)); }
fn f64_fma(a: vec2u, b: vec2u, c: vec2u) -> vec2u { return f64_add(f64_mul(a, b), c); }
fn f64_quick_div(a: vec2u, b: vec2u) -> vec2u { return f64_div(a, b); }
fn f64_quick_sqrt(a: vec2u) -> vec2u { return f64_sqrt(a); }
fn f64_quick_lt(a: vec2u, b: vec2u) -> bool { return f64_lt(a, b); }
fn f64_quick_le(a: vec2u, b: vec2u) -> bool { return f64_le(a, b); }
fn f64_quick_eq(a: vec2u, b: vec2u) -> bool { return f64_eq(a, b); }
