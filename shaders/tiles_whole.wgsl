// The tile's units for elements of a word or more: one element each.

fn load_units(row: Cursor, unit: i32) -> array<Packed, SPAN> {
    return array<Packed, SPAN>(load_block(moved(row, along_b[unit], 1)));
}

fn store_unit(row: i32, column: Cursor, slot: i32, unit: i32) {
    if (column.edge1 < 0) {
        store_block(row + column.dst, tile[slot]);
    }
}
