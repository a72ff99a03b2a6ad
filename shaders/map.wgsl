// Stores an expression's results, four positions an invocation.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    // Packed elements share a word, so there an invocation takes four in a row and owns their words.
    let step = select(INVOCATIONS, 1u, PACKED);
    let first = group_index(id) * INVOCATIONS * 4u + local * select(1u, 4u, PACKED);
    if first >= params.len {
        return;
    }
    // All loads come before any store, so that they can be in flight together.
    var results: array<Results, 4>;
    for (var n = 0u; n < 4u; n++) {
        results[n] = evaluate(min(first + n * step, params.len - 1u), Product());
    }
    for (var n = 0u; n < 4u; n++) {
        if first + n * step < params.len {
            store(first + n * step, results[n]);
        }
    }
    store_words(first, results);
}
