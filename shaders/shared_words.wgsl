// The ends of a row of 8- or 16-bit elements, which can share their word with another thread's row.

// Each bit goes straight to its new value, so another thread may read or repeat the store meanwhile.
fn store_part(index: u32, word: u32, mask: u32) {
    if (mask != ~0u) {
        atomicAnd(&dst_ptr[index], word | ~mask);
        atomicOr(&dst_ptr[index], word & mask);
    }
}
