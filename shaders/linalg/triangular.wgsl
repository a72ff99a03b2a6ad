// Substitution. An invocation solves for one column of `b`.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = member(id, local);
    if !own.present {
        return;
    }
    let n = params.rows;
    let index = own.team / params.columns;
    let column = index * n * params.columns + own.team % params.columns;
    for (var done = 0u; done < n; done++) {
        let i = select(done, n - 1u - done, params.upper == 1u);
        let row = params.offset + index * params.across + i * params.down;
        let first = select(0u, i + 1u, params.upper == 1u);
        var rest = b(column + i * params.columns);
        for (var j = first; j < first + done; j++) {
            rest = real_sub(rest, real_mul(a(row + j * params.along), b(column + j * params.columns)));
        }
        if params.unit == 0u {
            rest = real_strict_div(rest, a(row + i * params.along));
        }
        set_b(column + i * params.columns, rest);
    }
}
