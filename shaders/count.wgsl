// Counts keys into bins. `edges` holds the least key of each bin, and then the greatest of the last.
//
// A bin is guessed in floats and checked against the edges, so it is exact. Each workgroup counts
// in its own SLOTS first, if there are any. With BY_VALUE a slot is one of a byte's values, and its
// bin is found only at the end.

var<workgroup> slots: array<atomic<u32>, max(SLOTS, 1)>;

struct Range {
    least: Value,
    greatest: Value,
    bins_per_unit: f32,
}

fn distance_of(key: Value, least: Value) -> f32 {
    if (ARE_FLOATS == 1) {
        return bitcast<f32>(keyed32(vec2u(key).x)) - bitcast<f32>(keyed32(vec2u(least).x));
    }
    let difference = sub64(vec2u(key), vec2u(least));
    return f32(difference.x) + select(0.0, f32(difference.y) * 0x1p32f, VALUE_WIDTH == 8);
}

// Gives -1 for a key outside the range.
fn bin_of(key: Value, range: Range) -> i32 {
    if (precedes(key, range.least) || precedes(range.greatest, key)) {
        return -1;
    }
    if (only_bin >= 0 && all(range.least == range.greatest)) {
        return only_bin;
    }
    var bin = clamp(i32(distance_of(key, range.least) * range.bins_per_unit), 0, bin_count - 1);
    if (precedes(key, edges_ptr[bin]) | !precedes(key, edges_ptr[bin + 1])) {
        bin = 0;
        for (var stride = 1 << u32(firstLeadingBit(bin_count)); stride > 0; stride >>= 1u) {
            bin += select(0, stride, bin + stride < bin_count && !precedes(key, edges_ptr[bin + stride]));
        }
    }
    return bin;
}

fn add_to_bin(bin: i32, count: u32) {
    if (bin >= 0 && count > 0u) {
        atomicAdd(&dst_ptr[dst_offset_first_element + bin], count);
    }
}

fn tally(key: Value, range: Range) {
    if (BY_VALUE == 1) {
        atomicAdd(&slots[vec2u(key).x % u32(max(SLOTS, 1))], 1u);
        return;
    }
    let bin = bin_of(key, range);
    if (SLOTS == 0) {
        add_to_bin(bin, 1u);
    } else if (bin >= 0) {
        atomicAdd(&slots[bin], 1u);
    }
}

fn run_thread(thread: u32, index: u32) {
    var range = Range(edges_ptr[0], edges_ptr[bin_count], 0.0);
    range.bins_per_unit = f32(bin_count) / (distance_of(range.greatest, range.least) + f32(1 - ARE_FLOATS));
    var start: Place;
    start_line(0, &start);
    let end = select(0, block_count, thread < u32(block_step));
    for (var first = i32(thread); first < end; first += BATCH * block_step) {
        var values: array<Values, BATCH>;
        var counts: array<i32, BATCH>;
        for (var k = 0; k < BATCH; k++) {
            var at = start;
            seek(&at, min(first + k * block_step, end - 1));
            var block: Values;
            load_values(at, &block);
            values[k] = block;
            counts[k] = select(0, run_end - column_at(at), first + k * block_step < end);
        }
        for (var k = 0; k < BATCH; k++) {
            for (var v = 0; v < RUN; v++) {
                if (v < counts[k]) {
                    tally(values[k][v], range);
                }
            }
        }
    }
    workgroupBarrier();
    for (var slot = index; slot < u32(SLOTS); slot += THREADS) {
        let key = range.least + (slot - vec2u(range.least).x) % 256u;
        add_to_bin(select(i32(slot), bin_of(key, range), BY_VALUE == 1), atomicLoad(&slots[slot]));
    }
}
