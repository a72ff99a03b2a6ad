// Copies `run` elements from each address that the expression gives, those that are in this page of the source.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position < params.len {
        let at = min(value(position / params.run), params.last) + position % params.run + params.shift;
        if at < params.page_len {
            set_output(position, source(at));
        }
    }
}
