// Writes the coordinates of each flag that is set. `ranks` counts the flags up to each position.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position < params.len && value(position) != 0u && ranks(position) <= params.count {
        put_row(ranks(position) - 1u, params.first + position);
    }
    if position < params.cleared && position >= ranks(params.len - 1u) {
        put_row(position, 0u);
    }
}

fn put_row(row: u32, position: u32) {
    var rest = position;
    for (var dim = params.dims; dim > 0u; dim--) {
        // The output is one page of the list.
        let place = row * params.dims + dim - 1u + params.shift;
        if place < params.page_len {
            set_output(place, vec2u(rest % sizes(dim - 1u), 0u));
        }
        rest /= sizes(dim - 1u);
    }
}
