// Running sums along each line, from a carry that holds the sum of the lines before it.
//
// Where the line is the source's fastest axis, lanes take its blocks in turn and join their sums.
// Where it is not, a thread owns RESULTS neighbouring lines.

fn run_thread(thread: u32, index: u32) {
    let line = i32(thread >> u32(LEVELS));
    let lane = i32(thread) - (line << u32(LEVELS));
    var start: Place;
    start_line(line, &start);
    let end = select(0, min(column_at(start) + block_count * RUN, line_length), line < line_count);
    var carried: array<Value, RESULTS>;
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
        // Some drivers zero a loop's variable only once.
        var before: Joined = array<Value, JOINED>();
        join_lanes(index, &totals, &before);
        for (var k = 0; k < JOINED; k++) {
            var results: array<Value, STORED>;
            for (var r = 0; r < RESULTS; r++) {
                let base = combine(carried[r], before[k]);
                for (var v = 0; v < RUN; v++) {
                    results[r * RUN + v] = combine(base, sums[k][r * RUN + v]);
                }
                carried[r] = combine(carried[r], select(totals[k], sums[k][r], RESULTS > 1));
            }
            var at = start;
            seek(&at, first + (k << u32(LEVELS)) + lane);
            if (column_at(at) < end) {
                let count = select(end - column_at(at), result_end - result_at(at), RESULTS > 1);
                store_values(dst_at(at), select(dst_stride0, dst_stride1, RESULTS > 1), count, results);
            }
        }
    }
}
