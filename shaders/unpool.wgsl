// The gradient of max pooling. Each element gathers from the windows that could have chosen it, so no two
// invocations write to one place. Very many windows take several passes.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position >= params.len {
        return;
    }
    let own = unravel(position, inputs());
    let at = own.xyz + paddings();
    let span = (taps() - 1u) * dilations();
    let first = (max(at, span) - span + strides() - 1u) / strides();
    let counts = max(min(at / strides() + 1u, places()), first) - first;
    var sum = REAL_ZERO;
    if params.done > 0u {
        sum = output(position);
    }
    var place = unravel(params.done, max(counts, vec3u(1u)));
    for (var n = 0u; n < params.steps && place.w == 0u && volume(counts) > 0u; n++) {
        let source = own.w * volume(places()) + ravel(first + place.xyz, places());
        if indices(source) == ravel(own.xyz, inputs()) {
            sum = real_add(sum, value(source));
        }
        place = advance(place, counts);
    }
    set_output(position, sum);
}
