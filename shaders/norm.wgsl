// Normalises each row, and applies the first AFFINE of a weight and a bias.

fn source(at: u32) -> Real { return output(at); }

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let row = own_row(id, local);
    let centre = stash(row, local);
    let scale = row_scale(row, local, centre);
    for (var at = row.first; at < row.end; at += params.lanes) {
        var y = real_mul(real_pinned(real_sub(output(at), centre)), scale);
        if AFFINE > 0u {
            y = real_mul(y, weight(at - row.start));
        }
        if AFFINE > 1u {
            y = real_add(y, bias(at - row.start));
        }
        set_output(at, y);
    }
}
