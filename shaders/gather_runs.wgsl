// Fills a chunk whose rows are contiguous: one run from each row that it meets.
//
// load_block() takes a whole chunk's worth at any alignment, joining words by shifts, and a mask cuts
// off what lies outside the row. load_across() takes the inputs of the first elements from another row.

fn run_start(start: i32, row: Cursor) -> Cursor {
    return moved(row, stride(FIRST_INNER), start - row.dst);
}

fn run(start: i32, row: Cursor) -> Stored {
    var words: Packed;
    load_block(run_start(start, row), &words);
    return words;
}

// The bits of word `w` that hold the chunk's elements from `first` on.
fn mask_from(first: i32, w: i32) -> u32 {
    let word = (first * WIDTH) >> 2u;
    return select(select(0u, ~0u, w > word), ~0u << (u32(first * WIDTH * 8) & 24u), w == word);
}

fn collect(start: i32, last_row: Row, owned: bool) -> Stored {
    var words: Stored;
    if (COMPUTES_ONCE == 0) {
        words = run(start, last_row.at);
    }
    // The chunk's elements up to `gap` are the earlier row's, and from `first` to `end` the last row's.
    let first = max(last_row.at.dst - start, 0);
    let end = min(last_row.at.dst - start + extent(FIRST_INNER), CHUNK);
    var gap = 0;
    var row = last_row.at;
    if (first > 0) {
        row = before(last_row, start);
        gap = select(0, row.dst - start + extent(FIRST_INNER), row.dst <= start);
        if (COMPUTES_ONCE == 0) {
            let earlier = run(start, row);
            for (var w = 0; w < STORED_WORDS; w++) {
                words[w] = blend(earlier[w], words[w], mask_from(first, w));
            }
        }
    }
    if (COMPUTES_ONCE == 1) {
        var both: Packed;
        load_across(run_start(start, row), first, run_start(start, last_row.at), &both);
        words = both;
    }
    if (owned & (gap < first || end < CHUNK)) {
        let old = stored(start);
        for (var w = 0; w < STORED_WORDS; w++) {
            words[w] = blend(words[w], old[w], (mask_from(gap, w) & ~mask_from(first, w)) | mask_from(end, w));
        }
    }
    return words;
}
