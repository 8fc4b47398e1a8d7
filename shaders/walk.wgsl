// The main loop of the kernels that need no workgroup memory.
//
// Each thread decodes its index once and moves up to REPEAT items. The planner orders the axes so
// that neighbouring threads cover whole cache lines on both sides. All loads come before the first
// store, which keeps enough bytes in flight to hide the memory's latency.

const REPEAT_AXIS = RANK - WALK_AXES - 1;

fn run_thread(group: u32, lane: u32) {
    let seek = walk(group * THREADS + lane);
    if (seek.rest != 0u || !inside(seek.at)) {
        return;
    }

    var items: array<Item, REPEAT>;
    for (var i = 0; i < REPEAT; i++) {
        // Past the edge, load the first item again: a branch would keep the loads apart.
        var item: Item;
        fetch(moved(seek.at, stride(REPEAT_AXIS), select(0, i, repeats(seek.at, i))), &item);
        items[i] = item;
    }
    for (var i = 0; i < REPEAT; i++) {
        if (repeats(seek.at, i)) {
            put(moved(seek.at, stride(REPEAT_AXIS), i), items[i]);
        }
    }
}

fn repeats(at: Cursor, i: i32) -> bool {
    return i == 0 || (i < extent(REPEAT_AXIS) && inside(moved(at, stride(REPEAT_AXIS), i)));
}
