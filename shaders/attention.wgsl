// Attention in float32, with a running softmax. A workgroup takes 32 queries and 64 columns of the result, and
// passes over the keys 64 at a time. Each of its 16 × 16 invocations has two queries, and four keys or columns.

const ROWS = 32u;
const KEYS = 64u;
// The spare column keeps the stores of a slice off one bank.
const PITCH = 17u;

// Sixteen columns of the queries, or each invocation's share of something that a row needs whole.
var<workgroup> pairs: array<vec2f, 16u * PITCH>;
// Sixteen columns of the keys, or sixteen rows of the values.
var<workgroup> slice: array<vec4f, 16u * PITCH>;
var<workgroup> weights: array<vec4f, ROWS * KEYS / 4u>;

struct Starts {
    query: u32,
    key: u32,
    value: u32,
    mask: u32,
    result: u32,
}

fn starts_of(batch: u32, head: u32) -> Starts {
    return Starts(
        params.query_offset + batch * params.query_batch + head * params.query_head,
        params.key_offset + batch * params.key_batch + head / params.per_key * params.key_head,
        params.value_offset + batch * params.value_batch + head / params.per_value * params.value_head,
        params.mask_offset + batch * params.mask_batch + head * params.mask_head,
        params.result_offset + batch * params.result_batch + head * params.result_head,
    );
}

// The products of this invocation's queries with its keys, of those from `first`.
fn products(starts: Starts, rows: vec2u, first: u32, own: vec2u) -> mat2x4f {
    var sums = mat2x4f();
    for (var done = 0u; done < params.depth; done += 16u) {
        var query = vec2f();
        var key = vec4f();
        let column = done + own.y;
        if column < params.depth {
            let q = starts.query + min(rows, vec2u(params.queries - 1u)) * params.query_row + column * params.query_column;
            let lines = min(first + 4u * own.x + vec4u(0u, 1u, 2u, 3u), vec4u(params.keys - 1u));
            let k = starts.key + lines * params.key_row + column * params.key_column;
            query = vec2f(queries(q.x), queries(q.y)) * scale();
            key = vec4f(keys(k.x), keys(k.y), keys(k.z), keys(k.w));
        }
        workgroupBarrier();
        pairs[own.y * PITCH + own.x] = query;
        slice[own.y * PITCH + own.x] = key;
        workgroupBarrier();
        for (var d = 0u; d < 16u; d++) {
            let pair = pairs[d * PITCH + own.x];
            let four = slice[d * PITCH + own.y];
            sums = mat2x4f(fma(pair.xxxx, four, sums[0]), fma(pair.yyyy, four, sums[1]));
        }
    }
    return sums;
}

fn masked(score: f32, start: u32, row: u32, key: u32) -> f32 {
    let lowest = float_from(SIGN | INFINITY);
    if row >= params.queries || key >= params.keys || (CAUSAL && key > row) {
        return lowest;
    }
    if !MASKED {
        return score;
    }
    let entry = f32(mask(start + row * params.mask_row + key * params.mask_column));
    return pinned(score + select(entry, f32_select(0.0, lowest, entry == 0.0), KEEPS));
}

// Combines a pair from each of the invocations that share two queries.
fn across_row(pair: vec2f, own: vec2u, greatest: bool) -> vec2f {
    workgroupBarrier();
    pairs[own.x * PITCH + own.y] = pair;
    workgroupBarrier();
    var total = pairs[own.x * PITCH];
    for (var n = 1u; n < 16u; n++) {
        let other = pairs[own.x * PITCH + n];
        total = select(total + other, vec2f(f32_max(total.x, other.x), f32_max(total.y, other.y)), greatest);
    }
    return total;
}

// Adds the values of the keys from `first`, times `weights`.
fn add_values(before: mat2x4f, start: u32, first: u32, column: u32, own: vec2u) -> mat2x4f {
    var sums = before;
    let columns = min(column + vec4u(0u, 1u, 2u, 3u), vec4u(params.width - 1u)) * params.value_column;
    for (var done = 0u; done < KEYS && first + done < params.keys; done += 16u) {
        var four = vec4f();
        if first + done + own.x < params.keys {
            let v = start + (first + done + own.x) * params.value_row + columns;
            four = vec4f(values(v.x), values(v.y), values(v.z), values(v.w));
        }
        workgroupBarrier();
        slice[own.x * PITCH + own.y] = four;
        workgroupBarrier();
        for (var quad = 0u; quad < 4u; quad++) {
            let at = 4u * quad * PITCH + own.y;
            let block = mat4x4f(slice[at], slice[at + PITCH], slice[at + 2u * PITCH], slice[at + 3u * PITCH]);
            let weight = own.x * 32u + done / 4u + quad;
            sums += block * mat2x4f(weights[weight], weights[weight + 16u]);
        }
    }
    return sums;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let tiles = vec2u(div_ceil(params.queries, ROWS), div_ceil(params.width, KEYS));
    let head = group_index(id) / (tiles.x * tiles.y);
    let starts = starts_of(head / params.heads, head % params.heads);
    let own = vec2u(local / 16u, local % 16u);
    let top = group_index(id) / tiles.y % tiles.x * ROWS;
    let rows = top + 2u * own.x + vec2u(0u, 1u);
    let column = group_index(id) % tiles.y * KEYS + 4u * own.y;

    var greatest = vec2f(float_from(SIGN | INFINITY));
    var totals = vec2f();
    var sums = mat2x4f();
    for (var first = 0u; first < select(params.keys, min(params.keys, top + ROWS), CAUSAL); first += KEYS) {
        var scores = products(starts, rows, first, own);
        var raised = greatest;
        for (var n = 0u; n < 8u; n++) {
            let score = masked(scores[n / 4u][n % 4u], starts.mask, rows[n / 4u], first + 4u * own.y + n % 4u);
            scores[n / 4u][n % 4u] = score;
            raised[n / 4u] = f32_max(raised[n / 4u], score);
        }
        raised = across_row(raised, own, true);
        for (var row = 0u; row < 2u; row++) {
            // While a row is all masked, there is no greatest score to measure from.
            let shift = f32_select(raised[row], 0.0, bitcast<u32>(raised[row]) == (SIGN | INFINITY));
            let shrink = real_exp(pinned(greatest[row] - shift));
            var powers = vec4f();
            for (var n = 0u; n < 4u; n++) {
                powers[n] = real_exp(pinned(scores[row][n] - shift));
            }
            weights[own.x * 32u + row * 16u + own.y] = powers;
            totals[row] = totals[row] * shrink + dot(powers, vec4f(1.0));
            sums[row] *= shrink;
        }
        greatest = raised;
        sums = add_values(sums, starts.value, first, column, own);
    }

    totals = across_row(totals, own, false);
    for (var n = 0u; n < 8u; n++) {
        let at = vec2u(rows[n / 4u], column + n % 4u);
        let total = f32_select(totals[n / 4u], 1.0, magnitude(totals[n / 4u]) == 0u);
        if at.x < params.queries && at.y < params.width {
            set_output(starts.result + at.x * params.result_row + at.y * params.result_column, f32_div(sums[n / 4u][n % 4u], total));
        }
    }
}
