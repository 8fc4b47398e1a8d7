// Index arithmetic for every planned kernel.
//
// A Cursor holds one position for each operand, so one walk moves them all. The writer supplies
// Cursor, origin(), extent(axis), stride(axis) and moved(at, stride, steps). Axes 0 and 1 span the
// block that load_block() and store_block() move. The operands edge0 and edge1 count up to zero along axes
// whose last tile is ragged.

const THREADS = 256;

struct Seek {
    at: Cursor,
    // What is left of the index. Past the last axis, anything but 0 is outside the space.
    rest: u32,
}

// Takes the next digit of an index. Padding axes and the last axis cost no division.
fn consume(seek: Seek, axis: i32) -> Seek {
    let radix = u32(extent(axis));
    if (radix == 1u) {
        return seek;
    }
    var rest = 0u;
    if (seek.rest >= radix) {
        rest = seek.rest / radix;
    }
    return Seek(moved(seek.at, stride(axis), i32(seek.rest - rest * radix)), rest);
}

fn inside(at: Cursor) -> bool {
    return (at.edge0 & at.edge1) < 0;
}
