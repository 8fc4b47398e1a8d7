// Moves blocks whose destination is several vectors in a row, as in planar to interleaved.
//
// If each thread stored its own block, every store would write part of many cache sectors, at a
// third of the speed. So blocks pass through workgroup memory, and neighbouring threads store
// neighbouring vectors.

var<workgroup> vectors: array<vec4u, THREADS * VECTORS>;
// Where each thread's block starts in the destination, or -1 if it has none.
var<workgroup> starts: array<i32, THREADS>;

fn run_thread(group: u32, lane: u32) {
    let seek = walk(group * THREADS + lane);
    starts[lane] = -1;
    if (seek.rest == 0u && inside(seek.at)) {
        var block: Packed;
        load_block(seek.at, &block);
        starts[lane] = seek.at.dst;
        for (var k = 0; k < VECTORS; k++) {
            vectors[i32(lane) * VECTORS + k] = vec4u(block[4 * k], block[4 * k + 1], block[4 * k + 2], block[4 * k + 3]);
        }
    }
    workgroupBarrier();

    for (var k = 0; k < VECTORS; k++) {
        let slot = u32(k) * THREADS + lane;
        let start = starts[slot / VECTORS];
        let vector = vectors[slot];
        if (start >= 0) {
            store_block(start + i32(slot % VECTORS) * 16 / WIDTH, array<u32, 4>(vector.x, vector.y, vector.z, vector.w));
        }
    }
}
