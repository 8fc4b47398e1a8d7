// Bytes inside 32-bit words, which are the least that WGSL loads or stores.

// The bits of a word that hold its bytes `first` to `end`. Either may lie outside the word.
fn byte_mask(first: i32, end: i32) -> u32 {
    let low = u32(clamp(first, 0, 4)) * 4u;
    let high = u32(clamp(end, 0, 4)) * 4u;
    // Two half shifts, because a shift by 32 is a shift by 0.
    return ((~0u << low) << low) & ~((~0u << high) << high);
}

// The word that starts `shift` bits into `low` and goes on in `high`.
fn join(low: u32, high: u32, shift: u32) -> u32 {
    return (low >> shift) + high * (2u << (31u - shift));
}

fn blend(old: u32, fresh: u32, mask: u32) -> u32 {
    return (old & ~mask) | (fresh & mask);
}
