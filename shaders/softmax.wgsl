// The softmax of each row, or its logarithm. The output holds the row between the passes.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = share(id, local, params.lanes, true);
    let first = own.entry * params.len + own.lane;
    let end = select(0u, (own.entry + 1u) * params.len, own.entry < params.rows);

    var greatest = real_neg(real_infinity());
    for (var at = first; at < end; at += params.lanes) {
        let x = value(at);
        set_output(at, x);
        greatest = real_strict_max(greatest, x);
    }
    greatest = across_lanes(greatest, local, true);

    var sum = REAL_ZERO;
    for (var at = first; at < end; at += params.lanes) {
        let shifted = real_pinned(real_sub(output(at), greatest));
        let power = real_exp(shifted);
        set_output(at, select(power, shifted, LOG));
        sum = real_add(sum, power);
    }
    sum = across_lanes(sum, local, false);

    let scale = select(real_strict_div(REAL_ONE, sum), real_log(sum), LOG);
    for (var at = first; at < end; at += params.lanes) {
        set_output(at, select(real_mul(output(at), scale), real_sub(output(at), scale), LOG));
    }
}
