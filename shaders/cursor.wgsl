// Index arithmetic for every tuned kernel.
//
// A Cursor holds one position for each operand, so one walk moves them all. The writer supplies
// Cursor, origin(), moved(at, stride, steps) and load_axes(). Axes 0 and 1 span the block that
// load_block() and store_block() move. The operands edge0 and edge1 count up to zero along axes
// whose last tile is ragged.

struct Axis {
    extent: i32,
    // These two divide: by the extent, unless the kernel chose otherwise.
    inverse: u32,
    shift: u32,
    stride: Cursor,
}

// Every index is a constant once we or the driver unroll the loops, so this costs no memory.
var<private> axes: array<Axis, RANK - 2>;

fn extent(axis: i32) -> i32 {
    return axes[axis - 2].extent;
}

fn stride(axis: i32) -> Cursor {
    return axes[axis - 2].stride;
}

struct Seek {
    at: Cursor,
    // What is left of the index. Past the last axis, anything but 0 is outside the space.
    rest: u32,
}

// n < 2^31 over an axis's divisor: the high bits of n * inverse, from 16-bit halves.
fn divide(n: u32, axis: i32) -> u32 {
    let inverse = axes[axis - 2].inverse;
    let low = (n >> 16u) * (inverse & 0xffffu) + (((n & 0xffffu) * (inverse & 0xffffu)) >> 16u);
    let middle = (n & 0xffffu) * (inverse >> 16u) + (low & 0xffffu);
    return (2u * ((n >> 16u) * (inverse >> 16u) + (low >> 16u)) + (middle >> 15u)) >> axes[axis - 2].shift;
}

// Takes the next digit of an index.
fn consume(seek: Seek, axis: i32) -> Seek {
    let radix = u32(extent(axis));
    if (radix == 1u) {
        return seek;
    }
    let rest = divide(seek.rest, axis);
    return Seek(moved(seek.at, stride(axis), i32(seek.rest - rest * radix)), rest);
}

// Decodes an index along the last axes.
fn walk(index: u32) -> Seek {
    var seek = Seek(origin(), index);
    for (var k = 0; k < WALK_AXES; k++) {
        seek = consume(seek, RANK - WALK_AXES + k);
    }
    return seek;
}

fn inside(at: Cursor) -> bool {
    return (at.edge0 & at.edge1) < 0;
}

// Each kernel's file supplies run_thread.
@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    grid_is_empty = grid.x == 0u;
    load_axes();
    start_thread(group.y * grid.x + group.x, lane, grid.z);
}
