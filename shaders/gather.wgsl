// Moves any layout, by asking which elements belong in each aligned chunk of the destination.
//
// One thread owns a chunk and stores it whole, with the old bytes wherever the view has a gap. So
// stores are wide and never race, whatever the width and the offset.
//
// A row is the INNER_AXES whose strides are shorter than a chunk. Rows start at least a chunk
// apart, so a chunk meets two at most. The walk goes through segments of rows, and a chunk that two
// segments share belongs to the later one. collect() comes from gather_runs or gather_elements, and
// loads the old bytes only of a chunk that it owns, since another thread may be storing the rest.

const FIRST_INNER = 2;
const FIRST_OUTER = FIRST_INNER + INNER_AXES;

struct Item {
    words: Stored,
    owned: bool,
}

// The last row that starts at or before a position, or else the first row.
struct Row {
    at: Cursor,
    // Its index along the innermost of the outer axes.
    index: i32,
}

fn locate(position: i32) -> Row {
    var row = Row(origin(), 0);
    for (var k = 0; k < OUTER_AXES; k++) {
        let axis = FIRST_OUTER + OUTER_AXES - 1 - k;
        if (extent(axis) > 1) {
            row.index = steps_to(position, row.at, axis);
            row.at = moved(row.at, stride(axis), row.index);
        }
    }
    return row;
}

fn steps_to(position: i32, start: Cursor, axis: i32) -> i32 {
    return min(i32(divide(u32(max(position - start.dst, 0)), axis)), extent(axis) - 1);
}

// The row before one that starts inside a chunk. It is nearly always one step back.
fn before(row: Row, start: i32) -> Cursor {
    if (row.index > 0) {
        return moved(row.at, stride(FIRST_OUTER), -1);
    }
    return locate(start).at;
}

fn fetch(at: Cursor, item: ptr<function, Item>) {
    let start = at.dst & -CHUNK;
    let last_row = locate(start + CHUNK - 1);
    let owned = max(start, last_row.at.dst) < at.segment_end;
    *item = Item(collect(start, last_row, owned), owned);
}

fn put(at: Cursor, item: Item) {
    if (item.owned) {
        store_block(at.dst & -CHUNK, item.words);
    }
}
