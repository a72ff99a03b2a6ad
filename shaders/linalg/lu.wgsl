// Gaussian elimination with row pivoting.

var<workgroup> sizes: array<Real, INVOCATIONS>;
var<workgroup> candidates: array<u32, INVOCATIONS>;

// The row from `k` on whose element in column `k` is the greatest.
fn pivot_row(own: Member, local: u32, k: u32) -> u32 {
    var best = k;
    var greatest = REAL_ZERO;
    for (var i = k + own.place; own.present && i < params.rows; i += params.team_size) {
        let size = real_abs(a((own.team * params.rows + i) * params.columns + k));
        if real_lt(greatest, size) {
            best = i;
            greatest = size;
        }
    }
    sizes[local] = greatest;
    candidates[local] = best;
    for (var half = params.team_size / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if own.place < half && real_lt(sizes[local], sizes[local + half]) {
            sizes[local] = sizes[local + half];
            candidates[local] = candidates[local + half];
        }
    }
    meet();
    return candidates[local - own.place];
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = member(id, local);
    let n = params.columns;
    let top = own.team * params.rows;
    let rows = select(0u, params.rows, own.present);
    for (var i = own.place; i < rows; i += params.team_size) {
        set_origin(top + i, real_from_u32(i));
    }
    var odd = false;
    for (var k = 0u; k < n; k++) {
        let best = pivot_row(own, local, k);
        let upper = (top + k) * n;
        if best != k {
            odd = !odd;
            for (var j = own.place; j < n; j += params.team_size) {
                let held = a(upper + j);
                set_a(upper + j, a((top + best) * n + j));
                set_a((top + best) * n + j, held);
            }
            if own.place == 0u {
                let held = origin(top + k);
                set_origin(top + k, origin(top + best));
                set_origin(top + best, held);
            }
        }
        meet();
        for (var i = k + 1u + own.place; i < rows; i += params.team_size) {
            let pivot = a(upper + k);
            if real_is_nan(pivot) || !real_is_zero(pivot) {
                set_a((top + i) * n + k, real_strict_div(a((top + i) * n + k), pivot));
            }
        }
        meet();
        let width = n - k - 1u;
        for (var at = own.place; own.present && at < (rows - k - 1u) * width; at += params.team_size) {
            let row = upper + (at / width + 1u) * n;
            let j = k + 1u + at % width;
            // Rounding the product lets more singular matrices cancel to an exact zero.
            set_a(row + j, real_sub(a(row + j), real_pinned(real_mul(a(row + k), a(upper + j)))));
        }
        meet();
    }
    if own.present && own.place == 0u {
        set_parity(own.team, select(REAL_ONE, real_neg(REAL_ONE), odd));
    }
}
