// Finds the greatest candidate along an axis. A candidate is a value's rank above its inverted
// index, so the first index wins a tie.
//
// LANES neighbouring threads share one result. Each scans every LANES-th element, which keeps the
// loads contiguous, and a tree in workgroup memory joins them. With one lane there is no barrier.

const SCANNED_AXIS = 2;

var<workgroup> winners: array<Packed, SHARED_SLOTS>;

fn greater(a: Packed, b: Packed) -> Packed {
    var wins = false;
    for (var w = 0; w < PACKED_WORDS; w++) {
        wins = select(a[w] > b[w], wins, a[w] == b[w]);
    }
    var best: Packed;
    for (var w = 0; w < PACKED_WORDS; w++) {
        best[w] = select(b[w], a[w], wins);
    }
    return best;
}

fn run_thread(group: u32, index: u32) {
    let seek = walk(group * (THREADS / LANES) + index / LANES);
    let count = select(0, min(extent(SCANNED_AXIS), -seek.at.edge0), seek.rest == 0u);
    let lane = index % LANES;

    var best: Packed;
    for (var first = i32(lane); first < count; first += LANES * BATCH) {
        for (var k = 0; k < BATCH; k++) {
            // Past the end, see the last element again: it cannot change the winner.
            var candidate: Packed;
            load_block(moved(seek.at, stride(SCANNED_AXIS), min(first + k * LANES, count - 1)), &candidate);
            best = greater(best, candidate);
        }
    }
    for (var level = 0; level < TREE_LEVELS; level++) {
        let distance = u32(LANES / 2) >> u32(level);
        if (lane >= distance && lane < 2u * distance) {
            winners[index] = best;
        }
        workgroupBarrier();
        if (lane < distance) {
            best = greater(best, winners[index + distance]);
        }
    }

    if (lane == 0u && count > 0) {
        var result: Stored;
        for (var w = 0; w < STORED_WORDS; w++) {
            result[w] = select(best[w], ~best[w], STORES_INDEX == 1);
        }
        store_block(seek.at.dst, result);
    }
}
