// Stands in for shared_words.wgsl where rows end on words, and the destination needs no atomics.

fn store_part(index: u32, word: u32, mask: u32) {}
