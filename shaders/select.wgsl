// Keeps the greatest keys of each short line, in order, by a bitonic sort in workgroup memory.
//
// A line takes a power of two of the slots, so a workgroup sorts one long line or many short ones.

var<workgroup> slots: array<Value, 2 * PAIRS * THREADS>;

// Gives the slot's index in its line, or a large number past the last line.
fn find_slot(first: u32, slot: u32, at: ptr<function, Place>) -> i32 {
    let line = i32((first + slot) >> u32(span_bits));
    let rank = i32(extractBits(slot, 0u, u32(span_bits)));
    start_line(line, at);
    seek(at, rank);
    return select(0x7fffffff, rank, line < line_count);
}

fn run_thread(thread: u32, index: u32) {
    let first = (thread - index) * 2u * PAIRS;
    for (var k = 0; k < FILLS; k++) {
        var at: Place;
        find_slot(first, u32(k) * THREADS + index, &at);
        var values: Values;
        load_values(at, &values);
        slots[u32(k) * THREADS + index] = select(NOTHING, values[0], column_at(at) < line_length);
    }
    for (var sorted = 1u; sorted < (1u << u32(span_bits)); sorted *= 2u) {
        for (var gap = sorted; gap > 0u; gap /= 2u) {
            workgroupBarrier();
            for (var k = 0; k < PAIRS; k++) {
                let pair = u32(k) * THREADS + index;
                let low = 2u * pair - (pair & (gap - 1u));
                let high = low ^ select(gap, 2u * gap - 1u, gap == sorted);
                let a = slots[low];
                let b = slots[high];
                let greater = combine(a, b);
                slots[low] = greater;
                slots[high] = a ^ b ^ greater;
            }
        }
    }
    workgroupBarrier();
    for (var k = 0; k < FILLS; k++) {
        var at: Place;
        if (find_slot(first, u32(k) * THREADS + index, &at) < kept) {
            store_value(dst_at(at), slots[u32(k) * THREADS + index]);
        }
    }
}
