// `b` as the scales of integers of BITS bits, which are packed along the depth in `integers`.

alias Lines = vec4u;

fn b_lines(start: u32, line: u32) -> Lines { return min(line + vec4u(0u, 1u, 2u, 3u), vec4u(params.n - 1u)); }

fn b_block(lines: Lines, depth: u32) -> Block {
    if depth >= params.k {
        return Block();
    }
    let at = depth / (32u / BITS) * params.n + lines;
    let words = vec4u(integers(at.x), integers(at.y), integers(at.z), integers(at.w)) >> vec4u(depth * BITS % 32u);
    let group = depth / GROUP * params.n + lines;
    let scales = vec4f(b(group.x), b(group.y), b(group.z), b(group.w));
    var block: Block;
    for (var d = 0u; d < 4u; d++) {
        block[d] = vec4f(extractBits(bitcast<vec4i>(words), d * BITS, BITS)) * scales;
    }
    return block;
}

fn b_turned() -> bool { return false; }

fn column_position(column: u32) -> u32 { return column; }
