// Moves aligned blocks through registers: runs, square blocks and short axes.
//
// A thread owns every destination word of its block. The block's shape is fixed in the pipeline,
// so load_block() is wide loads and a fixed shuffle, and store_block() is wide stores.

alias Item = Packed;

fn fetch(at: Cursor, item: ptr<function, Item>) {
    load_block(at, item);
}

fn put(at: Cursor, item: Item) {
    store_block(at.dst, item);
}
