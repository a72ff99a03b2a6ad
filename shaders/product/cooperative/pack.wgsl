// Packs lines of halves as [batch, tile, step, the tile's lines, SIDE depths], with zeros past the edges.
// A workgroup takes one step of one tile.

const TILE = 8u * SIDE;
const WORDS = TILE * SIDE / 2u;

fn bits(batch: u32, line: u32, depth: u32) -> u32 {
    if line < params.lines && depth < params.k {
        return value((batch * params.lines + line) * params.k + depth);
    }
    return 0u;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let tile = group_index(id) / params.steps;
    let batch = tile / params.tiles;
    let first_line = tile % params.tiles * TILE;
    let depth = group_index(id) % params.steps * SIDE + 2u * local % SIDE;
    for (var word = local; word < WORDS; word += INVOCATIONS) {
        let line = first_line + 2u * word / SIDE;
        set_packed(group_index(id) * WORDS + word, bits(batch, line, depth) | (bits(batch, line, depth + 1u) << 16u));
    }
}
