// Moves aligned blocks through registers: runs, square blocks and short axes.
//
// A thread owns every destination word of its block. The block's shape is fixed in the pipeline,
// so load_block() is wide loads and a fixed shuffle, and store_rows() is wide stores. If the last
// block along an axis has fewer rows, edge0 counts them.

alias Item = Packed;

fn fetch(at: Cursor, item: ptr<function, Item>) {
    load_block(at, item);
}

fn put(at: Cursor, item: Item) {
    store_rows(at.dst, -at.edge0, item);
}
