// What the matrix kernels share. An operand is seen as lines of length k: the rows of `a`, or the columns
// of `b`. Strides are in two's complement, so negative ones work through wrapping.

// The address of one matrix of the batch, in `a` and in `b`.
fn batch_start(batch: u32) -> vec2u {
    let inner = batch % params.batch2;
    let middle = batch / params.batch2 % params.batch1;
    let outer = batch / params.batch2 / params.batch1;
    return vec2u(params.a_offset, params.b_offset)
        + outer * vec2u(params.a_batch0, params.b_batch0)
        + middle * vec2u(params.a_batch1, params.b_batch1)
        + inner * vec2u(params.a_batch2, params.b_batch2);
}

fn element(of_b: bool, address: u32) -> f32 {
    if of_b {
        return b(address);
    }
    return a(address);
}

fn quad(of_b: bool, address: u32) -> vec4f {
    if of_b {
        return b_quad(address);
    }
    return a_quad(address);
}

fn quads(of_b: bool, first: u32, step: u32) -> mat4x4f {
    return mat4x4f(quad(of_b, first), quad(of_b, first + step), quad(of_b, first + 2u * step), quad(of_b, first + 3u * step));
}

// Four lines from `line` at four depths from `depth`, a depth to a column. It is zero past the edges.
fn block(of_b: bool, starts: vec2u, line: u32, depth: u32) -> mat4x4f {
    let lines = select(params.m, params.n, of_b);
    let across = select(params.a_across, params.b_across, of_b);
    let along = select(params.a_along, params.b_along, of_b);
    let first = select(starts.x, starts.y, of_b) + line * across + depth * along;
    if line + 4u <= lines && depth + 4u <= params.k {
        if across == 1u {
            return quads(of_b, first, along);
        }
        if along == 1u {
            return transpose(quads(of_b, first, across));
        }
    }
    var edge = mat4x4f();
    for (var d = 0u; d < 4u && depth + d < params.k; d++) {
        for (var l = 0u; l < 4u && line + l < lines; l++) {
            edge[d][l] = element(of_b, first + l * across + d * along);
        }
    }
    return edge;
}

// Runs the epilogue on one sum. `matrix` counts the batch, and then each further part of a split depth.
fn deliver(matrix: u32, row: u32, column: u32, sum: f32) {
    if row < params.m && column < params.n {
        let position = matrix * params.m * params.n + row * params.row_step + column * params.column_step;
        store(position, evaluate(position, sum));
    }
}
