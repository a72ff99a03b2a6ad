// What a norm and its gradient share. `lanes` invocations take each row, which `source` reads.

// An invocation's own elements are from `first` to `end`, `lanes` apart.
struct Row {
    start: u32,
    first: u32,
    end: u32,
}

fn own_row(id: vec3u, local: u32) -> Row {
    let own = share(id, local, params.lanes, true);
    let start = min(own.entry, params.rows - 1u) * params.len;
    return Row(start, start + own.lane, select(0u, start + params.len, own.entry < params.rows));
}

fn row_mean(sum: Real, local: u32) -> Real {
    return real_strict_div(across_lanes(sum, local, false), real_from_u32(params.len));
}

// Puts the expression's row in the output, and gives its mean if the norm is CENTRED. Summing the distances
// from the first element loses no digits to a large mean.
fn stash(row: Row, local: u32) -> Real {
    let origin = value(row.start);
    var sum = REAL_ZERO;
    for (var at = row.first; at < row.end; at += params.lanes) {
        let x = value(at);
        set_output(at, x);
        sum = real_add(sum, real_pinned(real_sub(x, origin)));
    }
    if CENTRED {
        return real_pinned(real_add(origin, row_mean(sum, local)));
    }
    return REAL_ZERO;
}

// What to multiply a row by, once `centre` is taken from it.
fn row_scale(row: Row, local: u32, centre: Real) -> Real {
    var sum = REAL_ZERO;
    for (var at = row.first; at < row.end; at += params.lanes) {
        let x = real_pinned(real_sub(source(at), centre));
        sum = real_fma(x, x, sum);
    }
    return real_strict_div(REAL_ONE, real_strict_sqrt(real_add(row_mean(sum, local), eps())));
}
