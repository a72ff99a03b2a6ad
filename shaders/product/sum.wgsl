// Adds up the parts of a product whose depth was split, and runs the epilogue.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position >= params.len {
        return;
    }
    var sum = REAL_ZERO;
    for (var part = 0u; part < params.parts; part++) {
        sum = real_add(sum, partials(part * params.len + position));
    }
    store(position, evaluate(position, sum));
}
