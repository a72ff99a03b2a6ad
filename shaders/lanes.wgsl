// For shaders in which `params.lanes` neighbouring invocations share a row.

// Steps use its two halves by turns, and so need one barrier each.
var<workgroup> totals: array<Real, 2u * INVOCATIONS>;

// Gives every lane of a row the sum, or the greatest, of their values.
fn across_lanes(own: Real, local: u32, greatest: bool) -> Real {
    var total = own;
    var slot = local;
    for (var half = params.lanes / 2u; half > 0u; half /= 2u) {
        totals[slot] = total;
        workgroupBarrier();
        let other = totals[slot ^ half];
        total = select(real_add(total, other), real_strict_max(total, other), greatest);
        slot ^= INVOCATIONS;
    }
    workgroupBarrier();
    return total;
}
