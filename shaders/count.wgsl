// Counts keys into bins. `edges` holds the least key of each bin, and then the greatest of the last.
//
// A workgroup counts in its own memory, into one slice of the bins. Neighbouring workgroups read the
// same keys for the other slices. A bin is guessed in floats and checked against the edges, so it is
// exact. With BY_VALUE a slot is one of a byte's values, and its bin is found only at the end.

var<workgroup> slots: array<atomic<u32>, SLOTS>;

struct Slice {
    first: i32,
    last: i32,
    least: Value,
    // The least key of the next slice, or else the greatest of this one.
    end: Value,
    bins_per_unit: f32,
}

fn distance_of(key: Value, least: Value) -> f32 {
    if (ARE_FLOATS == 1) {
        return bitcast<f32>(keyed32(vec2u(key).x, INFINITE_F32)) - bitcast<f32>(keyed32(vec2u(least).x, INFINITE_F32));
    }
    let difference = sub64(vec2u(key), vec2u(least));
    return f32(difference.x) + select(0.0, f32(difference.y) * 0x1p32f, VALUE_WIDTH == 8);
}

fn holds(slice: Slice, key: Value) -> bool {
    return !precedes(key, slice.least) & (precedes(key, slice.end) | (all(key == slice.end) & (slice.last == bin_count - 1)));
}

// The way from a bin towards the key's.
fn way(slice: Slice, key: Value, bin: i32) -> i32 {
    return i32((bin < slice.last) & !precedes(key, edges_ptr[bin + 1])) - i32(precedes(key, edges_ptr[bin]));
}

fn bin_of(slice: Slice, key: Value) -> i32 {
    let position = distance_of(key, slice.least) * slice.bins_per_unit;
    var bin = slice.first + clamp(i32(position), 0, slice.last - slice.first);
    let off = way(slice, key, bin);
    if (off != 0) {
        bin += off;
        if (way(slice, key, bin) != 0) {
            bin = slice.first;
            for (var stride = 1 << u32(firstLeadingBit(bin_count)); stride > 0; stride >>= 1u) {
                bin += select(0, stride, bin + stride <= slice.last && !precedes(key, edges_ptr[bin + stride]));
            }
        }
    }
    return bin;
}

fn tally(slice: Slice, key: Value) {
    if (BY_VALUE == 1) {
        atomicAdd(&slots[vec2u(key).x % SLOTS], 1u);
    } else if (holds(slice, key)) {
        atomicAdd(&slots[bin_of(slice, key) - slice.first], 1u);
    }
}

fn run_thread(thread: u32, index: u32) {
    let group = i32(thread / THREADS);
    let first_bin = group % slice_count * SLOTS;
    let last_bin = select(min(first_bin + SLOTS, bin_count), bin_count, BY_VALUE == 1) - 1;
    var slice = Slice(first_bin, last_bin, edges_ptr[first_bin], edges_ptr[last_bin + 1], 0.0);
    let length = distance_of(slice.end, slice.least) + f32(ARE_FLOATS == 0 && last_bin == bin_count - 1);
    slice.bins_per_unit = f32(last_bin + 1 - first_bin) / length;

    var start: Place;
    start_line(0, &start);
    let own = group / slice_count * THREADS + i32(index);
    let end = select(0, block_count, own < block_step);
    for (var first = own; first < end; first += BATCH * block_step) {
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
                    tally(slice, values[k][v]);
                }
            }
        }
    }
    workgroupBarrier();

    let is_one_value = only_bin >= 0 && all(edges_ptr[0] == edges_ptr[bin_count]);
    for (var slot = index; slot < u32(SLOTS); slot += THREADS) {
        let key = slice.least + (slot - vec2u(slice.least).x) % SLOTS;
        let count = atomicLoad(&slots[slot]);
        if (count > 0u && (BY_VALUE == 0 || holds(slice, key))) {
            var bin = first_bin + i32(slot);
            if (BY_VALUE == 1) {
                bin = bin_of(slice, key);
            }
            atomicAdd(&dst_ptr[dst_offset_first_element + select(bin, only_bin, is_one_value)], count);
        }
    }
}
