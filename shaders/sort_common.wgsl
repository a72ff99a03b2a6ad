// What both passes of the merge sort share.

fn key_lt(a: Key, b: Key) -> bool {
    return keys_lt(vec2u(a), vec2u(b), SIGNED);
}

// The last pass keeps only the positions in the window, and no keys.
fn emit(row: u32, place: u32, key: Key, position: u32) {
    if params.final_pass == 0u {
        set_keys(row * params.len + place, key);
        set_positions(row * params.len + place, position);
    } else if place - params.window_start < params.window_len {
        set_positions(row * params.window_len + place - params.window_start, position);
    }
}
