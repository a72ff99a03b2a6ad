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
        let end = min(top + params.segment, params.len);
        for (var row = top + own.lane; row < end; row += 4u * params.lanes) {
            // Four loads come before any is used, so that they can be in flight together.
            var four: array<Value, 4>;
            for (var n = 0u; n < 4u; n++) {
                four[n] = value(base + min(row + n * params.lanes, end - 1u) * params.inner);
            }
            for (var n = 0u; n < 4u; n++) {
                if row + n * params.lanes < end {
                    total = combine(total, four[n]);
                }
            }
        }
    }
    total = gathered(total, own, local);
    if own.entry < params.entries && own.lane == 0u {
        set_output(own.entry, total);
    }
}
