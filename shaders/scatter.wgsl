// Stores each run of the source as far into the destination as its target says. A thread has RESULTS of them.
//
// No two targets are the same, so nothing races. One that claim.wgsl has struck out, or that another
// dispatch has the binding for, is out of range here.

fn run_thread(thread: u32, index: u32) {
    var at: Place;
    start_line(i32(thread), &at);
    var values: Values;
    load_values(at, &values);
    let last = result_end - result_at(at) - 1;
    var distances: array<u32, RESULTS>;
    for (var r = 0; r < RESULTS; r++) {
        distances[r] = targets_ptr[targets_at(at) + min(r, last) * targets_stride1] - u32(first_target);
    }
    for (var r = 0; r < RESULTS; r++) {
        var run: array<Value, STORED>;
        for (var v = 0; v < RUN; v++) {
            run[v] = values[r * RUN + v];
        }
        if (i32(thread) < line_count && r <= last && distances[r] < u32(target_count)) {
            store_values(dst_at(at) + r * dst_stride1 + i32(distances[r]), dst_stride0, run_end - column_at(at), run);
        }
    }
}
