// A consumer's stores of 8- and 16-bit elements, which may share their word with another thread's.

fn store_value(position: i32, total: Value) {
    let byte = (position * WIDTH) & 3;
    store_part(u32(position * WIDTH) / 4u, finish(total) << u32(8 * byte), byte_mask(byte, byte + WIDTH));
}

// The n-th word that a run of `count` elements touches, from the run's own words before and at that place.
fn store_shifted(position: i32, count: i32, n: i32, before: u32, own: u32) {
    let lead = (position * WIDTH) & 3;
    let word = (own << u32(8 * lead)) | ((before >> 1u) >> u32(31 - 8 * lead));
    let mask = byte_mask(lead - 4 * n, lead + min(count, STORED) * WIDTH - 4 * n);
    let index = u32(position * WIDTH) / 4u + u32(n);
    if (mask == ~0u) {
        atomicStore(&dst_ptr[index], word);
    } else if (mask != 0u) {
        store_part(index, word, mask);
    }
}
