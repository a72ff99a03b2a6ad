// A team is `team_size` neighbouring invocations that share a matrix. All teams of a workgroup meet at the
// same barriers, including those past the last, which are not `present` and touch no buffer.

struct Member {
    team: u32,
    place: u32,
    present: bool,
}

fn member(id: vec3u, local: u32) -> Member {
    let team = share(id, local, params.team_size, true).entry;
    return Member(team, local % params.team_size, team < params.teams);
}

fn meet() {
    storageBarrier();
    workgroupBarrier();
}

alias Sums = array<Real, 3>;

var<workgroup> partial: array<Sums, INVOCATIONS>;

// Adds the first `count` sums over `lanes` invocations that are `apart`. All must `meet` before the next call.
fn added(own: Sums, count: u32, local: u32, lanes: u32, apart: u32) -> Sums {
    let lane = local / apart % lanes;
    partial[local] = own;
    for (var half = lanes / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        for (var n = 0u; n < count && lane < half; n++) {
            partial[local][n] = real_add(partial[local][n], partial[local + half * apart][n]);
        }
    }
    workgroupBarrier();
    return partial[local - lane * apart];
}
