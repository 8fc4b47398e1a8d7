// The main loop of the kernels that need no workgroup memory.
//
// Each thread decodes its index once and moves up to REPEAT items. The planner orders the axes so
// that neighbouring threads cover whole cache lines on both sides. All loads come before the first
// store, which keeps enough bytes in flight to hide the memory's latency.

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    var seek = Seek(origin(), (group.y * grid.x + group.x) * THREADS + lane);
    for (var k = 0; k < WALK_AXES; k++) {
        seek = consume(seek, REPEAT_AXIS + 1 + k);
    }
    if (seek.rest != 0u || !inside(seek.at)) {
        return;
    }

    var items: array<Item, REPEAT>;
    for (var i = 0; i < REPEAT; i++) {
        // Past the edge, load the first item again: a branch would keep the loads apart.
        items[i] = fetch(moved(seek.at, stride(REPEAT_AXIS), select(0, i, repeats(seek.at, i))));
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
