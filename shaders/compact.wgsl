// Stores the flat index of each 1 among flags, at the slot that the count of earlier ones names.
//
// Each lane turns its RUN flags into the bits of a mask, and the lanes join their counts. Then they
// take the flags in turn instead, so that neighbouring threads store neighbouring slots. A slot past
// the total gets the fill from the lanes that have its index.

// Each thread's first slot and its mask.
var<workgroup> found: array<vec2u, THREADS>;

fn run_thread(thread: u32, index: u32) {
    let line = i32(thread >> u32(LEVELS));
    let lane = thread - (u32(line) << u32(LEVELS));
    var start: Place;
    start_line(line, &start);
    let count = select(0, min(part_length, line_length - column_at(start)), line < line_count);
    var at = start;
    seek(&at, i32(lane));
    var flags: Values;
    load_values(at, &flags);
    let carried = select(0u, carries_ptr[max(carries_at(start), 0)], flat_at(start) > 0);
    let total = totals_ptr[totals_at(start)];

    var mask = 0u;
    for (var v = 0; v < RUN; v++) {
        mask |= flags[v] << u32(v);
    }
    mask &= (1u << u32(clamp(count - i32(lane) * RUN, 0, RUN))) - 1u;
    var counts: Joined;
    counts[0] = countOneBits(mask);
    var before: Joined;
    join_lanes(index, &counts, &before);
    found[index] = vec2u(carried + before[0] - u32(first_slot), mask);
    workgroupBarrier();

    for (var k = 0; k < RUN; k++) {
        let place = (u32(k) << u32(LEVELS)) + lane;
        let owner = found[index - lane + place / RUN];
        let bit = 1u << (place % RUN);
        if ((owner.y & bit) != 0u) {
            let slot = owner.x + countOneBits(owner.y & (bit - 1u));
            if (slot < u32(slot_count)) {
                store_value(dst_at(start) + i32(slot), u32(flat_at(start)) + place);
            }
        }
    }
    let end = min(flat_at(start) + count - first_slot, slot_count);
    for (var slot = max(max(flat_at(start), i32(total)) - first_slot, 0) + i32(lane); slot < end; slot += 1 << u32(LEVELS)) {
        store_value(dst_at(start) + slot, u32(fill));
    }
}
