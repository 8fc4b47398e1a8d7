// Stands in for shared_words.wgsl where rows end on words, and the destination needs no atomics.

fn store_part(position: i32, word: u32, mask: u32) {}
