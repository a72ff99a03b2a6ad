// Every shader runs 256 invocations a workgroup, and long work is several dispatches.

const INVOCATIONS = 256u;

fn group_index(id: vec3u) -> u32 {
    return params.first_group + id.x;
}

fn invocation_index(id: vec3u, local: u32) -> u32 {
    return group_index(id) * INVOCATIONS + local;
}

fn div_ceil(a: u32, b: u32) -> u32 {
    return (a + b - 1u) / b;
}

// An invocation's place when `lanes` of them share each entry of the output.
struct Share {
    entry: u32,
    lane: u32,
    // The distance in the workgroup from one lane of an entry to the next.
    step: u32,
}

// Neighbouring invocations should read neighbouring memory: they are an entry's lanes if `along` is set,
// and otherwise the same lane of neighbouring entries.
fn share(id: vec3u, local: u32, lanes: u32, along: bool) -> Share {
    let entries = INVOCATIONS / lanes;
    let first = group_index(id) * entries;
    if along {
        return Share(first + local / lanes, local % lanes, 1u);
    }
    return Share(first + local % entries, local / entries, entries);
}
