// Vectors and blocks of float32.

alias Quad = vec4f;
alias Block = mat4x4f;

fn quad_add(a: Quad, b: Quad) -> Quad { return a + b; }
fn transposed(block: Block) -> Block { return transpose(block); }

// Adds the quads of `block`, each times its factor.
fn add_combination(sum: Quad, block: Block, factors: Quad) -> Quad { return sum + block * factors; }

fn add_outer(sums: Block, rows: Quad, columns: Quad) -> Block {
    return Block(
        fma(rows.xxxx, columns, sums[0]),
        fma(rows.yyyy, columns, sums[1]),
        fma(rows.zzzz, columns, sums[2]),
        fma(rows.wwww, columns, sums[3]),
    );
}
