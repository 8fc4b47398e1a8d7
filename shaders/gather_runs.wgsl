// Fills a chunk whose rows are contiguous: one run from each row that it meets.
//
// load_block() takes a whole chunk's worth at any alignment, joining words by shifts, and a mask cuts
// off what lies outside the row.

fn run(start: i32, row: Cursor) -> Found {
    let skipped = start - row.dst;
    var found = Found(load_block(moved(row, stride(FIRST_INNER), skipped)), Stored());
    let first = clamp(-skipped, 0, CHUNK) * WIDTH;
    let end = clamp(extent(FIRST_INNER) - skipped, 0, CHUNK) * WIDTH;
    for (var w = 0; w < STORED_WORDS; w++) {
        found.mask[w] = byte_mask(first - 4 * w, end - 4 * w);
    }
    return found;
}

fn collect(start: i32, last_row: Cursor) -> Found {
    var found = run(start, last_row);
    if (last_row.dst > start) {
        let earlier = run(start, locate(start));
        for (var w = 0; w < STORED_WORDS; w++) {
            found.words[w] = blend(earlier.words[w], found.words[w], found.mask[w]);
            found.mask[w] |= earlier.mask[w];
        }
    }
    return found;
}
