// The ends of a row of 8- or 16-bit elements, which can share their word with another workgroup's row.

// Each bit goes straight to its new value, so another thread may read or repeat the store meanwhile.
fn store_part(position: i32, word: u32, mask: u32) {
    if (mask != ~0u) {
        atomicAnd(&dst_ptr[u32(position) / PER_UNIT], word | ~mask);
        atomicOr(&dst_ptr[u32(position) / PER_UNIT], word & mask);
    }
}
