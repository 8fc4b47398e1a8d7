// Counts keys into bins. `edges` holds the least key of each bin, and then the greatest of the last.
//
// A workgroup counts in its own memory, into one slice of the bins. Neighbouring workgroups read the
// same keys for the other slices. The nearest edge is guessed in floats, and a comparison with it
// gives the bin exactly. A workgroup that finds a guess too far out for that bisects instead.
// With BY_VALUE a slot is one of a byte's values, and its bin is found only at the end.

var<workgroup> slots: array<atomic<u32>, SLOTS>;

struct Slice {
    first: i32,
    count: i32,
    least: Value,
    greatest: Value,
    bins_per_unit: f32,
}

fn distance_of(key: Value, least: Value) -> f32 {
    if (ARE_FLOATS == 1) {
        return bitcast<f32>(keyed32(vec2u(key).x, INFINITE_F32)) - bitcast<f32>(keyed32(vec2u(least).x, INFINITE_F32));
    }
    let difference = sub64(vec2u(key), vec2u(least));
    return f32(difference.x) + select(0.0, f32(difference.y) * 0x1p32f, VALUE_WIDTH == 8);
}

fn key_before(key: Value) -> Value {
    return key - select(LOW_WORD, NOTHING + 1u, vec2u(key).x == 0u);
}

fn holds(slice: Slice, key: Value) -> bool {
    return !precedes(key, slice.least) & !precedes(slice.greatest, key);
}

// The sum leaves the rounded position in its low bits.
fn nearest_edge(slice: Slice, key: Value) -> i32 {
    return i32(min(bitcast<u32>(distance_of(key, slice.least) * slice.bins_per_unit + 0x1p23f) - TWO_TO_23, u32(slice.count)));
}

fn bisected(slice: Slice, key: Value) -> i32 {
    var slot = 0;
    for (var stride = 1 << u32(firstLeadingBit(slice.count)); stride > 0; stride >>= 1u) {
        slot += select(0, stride, slot + stride < slice.count && !precedes(key, edges_ptr[slice.first + slot + stride]));
    }
    return slot;
}

fn tally(slice: Slice, key: Value, trusts_guesses: bool) {
    if (BY_VALUE == 1) {
        atomicAdd(&slots[vec2u(key).x % SLOTS], 1u);
    } else if (holds(slice, key)) {
        let edge = nearest_edge(slice, key);
        var slot = min(edge - i32(precedes(key, edges_ptr[slice.first + edge])), slice.count - 1);
        if (!trusts_guesses) {
            slot = bisected(slice, key);
        }
        atomicAdd(&slots[slot], 1u);
    }
}

fn tally_blocks(slice: Slice, own: i32, trusts_guesses: bool) {
    var start: Place;
    start_line(0, &start);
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
                if (v * RAGGED < counts[k]) {
                    tally(slice, values[k][v], trusts_guesses);
                }
            }
        }
    }
}

// Guesses grow with their keys, so they are good for a whole bin if they are for its two ends.
// The slots may fill the workgroup's memory, so the first is borrowed for the answer.
fn guesses_are_good(slice: Slice, index: u32) -> bool {
    for (var slot = i32(index); slot < slice.count; slot += THREADS) {
        let low = nearest_edge(slice, edges_ptr[slice.first + slot]);
        let high = nearest_edge(slice, edges_ptr[slice.first + slot + 1]);
        if (low < slot || high > slot + 1) {
            atomicOr(&slots[0], 1u);
        }
    }
    workgroupBarrier();
    let found = atomicLoad(&slots[0]);
    workgroupBarrier();
    if (index == 0u) {
        atomicSub(&slots[0], found);
    }
    return found == 0u;
}

fn run_thread(thread: u32, index: u32) {
    let group = i32(thread / THREADS);
    let first_bin = group % slice_count * SLOTS;
    let bins = select(min(SLOTS, bin_count - first_bin), bin_count, BY_VALUE == 1);
    let end_key = edges_ptr[first_bin + bins];
    let is_last = first_bin + bins == bin_count;
    var slice = Slice(first_bin, bins, edges_ptr[first_bin], select(key_before(end_key), end_key, is_last), 0.0);
    // The last bin may also hold its upper edge, so it does not tell a bin's width.
    slice.bins_per_unit = f32(bins - 1) / distance_of(edges_ptr[first_bin + bins - 1], slice.least);
    let trusts_guesses = BY_VALUE == 1 || guesses_are_good(slice, index);

    // Two copies of the loop, so that the fast one holds no bisection.
    let own = select(block_step, group / slice_count * THREADS + i32(index), is_last || precedes(slice.least, end_key));
    if (trusts_guesses) {
        tally_blocks(slice, own, true);
    } else {
        tally_blocks(slice, own, false);
    }
    workgroupBarrier();

    let is_one_value = only_bin >= 0 && all(edges_ptr[0] == edges_ptr[bin_count]);
    for (var slot = index; slot < u32(SLOTS); slot += THREADS) {
        let key = slice.least + (slot - vec2u(slice.least).x) % 256u;
        let count = atomicLoad(&slots[slot]);
        if (count > 0u && (BY_VALUE == 0 || holds(slice, key))) {
            var bin = first_bin + i32(slot);
            if (BY_VALUE == 1) {
                bin = bisected(slice, key);
            }
            atomicAdd(&dst_ptr[dst_offset_first_element + select(bin, only_bin, is_one_value)], count);
        }
    }
}
