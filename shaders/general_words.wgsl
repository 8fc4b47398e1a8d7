// The stores of general.wgsl, for elements of a word or less.

fn store_unit(entry: u32, position: i32, unit: Unit, mask: u32) {
    let index = u32(position * width_of(entry)) / 4u;
    if (mask == ~0u) {
        atomicStore(&dst_ptr[index], unit);
    }
    store_part(index, unit, mask);
}
