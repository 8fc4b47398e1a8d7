// Transposes through workgroup memory, where nothing is aligned.
//
// A is the source's fastest axes and B the destination's, each flattened, so that short axes add
// up to long runs. Threads load along A and store along B. Each coordinate of the tile is decoded
// once, into a table; a position is the sum of two entries. The tile holds units, PER_UNIT elements
// along B each. load_units() and store_unit() come from tiles_whole or tiles_packed.

const FIRST_A = 2;
const FIRST_B = FIRST_A + GROUP_AXES;
const TILE_B = TILE_UNITS * PER_UNIT;
const LOAD_LANES = TILE_A / SPAN;
// One spare unit a row keeps the lanes of a column in different banks.
const PITCH = TILE_UNITS + 1;

var<workgroup> tile: array<Packed, TILE_A * PITCH>;
var<workgroup> along_a: array<Cursor, TILE_A>;
var<workgroup> along_b: array<Cursor, TILE_B>;

// Adds a flat coordinate of A or B. Past the edge it repeats the nearest one, so loads need no guard.
fn along(first_axis: i32, start: Cursor, coordinate: i32, count: i32) -> Cursor {
    var seek = Seek(start, u32(clamp(coordinate, 0, count - 1)));
    for (var k = 0; k < GROUP_AXES; k++) {
        seek = consume(seek, first_axis + k);
    }
    return seek.at;
}

fn run_thread(group: u32, index: u32) {
    let lane = i32(index);
    let count_a = -origin().edge0;
    let count_b = -origin().edge1;
    if (lane < TILE_A + TILE_B) {
        let corner = walk(group);
        let start = corner.at;
        if (lane < TILE_A) {
            var at = along(FIRST_A, start, count_a + start.edge0 + lane, count_a);
            // A workgroup past the last tile stores nothing.
            at.edge0 = select(0, at.edge0 + lane, corner.rest == 0u);
            along_a[lane] = at;
        } else {
            let b = lane - TILE_A - HALO;
            var at = along(FIRST_B, Cursor(), count_b + start.edge1 + b, count_b);
            at.edge1 = start.edge1 + b;
            along_b[lane - TILE_A] = at;
        }
    }
    workgroupBarrier();

    let a = i32(index % LOAD_LANES) * SPAN;
    let row = along_a[a];
    var loaded: array<array<Packed, SPAN>, LOADS>;
    for (var j = 0; j < LOADS; j++) {
        loaded[j] = load_units(row, i32(index / LOAD_LANES) + j * (THREADS / LOAD_LANES));
    }
    for (var j = 0; j < LOADS; j++) {
        for (var s = 0; s < SPAN; s++) {
            tile[(a + s) * PITCH + i32(index / LOAD_LANES) + j * (THREADS / LOAD_LANES)] = loaded[j][s];
        }
    }
    workgroupBarrier();

    let unit = i32(index % TILE_UNITS);
    let column = along_b[unit * PER_UNIT];
    for (var j = 0; j < STORES; j++) {
        let line = i32(index / TILE_UNITS) + j * (THREADS / TILE_UNITS);
        if (along_a[line].edge0 < 0) {
            store_unit(along_a[line].dst, column, line * PITCH + unit, unit);
        }
    }
}
