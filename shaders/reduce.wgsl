// Combines each line into one value: a sum, or the greatest key. Zero bits change neither.
//
// A thread owns RESULTS neighbouring lines, or shares them with other lanes and parts, which take
// the blocks in turn. So whichever axis is the source's fastest, loads are wide and side by side.
// The order of a float sum depends on RUN and `block_step` alone, which both tiers share.

fn run_thread(thread: u32, index: u32) {
    let line = i32(thread >> u32(LEVELS));
    let lane = i32(thread) - (line << u32(LEVELS));
    var start: Place;
    start_line(line, &start);
    let end = select(0, block_count, line < line_count);

    var totals: Joined;
    for (var first = part_at(start) + lane; first < end; first += BATCH * block_step) {
        for (var k = 0; k < BATCH; k++) {
            // Past the end, load the last block again: a branch would keep the loads apart.
            let block = first + k * block_step;
            var at = start;
            seek(&at, min(block, end - 1));
            var values: Values;
            load_values(at, &values);
            let count = select(0, run_end - column_at(at), block < end);
            for (var r = 0; r < RESULTS; r++) {
                var sum = NOTHING;
                for (var v = 0; v < RUN; v++) {
                    sum = combine(sum, select(NOTHING, values[r * RUN + v], v * RAGGED < count));
                }
                totals[r] = combine(totals[r], sum);
            }
        }
    }
    var before: Joined;
    join_lanes(index, &totals, &before);
    if (lane == 0 && end > 0) {
        store_values(dst_at(start), dst_stride1, result_end - result_at(start), totals);
    }
}
