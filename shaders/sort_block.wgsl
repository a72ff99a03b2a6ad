// Sorts each `span` keys of a row with a bitonic network. Ties go by position, which makes it stable.
// Rows are padded with the greatest key, which is the identity of a minimum.

var<workgroup> block_keys: array<Key, BLOCK>;
var<workgroup> block_positions: array<u32, BLOCK>;

// The row and the place in it that a slot of a workgroup's block stands for.
fn locate(id: vec3u, slot: u32) -> vec2u {
    let spans = div_ceil(params.len, params.span);
    let span = group_index(id) * (BLOCK / params.span) + slot / params.span;
    return vec2u(span / spans, span % spans * params.span + slot % params.span);
}

fn order_pair(low: u32, high: u32) {
    let keys = array(block_keys[low], block_keys[high]);
    let positions = vec2u(block_positions[low], block_positions[high]);
    if key_lt(keys[1], keys[0]) || (!key_lt(keys[0], keys[1]) && positions.y < positions.x) {
        block_keys[low] = keys[1];
        block_keys[high] = keys[0];
        block_positions[low] = positions.y;
        block_positions[high] = positions.x;
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    for (var slot = local; slot < BLOCK; slot += INVOCATIONS) {
        let at = locate(id, slot);
        var key = identity();
        if at.x < params.rows && at.y < params.len {
            key = value(at.x * params.len + at.y);
        }
        block_keys[slot] = key;
        block_positions[slot] = at.y;
    }
    for (var size = 2u; size <= params.span; size *= 2u) {
        for (var gap = size / 2u; gap > 0u; gap /= 2u) {
            workgroupBarrier();
            for (var pair = local; pair < BLOCK / 2u; pair += INVOCATIONS) {
                let low = 2u * pair - (pair & (gap - 1u));
                // The first step of a merge pairs each slot with its mirror image.
                order_pair(low, low ^ select(gap, size - 1u, gap == size / 2u));
            }
        }
    }
    workgroupBarrier();
    for (var slot = local; slot < BLOCK; slot += INVOCATIONS) {
        let at = locate(id, slot);
        if at.x < params.rows && at.y < params.len {
            emit(at.x, at.y, block_keys[slot], block_positions[slot]);
        }
    }
}
