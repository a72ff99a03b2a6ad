// `b` as the patches of images, read in place: a line for each image and place, a depth for each channel and tap.

// For each line, the coordinates of its first tap, and in `w` the address of its image.
alias Lines = array<vec4u, 4>;

fn b_lines(start: u32, line: u32) -> Lines {
    var lines: Lines;
    for (var l = 0u; l < 4u; l++) {
        let place = unravel(min(line + l, params.n - 1u), places());
        lines[l] = vec4u(place.xyz * strides() - paddings(), start + place.w * params.b_across);
    }
    return lines;
}

fn pixel(line: vec4u, tap: vec4u) -> Real {
    let at = line.xyz + tap.xyz * dilations();
    if all(at < inputs()) && tap.w < params.channels {
        return b(line.w + tap.w * params.b_along + ravel(at, inputs()));
    }
    return REAL_ZERO;
}

fn pixels(lines: Lines, tap: vec4u) -> Quad {
    return Quad(pixel(lines[0], tap), pixel(lines[1], tap), pixel(lines[2], tap), pixel(lines[3], tap));
}

fn b_block(lines: Lines, depth: u32) -> Block {
    let first = unravel(depth, taps());
    let second = advance(first, taps());
    let third = advance(second, taps());
    return Block(pixels(lines, first), pixels(lines, second), pixels(lines, third), pixels(lines, advance(third, taps())));
}

fn b_turned() -> bool { return false; }

fn column_position(column: u32) -> u32 {
    return column / volume(places()) * params.column_step + column % volume(places());
}
