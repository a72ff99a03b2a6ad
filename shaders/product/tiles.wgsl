// The tiled product. A workgroup of 16 × 16 invocations computes a TILE × TILE block of the output from
// slices of both operands in workgroup memory. Each invocation sums 4 × 4 outputs, or 8 × 8 in a large tile.

const LARGE = TILE == 128u;
const QUADS = TILE / 4u;
// DEPTH is as much as fits in the 16 KiB that WebGPU guarantees, and this many blocks fill a slice.
const LOADERS = QUADS * DEPTH / 4u;

// The slice of `a` and then that of `b`, each a depth at a time.
var<workgroup> slices: array<Quad, 2u * DEPTH * QUADS>;

// Where a quad is among those of its depth. Loaders that lie along the depth then store to different banks.
fn shuffled(quad: vec2u, depth: u32) -> vec2u { return quad ^ vec2u(depth * 8u / DEPTH); }

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let tiles = vec2u(div_ceil(params.m, TILE), div_ceil(params.n, TILE));
    let matrix = group_index(id) / (tiles.x * tiles.y);
    let corner = vec2u(group_index(id) / tiles.y % tiles.x, group_index(id) % tiles.y) * TILE;
    let starts = batch_start(matrix % params.batches);
    let first = matrix / params.batches * params.part_depth;

    // Half of the invocations load blocks of `a`, and half of `b`, neighbours along the memory.
    let of_b = local >= INVOCATIONS / 2u;
    let loader = local % (INVOCATIONS / 2u);
    let by_depth = select(params.a_along == 1u, params.b_by_depth == 1u, of_b);
    let load_quad = select(loader % QUADS, loader / (DEPTH / 4u), by_depth);
    let load_depth = 4u * select(loader / QUADS, loader % (DEPTH / 4u), by_depth);
    let slot = (u32(of_b) * DEPTH + load_depth) * QUADS + shuffled(vec2u(load_quad), load_depth).x;
    let line = select(corner.x, corner.y, of_b) + 4u * load_quad;
    let lines = b_lines(starts.y, line);

    // Neighbours share their columns, and next neighbours their rows, so one read of memory serves several.
    let own = vec2u(local / 32u * 2u + local % 2u, local / 2u % 16u);
    let end = min(first + params.part_depth, params.k);
    var sums = array<Block, 4>();
    // Each round starts the loads of the next slices, and multiplies the last ones while those are on their way.
    for (var depth = first; ; depth += DEPTH) {
        var loaded: Block;
        if of_b {
            loaded = b_block(lines, depth + load_depth);
        } else {
            loaded = strided_block(false, starts.x, line, depth + load_depth);
        }
        if depth > first {
            for (var four = 0u; four < DEPTH; four += 4u) {
                let top = vec2u(four, DEPTH + four) * QUADS + shuffled(own, four);
                for (var d = 0u; d < 4u; d++) {
                    let at = top + d * QUADS;
                    let rows = slices[at.x];
                    let columns = slices[at.y];
                    sums[0] = add_outer(sums[0], rows, columns);
                    if LARGE {
                        let lower_rows = slices[at.x + 16u];
                        let right_columns = slices[at.y + 16u];
                        sums[1] = add_outer(sums[1], rows, right_columns);
                        sums[2] = add_outer(sums[2], lower_rows, columns);
                        sums[3] = add_outer(sums[3], lower_rows, right_columns);
                    }
                }
            }
        }
        if depth >= end {
            break;
        }
        loaded = upright(loaded, select(params.a_along == 1u, b_turned(), of_b));
        workgroupBarrier();
        if loader < LOADERS {
            slices[slot] = loaded[0];
            slices[slot + QUADS] = loaded[1];
            slices[slot + 2u * QUADS] = loaded[2];
            slices[slot + 3u * QUADS] = loaded[3];
        }
        workgroupBarrier();
    }

    // Only this copy is indexed by a variable, so the sums themselves can live in registers.
    var finished = sums;
    for (var n = 0u; n < select(16u, 64u, LARGE); n++) {
        let at = corner + 4u * own + vec2u(n / 32u * 64u + n / 4u % 4u, n / 16u % 2u * 64u + n % 4u);
        deliver(matrix, at.x, at.y, finished[n / 16u][n / 4u % 4u][n % 4u]);
    }
}
