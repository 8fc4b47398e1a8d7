// The units of general.wgsl, for elements of a word or less.

// The first index of a unit, and the one after its last.
fn indices_of(entry: u32, unit: u32) -> vec2i {
    if (width_of(entry) == 4) {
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
    var word = 0u;
    var mask = 0u;
    for (var index = indices.x; index < indices.y; index++) {
        find_place(entry + 1u, u32(index), &at);
        let byte = (at[0].y * width_of(entry)) & 3;
        word |= load_element(entry, at) << u32(8 * byte);
        mask |= byte_mask(byte, byte + width_of(entry));
    }
    let index = u32(at[0].y * width_of(entry)) / 4u;
    if (mask == ~0u) {
        atomicStore(&dst_ptr[index], word);
    } else if (mask != 0u) {
        store_part(index, word, mask);
    }
}
