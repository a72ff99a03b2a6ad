// Folds what the `params.lanes` invocations of an entry have each found. The shader defines `Total` and `joined`.

var<workgroup> totals: array<Total, INVOCATIONS>;

// Only lane zero gets the whole.
fn gathered(part: Total, own: Share, local: u32) -> Total {
    var total = part;
    for (var half = params.lanes / 2u; half > 0u; half /= 2u) {
        if own.lane >= half && own.lane < 2u * half {
            totals[local] = total;
        }
        workgroupBarrier();
        if own.lane < half {
            total = joined(total, totals[local + half * own.step]);
        }
    }
    return total;
}
