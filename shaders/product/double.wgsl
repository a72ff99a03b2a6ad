// The twin of `single.wgsl` for float64. Its arithmetic may be long, so each operation stands in a loop.

alias Quad = array<Real, 4>;
alias Block = array<Quad, 4>;

fn a_quad(i: u32) -> Quad { return Quad(a(i), a(i + 1u), a(i + 2u), a(i + 3u)); }
fn b_quad(i: u32) -> Quad { return Quad(b(i), b(i + 1u), b(i + 2u), b(i + 3u)); }

fn quad_add(a: Quad, b: Quad) -> Quad {
    var sum = a;
    for (var n = 0u; n < 4u; n++) {
        sum[n] = real_add(sum[n], b[n]);
    }
    return sum;
}

fn transposed(block: Block) -> Block {
    var turned: Block;
    for (var n = 0u; n < 4u; n++) {
        turned[n] = Quad(block[0][n], block[1][n], block[2][n], block[3][n]);
    }
    return turned;
}

fn add_combination(sum: Quad, block: Block, factors: Quad) -> Quad {
    var total = sum;
    for (var n = 0u; n < 16u; n++) {
        total[n % 4u] = real_fma(block[n / 4u][n % 4u], factors[n / 4u], total[n % 4u]);
    }
    return total;
}

fn add_outer(sums: Block, rows: Quad, columns: Quad) -> Block {
    var total = sums;
    for (var n = 0u; n < 16u; n++) {
        total[n / 4u][n % 4u] = real_fma(rows[n / 4u], columns[n % 4u], total[n / 4u][n % 4u]);
    }
    return total;
}
