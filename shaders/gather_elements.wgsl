// Fills a chunk whose rows have gaps or several short axes: one load for each element.
//
// Inside a chunk all distances are small, so a multiplication by the operand `inverse`, which
// holds 2^16 / stride, stands in for each division.

const LAST_INNER = FIRST_OUTER - 1;

// A row, entered as far along its longest axis as the chunk's start.
struct Entered {
    at: Cursor,
    steps_left: i32,
}

fn enter(row: Cursor, start: i32) -> Entered {
    let steps = steps_to(start, row, LAST_INNER);
    return Entered(moved(row, stride(LAST_INNER), steps), extent(LAST_INNER) - steps);
}

fn collect(start: i32, last_row: Cursor) -> Found {
    let last = enter(last_row, start);
    var first = last;
    if (last_row.dst > start) {
        first = enter(locate(start), start);
    }

    var found: Found;
    for (var i = 0; i < CHUNK; i++) {
        var row = first;
        if (start + i >= last_row.dst) {
            row = last;
        }
        var at = row.at;
        var present = true;
        for (var k = 0; k < INNER_AXES; k++) {
            let axis = LAST_INNER - k;
            let steps = u32((start + i - at.dst) * stride(axis).inverse) >> 16u;
            present &= steps < u32(select(extent(axis), row.steps_left, k == 0));
            at = moved(at, stride(axis), i32(steps));
        }
        present &= at.dst == start + i;

        let element = load_block(at);
        let byte = i * WIDTH % 4;
        for (var w = 0; w < PACKED_WORDS; w++) {
            found.words[i * WIDTH / 4 + w] |= element[w] << u32(8 * byte);
            found.mask[i * WIDTH / 4 + w] |= select(0u, byte_mask(byte, byte + WIDTH), present);
        }
    }
    return found;
}
