// Fills a chunk whose rows have gaps or several short axes: one load for each element.
//
// Inside a chunk all distances are small, so one short multiplication stands in for each division.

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

fn collect(start: i32, last_row: Row, owned: bool) -> Stored {
    let last = enter(last_row.at, start);
    var first = last;
    if (last_row.at.dst > start) {
        first = enter(before(last_row, start), start);
    }

    var words: Stored;
    var masks: Stored;
    for (var i = 0; i < CHUNK; i++) {
        var row = first;
        if (start + i >= last_row.at.dst) {
            row = last;
        }
        var at = row.at;
        var present = true;
        for (var k = 0; k < INNER_AXES; k++) {
            let axis = LAST_INNER - k;
            var steps = u32(start + i - at.dst);
            if (k < INNER_AXES - UNIT_AXES) {
                steps = (steps * ((axes[axis - 2].inverse >> (15u + axes[axis - 2].shift)) + 1u)) >> 16u;
            }
            present &= steps < u32(select(extent(axis), row.steps_left, k == 0));
            at = moved(at, stride(axis), i32(steps));
        }
        present &= UNIT_AXES == 1 || at.dst == start + i;

        var element: Packed;
        load_block(at, &element);
        let byte = i * WIDTH % 4;
        for (var w = 0; w < PACKED_WORDS; w++) {
            words[i * WIDTH / 4 + w] |= element[w] << u32(8 * byte);
            masks[i * WIDTH / 4 + w] |= select(0u, byte_mask(byte, byte + WIDTH), present);
        }
    }

    var covered = ~0u;
    for (var w = 0; w < STORED_WORDS; w++) {
        covered &= masks[w];
    }
    if (owned & (covered != ~0u)) {
        let old = stored(start);
        for (var w = 0; w < STORED_WORDS; w++) {
            words[w] = blend(old[w], words[w], masks[w]);
        }
    }
    return words;
}
