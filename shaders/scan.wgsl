// Scans each segment of the middle axis of [outer, len, inner]. `carries` is the scan of their totals.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let entry = invocation_index(id, local);
    if entry >= params.entries {
        return;
    }
    let group = entry / params.inner;
    let base = group / params.segments * params.len * params.inner + entry % params.inner;
    let top = group % params.segments * params.segment;
    var before = identity();
    if top > 0u {
        before = carries(entry - params.inner);
    }
    var running = identity();
    for (var row = top; row < min(top + params.segment, params.len); row++) {
        running = combine(running, value(base + row * params.inner));
        set_output(base + row * params.inner, combine(before, running));
    }
}
