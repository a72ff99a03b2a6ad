// Finds by bisection where each key would go in its row of `sorted`.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position >= params.count {
        return;
    }
    let key = vec2u(value(position));
    var place = 0u;
    for (var span = params.len; span > 0u; span /= 2u) {
        let step = div_ceil(span, 2u);
        let probe = vec2u(sorted(position / params.per_row * params.len + place + step - 1u));
        let passed = select(keys_lt(probe, key, SIGNED), !keys_lt(key, probe, SIGNED), params.right != 0u);
        place += select(0u, step, passed);
    }
    set_output(position, vec2u(place, 0u));
}
