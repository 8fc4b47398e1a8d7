// Moves any layout, by asking which elements belong in each aligned chunk of the destination.
//
// One thread owns a chunk and stores it whole, with the old bytes wherever the view has a gap. So
// stores are wide and never race, whatever the width and the offset.
//
// A row is the INNER_AXES whose strides are shorter than a chunk. Rows start at least a chunk
// apart, so a chunk meets two at most. The walk goes through segments of rows, and a chunk that two
// segments share belongs to the later one. collect() comes from gather_runs or gather_elements.

const FIRST_INNER = 2;
const FIRST_OUTER = FIRST_INNER + INNER_AXES;

struct Item {
    words: Stored,
    owned: bool,
}

struct Found {
    words: Stored,
    // The bits that belong to the view.
    mask: Stored,
}

// The start of the last row that starts at or before `position`, or else of the first row.
fn locate(position: i32) -> Cursor {
    var row = origin();
    for (var k = 0; k < OUTER_AXES; k++) {
        let axis = FIRST_OUTER + OUTER_AXES - 1 - k;
        if (extent(axis) > 1) {
            row = moved(row, stride(axis), steps_to(position, row, axis));
        }
    }
    return row;
}

fn steps_to(position: i32, start: Cursor, axis: i32) -> i32 {
    return min(i32(u32(max(position - start.dst, 0)) / u32(stride(axis).dst)), extent(axis) - 1);
}

fn fetch(at: Cursor) -> Item {
    let start = at.dst & -CHUNK;
    let last_row = locate(start + CHUNK - 1);
    let found = collect(start, last_row);

    var item = Item(found.words, max(start, last_row.dst) < at.segment_end);
    var covered = ~0u;
    for (var w = 0; w < STORED_WORDS; w++) {
        covered &= found.mask[w];
    }
    if (item.owned && covered != ~0u) {
        let old = stored(start);
        for (var w = 0; w < STORED_WORDS; w++) {
            item.words[w] = blend(old[w], found.words[w], found.mask[w]);
        }
    }
    return item;
}

fn blend(old: u32, fresh: u32, mask: u32) -> u32 {
    return (old & ~mask) | (fresh & mask);
}

fn put(at: Cursor, item: Item) {
    if (item.owned) {
        store_block(at.dst & -CHUNK, item.words);
    }
}
