// Folds each segment of the middle axis of [outer, len, inner], giving [outer, segments, inner].

alias Total = Value;

fn joined(a: Total, b: Total) -> Total { return combine(a, b); }

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = share(id, local, params.lanes, params.inner == 1u);
    var total = identity();
    if own.entry < params.entries {
        let group = own.entry / params.inner;
        let base = group / params.segments * params.len * params.inner + own.entry % params.inner;
        let top = group % params.segments * params.segment;
        for (var row = top + own.lane; row < min(top + params.segment, params.len); row += params.lanes) {
            total = combine(total, value(base + row * params.inner));
        }
    }
    total = gathered(total, own, local);
    if own.entry < params.entries && own.lane == 0u {
        set_output(own.entry, total);
    }
}
