// One Stockham pass, which joins `radix` transforms of length `done` into each longer one.
//
// A row is `len / radix` columns of `radix` evenly spaced points. A workgroup loads a few columns, transforms each
// in workgroup memory with Stockham stages of small radices, and stores them where the next pass looks.

struct Complex {
    re: Real,
    im: Real,
}

// Each stage reads one half, and writes the other.
var<workgroup> block: array<Complex, 2u * BLOCK>;

fn plus(a: Complex, b: Complex) -> Complex {
    return Complex(real_add(a.re, b.re), real_add(a.im, b.im));
}

fn minus(a: Complex, b: Complex) -> Complex {
    return plus(a, Complex(real_neg(b.re), real_neg(b.im)));
}

// `a` times a root of unity of the whole row.
fn turned(a: Complex, root: u32) -> Complex {
    if root == 0u {
        return a;
    }
    let b = to_complex(roots(root));
    return Complex(
        real_sub(real_mul(a.re, b.re), real_mul(a.im, b.im)),
        real_add(real_mul(a.re, b.im), real_mul(a.im, b.re)),
    );
}

// The column and the point that a job stands for, among `count` jobs for each column. Neighbouring jobs are in one
// column if `along` is set.
fn locate(job: u32, count: u32, along: bool) -> vec2u {
    if along {
        return vec2u(job / count, job % count);
    }
    return vec2u(job % params.together, job / params.together);
}

// The block has the order of the input, in which only a whole row's points are neighbours.
fn whole_rows() -> bool {
    return params.radix == params.len;
}

fn slot(column: u32, point: u32) -> u32 {
    return select(point * params.together + column, column * params.radix + point, whole_rows());
}

fn load(row: u32, at: u32) -> Complex {
    let mirrored = at >= params.reads;
    var point = to_complex(value(row * params.reads + select(at, params.len - at, mirrored)));
    if params.from_half == 1u && (at == 0u || 2u * at == params.len) {
        point.im = REAL_ZERO;
    }
    return Complex(point.re, select(point.im, real_neg(point.im), mirrored));
}

fn save(row: u32, at: u32, point: Complex) {
    let index = row * params.writes + at;
    let re = real_mul(point.re, scale());
    if params.to_real == 1u {
        set_output(index, re);
    } else if at < params.writes {
        // The numbers of a half row that are their own mirror images are real.
        let is_real = params.writes < params.len && (at == 0u || 2u * at == params.len);
        set_output(2u * index, re);
        set_output(2u * index + 1u, select(real_mul(point.im, scale()), REAL_ZERO, is_real));
    }
}

// Joins four transforms of length `span`, in a butterfly for each job.
fn stage_of_four(local: u32, span: u32, source: u32) {
    let count = params.radix / 4u;
    for (var job = local; job < count * params.together; job += LANES) {
        let at = locate(job, count, whole_rows());
        let within = at.y % span;
        let root = within * (params.len / (4u * span));
        let a = block[source + slot(at.x, at.y)];
        let b = turned(block[source + slot(at.x, at.y + count)], root);
        let c = turned(block[source + slot(at.x, at.y + 2u * count)], 2u * root);
        let d = turned(block[source + slot(at.x, at.y + 3u * count)], 3u * root);
        let even = array(plus(a, c), minus(a, c));
        let difference = minus(b, d);
        let odd = array(plus(b, d), Complex(difference.im, real_neg(difference.re)));
        // The inverse turns the other way, which swaps two results.
        let first = 4u * (at.y - within) + within;
        let swap = 2u * span * params.inverse;
        block[BLOCK - source + slot(at.x, first)] = plus(even[0], odd[0]);
        block[BLOCK - source + slot(at.x, first + span + swap)] = plus(even[1], odd[1]);
        block[BLOCK - source + slot(at.x, first + 2u * span)] = minus(even[0], odd[0]);
        block[BLOCK - source + slot(at.x, first + 3u * span - swap)] = minus(even[1], odd[1]);
    }
}

// Joins any number of transforms of length `span`, summing one result for each job.
fn stage_of(radix: u32, local: u32, span: u32, source: u32) {
    let count = params.radix / radix;
    let joined = radix * span;
    for (var job = local; job < params.radix * params.together; job += LANES) {
        let at = locate(job, params.radix, whole_rows());
        let first = at.y / joined * span + at.y % span;
        let step = at.y % joined * (params.len / joined);
        var sum = block[source + slot(at.x, first)];
        var root = 0u;
        for (var term = 1u; term < radix; term++) {
            root += step;
            root -= select(0u, params.len, root >= params.len);
            sum = plus(sum, turned(block[source + slot(at.x, first + term * count)], root));
        }
        block[BLOCK - source + slot(at.x, at.y)] = sum;
    }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = group_index(id) * params.together;
    let points = params.radix * params.together;
    let per_row = params.len / params.radix;
    for (var job = local; job < points; job += LANES) {
        let at = locate(job, params.radix, whole_rows());
        let column = min(first + at.x, params.columns - 1u);
        let root = at.y * (column % params.done) * (per_row / params.done);
        block[job] = turned(load(column / per_row, column % per_row + at.y * per_row), root);
    }

    var source = 0u;
    for (var span = 1u; span < params.radix; source = BLOCK - source) {
        let rest = params.radix / span;
        var radix = select(2u, 4u, rest % 4u == 0u);
        while rest % radix != 0u {
            radix++;
        }
        workgroupBarrier();
        if radix == 4u {
            stage_of_four(local, span, source);
        } else {
            stage_of(radix, local, span, source);
        }
        span *= radix;
    }
    workgroupBarrier();

    for (var job = local; job < points; job += LANES) {
        let at = locate(job, params.radix, params.done == 1u);
        let column = first + at.x;
        if column < params.columns {
            let within = column % params.done;
            let place = (column % per_row - within) * params.radix + within + at.y * params.done;
            save(column / per_row, place, block[source + slot(at.x, at.y)]);
        }
    }
}
