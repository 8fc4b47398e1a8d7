// Stores any source in any view, and is short, so that it compiles quickly. Each loop would add to that time.
//
// A thread owns one unit of the destination: an element, or the narrow elements of a run that share
// a word. A run is the innermost axes along which the destination is dense. Nothing here depends on
// the rank or the extents, and each row of the grid does its own entry of the table.
//
// An entry is its units, the units of a run, a run's elements and its flags; and then its space.

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    grid_is_empty = grid.x == 0u;
    let entry = id.y * ENTRY_ROWS;
    let unit = id.z * grid.x * THREADS + id.x;
    if (unit < u32(table[entry].x)) {
        move_unit(entry, unit);
    }
}
