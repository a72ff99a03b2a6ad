// Mirrors a symmetric matrix, makes the basis an identity, and clears the progress. An invocation has one element.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = member(id, local);
    let size = params.rows * params.rows;
    let at = own.team % size;
    if own.present && params.symmetric == 1u && at / params.rows < at % params.rows {
        set_a(own.team, a(own.team - at + at % params.rows * params.rows + at / params.rows));
    }
    if own.present && params.vectors == 1u {
        set_basis(own.team, select(REAL_ZERO, REAL_ONE, at % (params.rows + 1u) == 0u));
    }
    if own.present && at == 0u {
        set_progress(own.team / size * 2u, REAL_ZERO);
        set_progress(own.team / size * 2u + 1u, REAL_ZERO);
    }
}
