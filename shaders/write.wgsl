// Stores or folds an expression's value in part of an existing buffer.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position < params.len {
        let results = evaluate(position, Product());
        var total = results.r0;
        if FOLDS {
            total = combine(output(results.address), total);
        }
        set_output(results.address, total);
    }
}
