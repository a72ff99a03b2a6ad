// From the gradient of normalised rows, that of `source`, which they came from.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let row = own_row(id, local);
    let level = stash(row, local);
    var centre = REAL_ZERO;
    if CENTRED {
        var sum = REAL_ZERO;
        for (var at = row.first; at < row.end; at += params.lanes) {
            sum = real_add(sum, real_pinned(real_sub(source(at), source(row.start))));
        }
        centre = real_pinned(real_add(source(row.start), row_mean(sum, local)));
    }
    let scale = row_scale(row, local, centre);
    var moment = REAL_ZERO;
    for (var at = row.first; at < row.end; at += params.lanes) {
        moment = real_fma(real_pinned(real_sub(source(at), centre)), output(at), moment);
    }
    let slope = real_mul(real_mul(row_mean(moment, local), scale), scale);
    for (var at = row.first; at < row.end; at += params.lanes) {
        let along = real_mul(real_pinned(real_sub(source(at), centre)), slope);
        set_output(at, real_mul(real_sub(real_sub(output(at), level), along), scale));
    }
}
