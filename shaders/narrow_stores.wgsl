// A consumer's stores of 8- and 16-bit elements, which may share their word with another thread's.

fn store_value(position: i32, total: Value) {
    let byte = (position * WIDTH) & 3;
    store_part(u32(position * WIDTH) / 4u, finish(total) << u32(8 * byte), byte_mask(byte, byte + WIDTH));
}
