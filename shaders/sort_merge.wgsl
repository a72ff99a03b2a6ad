// Merges each pair of sorted spans. An invocation finds by bisection where its STRETCH outputs begin.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let stretches = div_ceil(params.len, STRETCH);
    let row = invocation_index(id, local) / stretches;
    if row >= params.rows {
        return;
    }
    let base = row * params.len;
    let first = invocation_index(id, local) % stretches * STRETCH;
    let start = first - first % (2u * params.span);
    let middle = min(start + params.span, params.len);
    let end = min(middle + params.span, params.len);

    // Of the outputs before `first`, those from the left span end at `left`.
    var left = max(first + middle, end + start) - end;
    var bound = min(first, middle);
    while left < bound {
        let guess = (left + bound) / 2u;
        if key_lt(from_keys(base + middle + first - guess - 1u), from_keys(base + guess)) {
            bound = guess;
        } else {
            left = guess + 1u;
        }
    }
    var right = middle + first - left;
    for (var place = first; place < min(first + STRETCH, end); place++) {
        var next = left;
        if left >= middle || (right < end && key_lt(from_keys(base + right), from_keys(base + left))) {
            next = right;
            right++;
        } else {
            left++;
        }
        emit(row, place, from_keys(base + next), from_positions(base + next));
    }
}
