// Float64 arithmetic on a device that has it. Each result is hidden from the compiler's regrouping.

fn f64_native(a: vec2u) -> f64 { return bitcast<f64>(u64(a.x) | (u64(a.y) << 32u)); }
fn f64_bits(a: f64) -> vec2u { return vec2u(u32(bitcast<u64>(a)) ^ params.zero, u32(bitcast<u64>(a) >> 32u)); }

fn f64_add(a: vec2u, b: vec2u) -> vec2u { return f64_bits(f64_native(a) + f64_native(b)); }
fn f64_sub(a: vec2u, b: vec2u) -> vec2u { return f64_add(a, b ^ vec2u(params.zero, SIGN)); }
fn f64_mul(a: vec2u, b: vec2u) -> vec2u { return f64_bits(f64_native(a) * f64_native(b)); }
fn f64_fma(a: vec2u, b: vec2u, c: vec2u) -> vec2u { return f64_bits(fma(f64_native(a), f64_native(b), f64_native(c))); }
fn f64_quick_div(a: vec2u, b: vec2u) -> vec2u { return f64_bits(f64_native(a) / f64_native(b)); }
fn f64_quick_sqrt(a: vec2u) -> vec2u { return f64_bits(sqrt(f64_native(a))); }

// These promise nothing for NaN. If the device flushes subnormals, they do too, and so agree with its arithmetic.
fn f64_quick_lt(a: vec2u, b: vec2u) -> bool { return f64_native(a) < f64_native(b); }
fn f64_quick_le(a: vec2u, b: vec2u) -> bool { return f64_native(a) <= f64_native(b); }
fn f64_quick_eq(a: vec2u, b: vec2u) -> bool { return f64_native(a) == f64_native(b); }
