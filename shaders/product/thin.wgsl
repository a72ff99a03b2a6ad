// The product for an `a` of few rows, or small matrices, where a tile would be mostly empty.
// `lanes` invocations share the depth of four outputs of one row.

alias Total = Quad;

fn joined(a: Total, b: Total) -> Total { return quad_add(a, b); }

fn row_quad(first: u32, depth: u32) -> Quad {
    if params.a_along == 1u && depth + 4u <= params.k {
        return a_quad(first + depth);
    }
    var edge = Quad();
    for (var d = 0u; d < 4u && depth + d < params.k; d++) {
        edge[d] = a(first + (depth + d) * params.a_along);
    }
    return edge;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let own = share(id, local, params.lanes, params.b_by_depth == 1u);
    let column_quads = div_ceil(params.n, 4u);
    let column = own.entry % column_quads * 4u;
    let row = own.entry / column_quads % params.m;
    let matrix = own.entry / column_quads / params.m;
    let working = matrix < params.batches * params.parts;

    var total = Quad();
    if working {
        let starts = batch_start(matrix % params.batches);
        let lines = b_lines(starts.y, column);
        let first = matrix / params.batches * params.part_depth;
        for (var depth = first + 4u * own.lane; depth < min(first + params.part_depth, params.k); depth += 4u * params.lanes) {
            let block = upright(b_block(lines, depth), b_turned());
            total = add_combination(total, block, row_quad(starts.x + row * params.a_across, depth));
        }
    }
    total = gathered(total, own, local);
    if working && own.lane == 0u {
        for (var n = 0u; n < 4u; n++) {
            deliver(matrix, row, column + n, total[n]);
        }
    }
}
