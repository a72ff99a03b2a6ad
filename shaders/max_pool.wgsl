// The greatest element of each window, and if LOCATE is set, its position in its plane. A large window takes
// several passes, each going on from what the last one stored.

const NOBODY = 0xffffffffu;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position >= params.len {
        return;
    }
    let place = unravel(position, places());
    let corner = place.xyz * strides() - paddings();
    var greatest = real_neg(real_infinity());
    var winner = NOBODY;
    if params.done > 0u {
        greatest = output(position);
        winner = indices(select(0u, position, LOCATE));
    }
    var tap = unravel(params.done, taps());
    for (var n = 0u; n < params.steps && tap.w == 0u; n++) {
        let at = corner + tap.xyz * dilations();
        if all(at < inputs()) {
            let x = value(place.w * volume(inputs()) + ravel(at, inputs()));
            let larger = real_strict_max(x, greatest);
            if winner == NOBODY || real_is_nan(x) || !(real_is_nan(greatest) || real_eq(larger, greatest)) {
                winner = ravel(at, inputs());
            }
            greatest = larger;
        }
        tap = advance(tap, taps());
    }
    set_output(position, greatest);
    if LOCATE {
        set_indices(position, select(winner, 0u, winner == NOBODY && tap.w > 0u));
    }
}
