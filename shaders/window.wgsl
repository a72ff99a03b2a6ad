// A window that slides over depth, height and width. A coordinate in the padding wraps, or is past the input.

fn inputs() -> vec3u { return vec3u(params.input0, params.input1, params.input2); }
fn places() -> vec3u { return vec3u(params.places0, params.places1, params.places2); }
fn taps() -> vec3u { return vec3u(params.taps0, params.taps1, params.taps2); }
fn strides() -> vec3u { return vec3u(params.stride0, params.stride1, params.stride2); }
fn dilations() -> vec3u { return vec3u(params.dilation0, params.dilation1, params.dilation2); }
fn paddings() -> vec3u { return vec3u(params.padding0, params.padding1, params.padding2); }

fn volume(sizes: vec3u) -> u32 { return sizes.x * sizes.y * sizes.z; }
fn ravel(at: vec3u, sizes: vec3u) -> u32 { return (at.x * sizes.y + at.y) * sizes.z + at.z; }

// The coordinates of a row-major position, and in `w` how many whole volumes come before it.
fn unravel(position: u32, sizes: vec3u) -> vec4u {
    let row = position / sizes.z;
    let layer = row / sizes.y;
    return vec4u(layer % sizes.x, row % sizes.y, position % sizes.z, layer / sizes.x);
}

// Those of the next position, with no division.
fn advance(at: vec4u, sizes: vec3u) -> vec4u {
    let row = at.z + 1u == sizes.z;
    let layer = row & (at.y + 1u == sizes.y);
    let whole = layer & (at.x + 1u == sizes.x);
    return select(at + vec4u(vec4(layer, row, true, whole)), vec4u(), vec4(whole, layer, row, false));
}
