// Householder's QR. Each column has `lanes` members of the team, which take its rows in turn.

struct Column {
    index: u32,
    lane: u32,
    // The matrix's first row in the batch.
    top: u32,
    // Zero for a team that is not present.
    rows: u32,
}

// This lane's first row from `k` on. A row stays with one lane throughout.
fn first_row(own: Column, k: u32) -> u32 {
    return k + (own.lane + params.lanes - k % params.lanes) % params.lanes;
}

fn factorise(own: Column, team: u32, local: u32, k: u32) {
    let n = params.columns;
    let j = own.index;
    let works = own.rows > 0u && j >= k && j < n;
    var sums = Sums();
    for (var i = first_row(own, k + 1u); works && i < own.rows; i += params.lanes) {
        let x = a((own.top + i) * n + k);
        sums[0] = real_fma(x, x, sums[0]);
        sums[1] = real_fma(x, a((own.top + i) * n + j), sums[1]);
    }
    sums = added(sums, 2u, local, params.lanes, params.team_size / params.lanes);

    // The reflector is one on the diagonal, and below it the column times `scale`.
    var scale = REAL_ZERO;
    var lead = REAL_ZERO;
    if works {
        let head = a((own.top + k) * n + k);
        var entry = a((own.top + k) * n + j);
        // Underflow could spoil the reflector of a lesser tail, which is too small to need one.
        let negligible = real_power_of_two(real_exponent(REAL_LEAST_NORMAL) - real_exponent(REAL_EPSILON));
        if real_is_nan(sums[0]) || real_lt(negligible, sums[0]) {
            let beta = real_neg(real_copysign(real_strict_sqrt(real_fma(head, head, sums[0])), head));
            let gap = real_sub(head, beta);
            scale = real_strict_div(REAL_ONE, gap);
            lead = REAL_ONE;
            let change = real_strict_div(real_fma(gap, entry, sums[1]), beta);
            entry = select(real_add(entry, change), beta, j == k);
            let weight = real_mul(change, scale);
            for (var i = first_row(own, k + 1u); j > k && i < own.rows; i += params.lanes) {
                let row = (own.top + i) * n;
                set_a(row + j, real_fma(weight, a(row + k), a(row + j)));
            }
        }
        if own.lane == 0u {
            set_r((team * n + k) * n + j, entry);
        }
    } else if own.rows > 0u && own.lane == 0u && j < k {
        set_r((team * n + k) * n + j, REAL_ZERO);
    }
    meet();
    for (var i = own.lane; j == k && i < own.rows; i += params.lanes) {
        let at = (own.top + i) * n + k;
        set_a(at, select(select(REAL_ZERO, lead, i == k), real_mul(a(at), scale), i > k));
    }
}

fn reflect_q(own: Column, local: u32, k: u32) {
    let rows = select(0u, own.rows, own.index >= k && own.index < params.q_columns);
    var sums = Sums();
    for (var i = first_row(own, k); i < rows; i += params.lanes) {
        let v = a((own.top + i) * params.columns + k);
        sums[0] = real_fma(v, v, sums[0]);
        sums[1] = real_fma(v, q((own.top + i) * params.q_columns + own.index), sums[1]);
    }
    sums = added(sums, 2u, local, params.lanes, params.team_size / params.lanes);
    // A reflector is zero, or else at least one long.
    let weight = real_strict_div(real_add(sums[1], sums[1]), real_neg(real_max(sums[0], REAL_ONE)));
    for (var i = first_row(own, k); i < rows; i += params.lanes) {
        let at = (own.top + i) * params.q_columns + own.index;
        set_q(at, real_fma(weight, a((own.top + i) * params.columns + k), q(at)));
    }
    meet();
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let team = member(id, local);
    let width = params.team_size / params.lanes;
    let own = Column(team.place % width, team.place / width, team.team * params.rows, select(0u, params.rows, team.present));
    for (var k = 0u; k < params.columns; k++) {
        factorise(own, team.team, local, k);
    }
    for (var i = own.lane; own.index < params.q_columns && i < own.rows; i += params.lanes) {
        set_q((own.top + i) * params.q_columns + own.index, select(REAL_ZERO, REAL_ONE, i == own.index));
    }
    meet();
    for (var k = min(params.columns, params.q_columns); k > 0u; k--) {
        reflect_q(own, local, k - 1u);
    }
}
