// The softmax of each row, or its logarithm. The output holds the row between the passes.

var<workgroup> totals: array<f32, INVOCATIONS>;

// Gives every lane of a row the sum, or the greatest, of their values.
fn across_lanes(own: f32, local: u32, greatest: bool) -> f32 {
    var total = own;
    for (var half = params.lanes / 2u; half > 0u; half /= 2u) {
        totals[local] = total;
        workgroupBarrier();
        let other = totals[local ^ half];
        total = select(total + other, f32_max(total, other), greatest);
        workgroupBarrier();
    }
    return total;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = share(id, local, params.lanes, true);
    let first = own.entry * params.len + own.lane;
    let end = select(0u, (own.entry + 1u) * params.len, own.entry < params.rows);

    var greatest = float_from(SIGN | INFINITY);
    for (var at = first; at < end; at += params.lanes) {
        let x = value(at);
        set_output(at, x);
        greatest = f32_max(greatest, x);
    }
    greatest = across_lanes(greatest, local, true);

    var sum = 0.0;
    for (var at = first; at < end; at += params.lanes) {
        let shifted = pinned(output(at) - greatest);
        let power = maths_exp(shifted);
        set_output(at, select(power, shifted, LOG));
        sum += power;
    }
    sum = across_lanes(sum, local, false);

    let scale = select(f32_div(1.0, sum), maths_log(sum), LOG);
    for (var at = first; at < end; at += params.lanes) {
        set_output(at, select(output(at) * scale, output(at) - scale, LOG));
    }
}
