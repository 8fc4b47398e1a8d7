// Stores each block of the source as far into the destination as its target says.
//
// No two targets are the same, so nothing races. One that claim.wgsl has struck out, or that another
// dispatch has the binding for, is out of range here.

fn run_thread(thread: u32, index: u32) {
    var at: Place;
    start_line(i32(thread), &at);
    var values: Values;
    load_values(at, &values);
    let distance = targets_ptr[targets_at(at)] - u32(first_target);
    if (i32(thread) < line_count && distance < u32(target_count)) {
        store_values(dst_at(at) + i32(distance), dst_stride0, run_end - column_at(at), values);
    }
}
