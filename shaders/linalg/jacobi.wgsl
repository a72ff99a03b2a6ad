// Jacobi's method, which turns pairs of rows of `a`, and the same pairs of `basis`.
//
// For an SVD, each turn makes its two rows of `a` orthogonal. For a symmetric matrix S, `a` is `basis` times
// S, so the two-sided method's matrix is `a` times the transpose of `basis`. Its elements are dot products
// of rows, and turning rows does the work of both sides.
//
// The rows are cut into blocks, which meet in pairs as in a tournament. A team takes one meeting of two
// blocks, and `lanes` of its members share each pair of rows. A small matrix is one pair of blocks.

var<workgroup> wanted: atomic<u32>;
var<workgroup> agreed: u32;

// Who meets whom at one table, in one round of a tournament of twice as many `tables`.
fn opponents(table: u32, round: u32, tables: u32) -> vec2u {
    let last = 2u * tables - 1u;
    return vec2u((round + table) % last, select((round + last - table) % last, last, table == 0u));
}

// Turns the rows that start at `rows`, and tells whether they were far enough from orthogonal to count.
fn turn(rows: vec2u, len: u32, local: u32) -> bool {
    let lane = local % params.lanes;
    let symmetric = params.symmetric == 1u;
    var sums = Sums();
    for (var j = lane; j < len; j += params.lanes) {
        let x = a(rows.x + j);
        let y = a(rows.y + j);
        var u = x;
        var v = y;
        if symmetric {
            u = basis(rows.x + j);
            v = basis(rows.y + j);
            sums[2] = real_fma(v, x, sums[2]);
        }
        sums[0] = real_fma(u, x, sums[0]);
        sums[1] = real_fma(v, y, sums[1]);
        sums[2] = real_fma(u, y, sums[2]);
    }
    sums = added(sums, 3u, local, params.lanes, 1u);

    // What lies under `least` is lost in the rounding of a matrix whose scale is about one.
    let digits = real_exponent(REAL_EPSILON);
    let least = real_power_of_two(digits - 4);
    let off = real_mul(sums[2], real_power_of_two(-i32(symmetric)));
    var noise: Real;
    if symmetric {
        noise = real_fma(real_max(real_abs(sums[0]), real_abs(sums[1])), REAL_EPSILON, least);
    } else if real_lt(real_power_of_two(2 * (digits - 4)), real_min(sums[0], sums[1])) {
        noise = real_mul(real_sqrt(real_mul(sums[0], sums[1])), REAL_EPSILON);
    } else {
        return false;
    }
    if len == 0u || !real_is_finite(off) || !real_lt(noise, real_abs(off)) {
        return false;
    }

    let cotangent = real_div(real_sub(sums[1], sums[0]), real_add(off, off));
    let root = real_sqrt(real_fma(cotangent, cotangent, REAL_ONE));
    let tangent = real_div(REAL_ONE, real_add(cotangent, real_copysign(root, cotangent)));
    let secant = real_strict_sqrt(real_fma(tangent, tangent, REAL_ONE));
    let sine = real_strict_div(tangent, secant);
    let half = real_strict_div(tangent, real_add(secant, REAL_ONE));
    for (var side = 0u; side <= params.vectors; side++) {
        for (var j = lane; j < len; j += params.lanes) {
            var x: Real;
            var y: Real;
            if side == 0u {
                x = a(rows.x + j);
                y = a(rows.y + j);
            } else {
                x = basis(rows.x + j);
                y = basis(rows.y + j);
            }
            // With the tangent of half the angle, no cosine is rounded to one, which would lengthen the rows.
            let first = real_fma(real_neg(sine), real_pinned(real_fma(half, x, y)), x);
            let second = real_fma(sine, real_pinned(real_fma(real_neg(half), y, x)), y);
            if side == 0u {
                set_a(rows.x + j, first);
                set_a(rows.y + j, second);
            } else {
                set_basis(rows.x + j, first);
                set_basis(rows.y + j, second);
            }
        }
    }
    return real_lt(real_mul(noise, slack()), real_abs(off));
}

// Whether any invocation of the workgroup `works`, in a form that barriers may depend on.
fn anyone(works: bool, local: u32) -> bool {
    if local == 0u {
        atomicStore(&wanted, 0u);
    }
    workgroupBarrier();
    if works {
        atomicStore(&wanted, 1u);
    }
    workgroupBarrier();
    if local == 0u {
        agreed = atomicLoad(&wanted);
    }
    return workgroupUniformLoad(&agreed) == 1u;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = member(id, local);
    let n = params.rows;
    let index = own.team / params.pairs;
    let blocks = opponents(own.team % params.pairs, params.meeting, params.pairs) * params.block;
    let table = own.place / params.lanes;
    // Rows of one block meet each other only at a sweep's first meeting.
    let rounds = select(params.block, 2u * params.block - 1u, params.meeting == 0u);

    for (var sweep = params.first_sweep; sweep < params.end_sweep; sweep++) {
        // A sweep reads one slot of the progress. Any team that wants another sweep writes the other slot.
        let works = own.present && real_eq(progress(2u * index + sweep % 2u), real_from_u32(sweep));
        if !anyone(works, local) {
            break;
        }
        for (var round = 0u; round < rounds; round++) {
            var seats = vec2u(table, params.block + (table + round) % params.block);
            if params.meeting == 0u {
                seats = opponents(table, round, params.block);
            }
            let rows = select(blocks.xx + seats, blocks.yy + seats - params.block, seats >= vec2u(params.block));
            let len = select(0u, n, works && table < params.block && max(rows.x, rows.y) < n);
            if turn((index * n + rows) * n, len, local) && local % params.lanes == 0u {
                set_progress(2u * index + (sweep + 1u) % 2u, real_from_u32(sweep + 1u));
            }
            meet();
        }
    }
}
