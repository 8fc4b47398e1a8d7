// What every consumer shares. A thread starts at a line of its source, and walks along it.
//
// The table holds two spaces, as places.wgsl reads them: the axes that are walked, and then the lines.
// The writer supplies load_values(at, &values), which gives RESULTS rows of RUN values each;
// store_values(position, spacing, count, totals); combine(a, b); and NAME_at(at) for each operand.
// A name in capitals is a constant in a tuned kernel, and may be a uniform in a general one.

const FIRST_WALKED = u32(PLACE_ROWS);

// Past the last line it gives that one again, so that a thread can still take part in barriers.
fn start_line(line: i32, at: ptr<function, Place>) {
    find_place(u32(lines_row), u32(min(line, line_count - 1)), at);
}

// Moves on by an index over all the walked axes.
fn seek(at: ptr<function, Place>, index: i32) {
    var rest = u32(index);
    for (var axis = 0; axis < INNER_AXES; axis++) {
        let row = FIRST_WALKED + u32(axis * PLACE_ROWS);
        let outer = rest / u32(table[row].x);
        step_place(at, row, rest - outer * u32(table[row].x));
        rest = outer;
    }
    step_place(at, FIRST_WALKED + u32(INNER_AXES * PLACE_ROWS), rest);
}

// Each consumer's file supplies run_thread.
@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    grid_is_empty = grid.x == 0u;
    start_thread((group.y * grid.x + group.x) * THREADS + index, index % THREADS, grid.z);
}
