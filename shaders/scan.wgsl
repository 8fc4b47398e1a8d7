// Running sums along each line, from a carry that holds the sum of the lines before it.
//
// Where the line is the source's fastest axis, lanes take its blocks in turn and join their sums.
// Where it is not, a thread owns RESULTS neighbouring lines. With COMPACTS, the values are 0 or 1,
// and the index of each 1 is stored at the slot that its sum names.

fn put_block(at: Place, count: i32, base: Results, sums: Values) {
    var totals: Values;
    var earlier = NOTHING;
    for (var n = 0; n < STORED; n++) {
        totals[n] = combine(base[n / RUN], sums[n]);
        for (var once = 0; once < COMPACTS; once++) {
            let slot = totals[n] - 1u - u32(first_slot);
            if (sums[n] != earlier && slot < u32(slot_count)) {
                store_value(dst_at(at) + i32(slot), u32(flat_at(at) + n));
            }
            earlier = sums[n];
        }
    }
    if (COMPACTS == 0 && count > 0) {
        let spacing = select(dst_stride0, dst_stride1, RESULTS > 1);
        store_values(dst_at(at), spacing, select(count, result_end - result_at(at), RESULTS > 1), totals);
    }
}

alias Results = array<Value, RESULTS>;

fn run_thread(thread: u32, index: u32) {
    let line = i32(thread >> u32(LEVELS));
    let lane = i32(thread) - (line << u32(LEVELS));
    var start: Place;
    start_line(line, &start);
    let end = select(0, min(column_at(start) + block_count * RUN, line_length), line < line_count);
    var carried: Results;
    if (flat_at(start) > 0) {
        for (var r = 0; r < RESULTS; r++) {
            carried[r] = carries_ptr[carries_at(start) + r * carries_stride1];
        }
    }

    for (var first = 0; first < block_count; first += JOINED << u32(LEVELS)) {
        var sums: array<Values, JOINED>;
        var totals: Joined;
        for (var k = 0; k < JOINED; k++) {
            var at = start;
            seek(&at, first + (k << u32(LEVELS)) + lane);
            var values: Values;
            load_values(at, &values);
            for (var r = 0; r < RESULTS; r++) {
                totals[k] = NOTHING;
                for (var v = 0; v < RUN; v++) {
                    totals[k] = combine(totals[k], select(NOTHING, values[r * RUN + v], column_at(at) + v < end));
                    sums[k][r * RUN + v] = totals[k];
                }
            }
        }
        var before = array<Value, JOINED>();
        join_lanes(index, &totals, &before);
        for (var k = 0; k < JOINED; k++) {
            var base: Results;
            for (var r = 0; r < RESULTS; r++) {
                base[r] = combine(carried[r], before[k]);
                carried[r] = combine(carried[r], select(totals[k], sums[k][r], RESULTS > 1));
            }
            var at = start;
            seek(&at, first + (k << u32(LEVELS)) + lane);
            put_block(at, end - column_at(at), base, sums[k]);
        }
    }
}
