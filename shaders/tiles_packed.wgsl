// The tile's units for 8- and 16-bit elements: one word each, with B contiguous in the destination.
//
// A thread loads SPAN elements along A from each of PER_UNIT rows and turns them inside words. Each
// destination row has its own offset from the word grid, so a stored word joins two units. Tiles
// overlap by one unit (HALO), which gives every word one owner. Only a row's first and last word
// can be shared with another row, and those are stored with atomics.

const BITS = u32(8 * WIDTH);

fn load_units(row: Cursor, unit: i32) -> array<Packed, SPAN> {
    var units: array<Packed, SPAN>;
    for (var r = 0; r < PER_UNIT; r++) {
        let run = load_block(moved(row, along_b[unit * PER_UNIT + r], 1))[0];
        for (var s = 0; s < SPAN; s++) {
            units[s][0] |= ((run >> (u32(s) * BITS)) & byte_mask(0, WIDTH)) << (u32(r) * BITS);
        }
    }
    return units;
}

fn store_unit(row: i32, column: Cursor, slot: i32, unit: i32) {
    if (unit == TILE_UNITS - 1) {
        return;
    }
    // The word starts 1 to PER_UNIT elements into this unit.
    let skipped = PER_UNIT - (row & (PER_UNIT - 1));
    let count_b = -origin().edge1;
    let b = count_b + column.edge1 + skipped;
    let shift = u32(skipped) * BITS;
    let word = ((tile[slot][0] >> 1u) >> (shift - 1u)) | (tile[slot + 1][0] << (32u - shift));

    let index = u32(row + b) / PER_UNIT;
    if (b >= 0 && b + PER_UNIT <= count_b) {
        atomicStore(&dst_ptr[index], word);
    } else if (b < count_b) {
        let mask = byte_mask(-b * WIDTH, (count_b - b) * WIDTH);
        atomicAnd(&dst_ptr[index], ~mask);
        atomicOr(&dst_ptr[index], word & mask);
    }
}
