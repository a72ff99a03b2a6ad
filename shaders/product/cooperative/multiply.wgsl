// Multiplies what `pack.wgsl` made. A workgroup's tile is 8 × 8 matrices, and its subgroups, however many they
// are, share out eight parts of 4 × 2. `m` and `n` are multiples of SIDE.

const TILE = 8u * SIDE;
const AREA = SIDE * SIDE;

fn left(at: u32) -> Left { return coopLoadT<Left>(&a_words[at], SIDE); }
fn right(at: u32) -> Right { return coopLoad<Right>(&b_words[at], SIDE); }

fn deliver(batch: u32, at: vec2u, sum: Sum) {
    if at.x < params.m && at.y < params.n {
        // naga fails on arguments that are computed within this call.
        let stride = params.n;
        let start = &sums_words[(batch * params.m + at.x) * stride + at.y];
        coopStoreT(sum, start, stride);
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(subgroup_id) own: u32, @builtin(num_subgroups) subgroups: u32) {
    let tiles = vec2u(div_ceil(params.m, TILE), div_ceil(params.n, TILE));
    let batch = group_index(id) / (tiles.x * tiles.y);
    let tile = vec2u(group_index(id) / tiles.y % tiles.x, group_index(id) % tiles.y);
    for (var part = own; part < 8u; part += subgroups) {
        let first = vec2u(part / 4u * 4u, part % 4u * 2u);
        let starts = (batch * tiles + tile) * params.steps * TILE * SIDE + first * AREA;
        // Named one by one, since an array might not stay in registers.
        var sum00 = Sum();
        var sum01 = Sum();
        var sum10 = Sum();
        var sum11 = Sum();
        var sum20 = Sum();
        var sum21 = Sum();
        var sum30 = Sum();
        var sum31 = Sum();
        for (var step = 0u; step < params.steps; step++) {
            let at = starts + step * TILE * SIDE;
            let left0 = left(at.x);
            let left1 = left(at.x + AREA);
            let left2 = left(at.x + 2u * AREA);
            let left3 = left(at.x + 3u * AREA);
            let right0 = right(at.y);
            let right1 = right(at.y + AREA);
            sum00 = coopMultiplyAdd(left0, right0, sum00);
            sum01 = coopMultiplyAdd(left0, right1, sum01);
            sum10 = coopMultiplyAdd(left1, right0, sum10);
            sum11 = coopMultiplyAdd(left1, right1, sum11);
            sum20 = coopMultiplyAdd(left2, right0, sum20);
            sum21 = coopMultiplyAdd(left2, right1, sum21);
            sum30 = coopMultiplyAdd(left3, right0, sum30);
            sum31 = coopMultiplyAdd(left3, right1, sum31);
        }
        let corner = tile * TILE + first * SIDE;
        deliver(batch, corner + vec2u(0u, 0u) * SIDE, sum00);
        deliver(batch, corner + vec2u(0u, 1u) * SIDE, sum01);
        deliver(batch, corner + vec2u(1u, 0u) * SIDE, sum10);
        deliver(batch, corner + vec2u(1u, 1u) * SIDE, sum11);
        deliver(batch, corner + vec2u(2u, 0u) * SIDE, sum20);
        deliver(batch, corner + vec2u(2u, 1u) * SIDE, sum21);
        deliver(batch, corner + vec2u(3u, 0u) * SIDE, sum30);
        deliver(batch, corner + vec2u(3u, 1u) * SIDE, sum31);
    }
}
