// The greatest element of each window, and if LOCATE is set, its position in its plane.

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position >= params.len {
        return;
    }
    let place = unravel(position, places());
    let corner = place.xyz * strides() - paddings();
    var greatest = real_neg(real_infinity());
    var winner = 0u;
    var first = true;
    for (var tap = vec4u(); tap.w == 0u; tap = advance(tap, taps())) {
        let at = corner + tap.xyz * dilations();
        if all(at < inputs()) {
            let x = value(place.w * volume(inputs()) + ravel(at, inputs()));
            let larger = real_strict_max(x, greatest);
            if first || real_is_nan(x) || !(real_is_nan(greatest) || real_eq(larger, greatest)) {
                winner = ravel(at, inputs());
            }
            greatest = larger;
            first = false;
        }
    }
    set_output(position, greatest);
    if LOCATE {
        set_indices(position, winner);
    }
}
