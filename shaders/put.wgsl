// Combines each `run` values with the output at their address, with no atomics on floats.
//
// `order` sorts the addresses stably, so that colliding runs are neighbours, and one invocation owns each
// element that is written. So that many collisions do not fall to one invocation, the sorted list is cut
// into chunks, and a first pass (LEADS) folds the leading collisions of each chunk into `leads`.

fn original(sorted: u32) -> u32 {
    if DISTINCT {
        return sorted;
    }
    return order(sorted);
}

fn address_at(sorted: u32) -> u32 {
    return min(addresses(original(sorted)), params.last);
}

// Folds the values from `first` that share its address, up to the end of its chunk.
fn fold_chunk(first: u32, column: u32) -> Value {
    let address = address_at(first);
    let end = select(min(params.count, (first / params.chunk + 1u) * params.chunk), first + 1u, DISTINCT || LAST_WINS);
    var total = identity();
    for (var at = first; at < end && address_at(at) == address; at++) {
        total = combine(total, value(original(at) * params.run + column));
    }
    return total;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let position = invocation_index(id, local);
    if position >= params.len {
        return;
    }
    let column = position % params.run;
    let at = position / params.run * select(1u, params.chunk, LEADS);
    let address = address_at(at);
    // The output is one page of the target.
    let place = address + column + params.shift;
    if !LEADS && place >= params.page_len {
        return;
    }
    if !DISTINCT && !LEADS {
        // The last of the colliding runs writes if it wins, and the first if they are folded.
        let neighbour = select(at - 1u, at + 1u, LAST_WINS);
        if neighbour < params.count && address_at(neighbour) == address {
            return;
        }
    }
    var total = fold_chunk(at, column);
    if LEADS {
        set_output(position, total);
        return;
    }
    if !DISTINCT && !LAST_WINS {
        for (var chunk = at / params.chunk + 1u; chunk * params.chunk < params.count; chunk++) {
            if address_at(chunk * params.chunk) != address {
                break;
            }
            total = combine(total, leads(chunk * params.run + column));
        }
    }
    set_output(place, combine(output(place), total));
}
