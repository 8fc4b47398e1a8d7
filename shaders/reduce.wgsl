// Combines each line into one value: a sum, or the greatest key. Zero bits change neither.
//
// A thread owns RESULTS neighbouring lines, or shares them with other lanes and parts, which take
// the blocks in turn. So whichever axis is the source's fastest, loads are wide and side by side.
// The order of a float sum depends on RUN and `block_step` alone, which both tiers share.

// The total of the first `count` values of one line of a block.
fn total_of(values: ptr<function, Values>, r: i32, count: i32) -> Value {
    var total = (*values)[r * RUN];
    for (var v = 0; v < RUN; v++) {
        if (v > 0) {
            total = combine(total, select(NOTHING, (*values)[r * RUN + v], v < count));
        }
    }
    return total;
}

fn run_thread(thread: u32, index: u32) {
    let line = i32(thread >> u32(LEVELS));
    let lane = i32(thread) - (line << u32(LEVELS));
    var start: Place;
    start_line(line, &start);
    let end = select(0, block_count, line < line_count);

    var totals: Joined;
    for (var first = part_at(start) + lane; first < end; first += BATCH * block_step) {
        var blocks: array<Values, BATCH>;
        var counts: array<i32, BATCH>;
        for (var k = 0; k < BATCH; k++) {
            // Past the end, load the last block again: a branch would keep the loads apart.
            var at = start;
            seek(&at, min(first + k * block_step, end - 1));
            var values: Values;
            load_values(at, &values);
            blocks[k] = values;
            counts[k] = run_end - column_at(at);
        }
        for (var k = 0; k < BATCH; k++) {
            var values = blocks[k];
            var sums: Joined;
            // Whole blocks are spared a mask for each value.
            if (RAGGED == 0 || counts[k] >= RUN) {
                for (var r = 0; r < RESULTS; r++) {
                    sums[r] = total_of(&values, r, RUN);
                }
            } else {
                for (var r = 0; r < RESULTS; r++) {
                    sums[r] = total_of(&values, r, counts[k]);
                }
            }
            // Only a sum minds a block that comes twice.
            let is_new = ADDS == 0 || k == 0 || first + k * block_step < end;
            for (var r = 0; r < RESULTS; r++) {
                totals[r] = combine(totals[r], select(NOTHING, sums[r], is_new));
            }
        }
    }
    var before: Joined;
    join_lanes(index, &totals, &before);
    if (lane == 0 && end > 0) {
        store_values(dst_at(start), dst_stride1, result_end - result_at(start), totals);
    }
}
