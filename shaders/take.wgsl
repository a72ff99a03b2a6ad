// Copies `run` elements from each address that the expression gives.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position < params.len {
        set_output(position, source(min(value(position / params.run), params.last) + position % params.run));
    }
}
