// For shaders in which `params.lanes` neighbouring invocations share a row.

var<workgroup> totals: array<Real, INVOCATIONS>;

// Gives every lane of a row the sum, or the greatest, of their values.
fn across_lanes(own: Real, local: u32, greatest: bool) -> Real {
    var total = own;
    for (var half = params.lanes / 2u; half > 0u; half /= 2u) {
        totals[local] = total;
        workgroupBarrier();
        let other = totals[local ^ half];
        total = select(real_add(total, other), real_strict_max(total, other), greatest);
        workgroupBarrier();
    }
    return total;
}
