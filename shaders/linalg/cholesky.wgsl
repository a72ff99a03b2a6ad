// The lower Cholesky factor, a column at a time. Each member of a team has a row.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = member(id, local);
    let n = params.rows;
    let i = own.place;
    let row = (own.team * n + i) * n;
    let works = own.present && i < n;
    for (var j = 0u; j < n; j++) {
        let upper = (own.team * n + j) * n;
        var rest = REAL_ZERO;
        if works && i >= j {
            rest = a(row + j);
            for (var k = 0u; k < j; k++) {
                rest = real_sub(rest, real_mul(a(row + k), a(upper + k)));
            }
        }
        if works && i <= j {
            set_a(row + j, real_strict_sqrt(rest));
        }
        meet();
        if works && i > j {
            set_a(row + j, real_strict_div(rest, a(upper + j)));
        }
        meet();
    }
}
