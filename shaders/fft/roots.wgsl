// The `len` roots of unity. Whole quarter turns are taken off in integers, so each is good to its last place or so.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = invocation_index(id, local);
    if index >= params.len {
        return;
    }
    let quarters = (4u * index + params.len / 2u) / params.len;
    let rest = bitcast<i32>(4u * index - quarters * params.len);
    let angle = real_mul(real_from_u32(u32(abs(rest))), unit());
    let near = real_cos(angle);
    let far = negated(real_sin(angle), rest < 0);
    let odd = quarters % 2u == 1u;
    set_roots(2u * index, negated(select(near, far, odd), (quarters + 1u) % 4u >= 2u));
    set_roots(2u * index + 1u, negated(select(far, near, odd), (quarters % 4u >= 2u) == (params.inverse == 1u)));
}

fn negated(a: Real, condition: bool) -> Real {
    return select(a, real_neg(a), condition);
}
