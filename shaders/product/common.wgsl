// What the product kernels share. An operand is seen as lines of length k: the rows of `a`, or the columns
// of `b`. Strides are in two's complement, so negative ones work through wrapping.
//
// Another file says what `b` is. `b_lines` prepares four lines of it, `b_block` reads those as `strided_block`
// does, `b_turned` tells whether that block is turned, and `column_position` tells where a column goes in the output.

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

fn element(of_b: bool, address: u32) -> Real {
    if of_b {
        return b(address);
    }
    return a(address);
}

fn quad(of_b: bool, address: u32) -> Quad {
    if of_b {
        return b_quad(address);
    }
    return a_quad(address);
}

fn quads(of_b: bool, first: u32, step: u32) -> Block {
    return Block(quad(of_b, first), quad(of_b, first + step), quad(of_b, first + 2u * step), quad(of_b, first + 3u * step));
}

// Four lines from `line` at four depths from `depth`, and zero past the edges. It has a quad for each depth, or if
// memory runs along the lines one for each line, and is then turned.
fn strided_block(of_b: bool, start: u32, line: u32, depth: u32) -> Block {
    var steps = select(vec2u(params.a_across, params.a_along), vec2u(params.b_across, params.b_along), of_b);
    var room = vec2i(vec2u(select(params.m, params.n, of_b) - line, params.k - depth));
    let first = start + line * steps.x + depth * steps.y;
    if steps.y == 1u {
        steps = steps.yx;
        room = room.yx;
    }
    if steps.x == 1u && all(room >= vec2i(4)) {
        return quads(of_b, first, steps.y);
    }
    var edge = Block();
    for (var q = 0; q < min(room.y, 4); q++) {
        for (var e = 0; e < min(room.x, 4); e++) {
            edge[q][e] = element(of_b, first + u32(e) * steps.x + u32(q) * steps.y);
        }
    }
    return edge;
}

// A block with a quad for each depth. This is apart from the load, so that nothing waits for that too soon.
fn upright(block: Block, turned: bool) -> Block {
    if turned {
        return transposed(block);
    }
    return block;
}

// Runs the epilogue on one sum. `matrix` counts the batch, and then each further part of a split depth.
fn deliver(matrix: u32, row: u32, column: u32, sum: Real) {
    if row < params.m && column < params.n {
        let start = matrix / params.batches * params.len + matrix % params.batches * params.batch_step;
        let position = start + row * params.row_step + column_position(column);
        store(position, evaluate(position, sum));
    }
}
