// The loads of plain moves, for general.wgsl. Elements wider than a word arrive as several words.
//
// An entry's flags are its width. They are negative if it moves within the destination's buffer,
// which cannot be bound a second time.

fn width_of(entry: u32) -> i32 {
    return abs(table[entry].w);
}

fn load_element(entry: u32, at: Place) -> u32 {
    let byte = u32(at[0].z * width_of(entry));
    var word: u32;
    if (table[entry].w < 0) {
        word = atomicLoad(&dst_ptr[byte / 4u]);
    } else {
        word = src_ptr[byte / 4u];
    }
    return (word >> (byte % 4u * 8u)) & byte_mask(0, width_of(entry));
}
