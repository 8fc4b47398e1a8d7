// Stores any source in any view, and is short, so that it compiles quickly.
//
// A thread owns one unit of the destination: an element, or the narrow elements of a run that share
// a word. A run is the innermost axes along which the destination is dense. Nothing here depends on
// the rank or the extents, and each row of the grid does its own entry of the table.
//
// An entry is its units, the units of a run, a run's elements and its flags; and then its space.

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    let entry = id.y * ENTRY_ROWS;
    for (var unit = id.x; unit < u32(table[entry].x); unit += grid.x * THREADS) {
        move_unit(entry, unit);
    }
}

// The first index of a unit, and the one after its last.
fn indices_of(entry: u32, unit: u32) -> vec2i {
    if (width_of(entry) >= 4) {
        return vec2i(i32(unit), i32(unit) + 1);
    }
    let per_unit = 4 / width_of(entry);
    let counts = table[entry];
    let run = i32(unit) / counts.y;
    var at: Place;
    find_place(entry + 1u, u32(run * counts.z), &at);
    let first = (i32(unit) - run * counts.y) * per_unit - (at[0].y & (per_unit - 1));
    return run * counts.z + vec2i(max(first, 0), min(first + per_unit, counts.z));
}

fn move_unit(entry: u32, unit: u32) {
    let indices = indices_of(entry, unit);
    var at: Place;
    var bits: Unit;
    var mask = 0u;
    for (var index = indices.x; index < indices.y; index++) {
        find_place(entry + 1u, u32(index), &at);
        let byte = (at[0].y * width_of(entry)) & 3;
        bits |= load_element(entry, at) * (1u << u32(8 * byte));
        mask |= byte_mask(byte, byte + width_of(entry));
    }
    if (mask != 0u) {
        store_unit(entry, at[0].y, bits, mask);
    }
}
