// Transposes long, unaligned rows through workgroup memory.
//
// B is the destination's fastest axes, flattened into a row. A is all the others, the source's
// fastest first. Threads load along A and store along B, in units of a word or an element.
//
// A sector that is stored in parts costs as much as several whole ones. So each row's share of a tile
// moves back to the start of its sector, and tiles load a HALO of one sector to allow for that. A
// workgroup loads ROUNDS tiles along A into registers, and turns them one after the other.

const FIRST_B = 2;
// The source runs straight through these axes of A. Their product is padded to whole units.
const FIRST_RUN = FIRST_B + GROUP_AXES;
const PADDED_RUN = FIRST_RUN + GROUP_AXES;
// The workgroups along one side and then the other. They count A in edge0, and B in edge1.
const FIRST_SIDE = PADDED_RUN + 1;

const TILE_B = TILE_UNITS * PER_UNIT;
const LOAD_LANES = TILE_A / PER_UNIT;
const STORE_LANES = THREADS / TILE_A;
// One spare unit a row keeps the lanes of a column in different banks.
const PITCH = TILE_UNITS + 1;

// The last lanes of the last row read past its end.
const TILE_SIZE = TILE_A * PITCH + STORE_LANES;

var<workgroup> tile: array<Stored, TILE_SIZE>;
// Each coordinate is decoded once, and a position is the sum of two entries.
var<workgroup> inputs_a: array<Inputs, LOAD_LANES * ROUNDS>;
var<workgroup> inputs_b: array<Inputs, TILE_B>;
// Where each row starts in the destination, or -1 past the end of A.
var<workgroup> rows: array<i32, TILE_A * ROUNDS>;

alias Square = array<Stored, PER_UNIT>;

fn along(first_axis: i32, start: Cursor, coordinate: i32) -> Seek {
    var seek = Seek(start, u32(coordinate));
    for (var k = 0; k < GROUP_AXES; k++) {
        seek = consume(seek, first_axis + k);
    }
    return seek;
}

// Loads a unit along A for each element of a unit along B, and turns them by swapping halves, then bytes.
fn load_square(a: Inputs, b: array<Inputs, PER_UNIT>) -> Square {
    var units: Square;
    for (var r = 0; r < PER_UNIT; r++) {
        var unit: Packed;
        load_block(moved(at_inputs(a), at_inputs(b[r]), 1), &unit);
        units[r] = unit;
    }
    for (var swap = 0; swap < SWAPS; swap++) {
        let before = units;
        let bits = 16u >> u32(swap);
        let low = select(0xffffu, 0xff00ffu, swap == 1);
        for (var r = 0; r < PER_UNIT; r++) {
            let partner = r ^ (PER_UNIT / (2 + 2 * swap));
            let other = select(before[partner][0] >> bits, before[partner][0] << bits, r < partner);
            units[r][0] = blend(before[r][0], other, select(low, ~low, r < partner));
        }
    }
    return units;
}

fn run_thread(group: u32, index: u32) {
    // A known range spares each index into workgroup memory its bounds check.
    let lane = index % THREADS;
    let side = consume(Seek(Cursor(), group), FIRST_SIDE);
    let corner = moved(side.at, stride(FIRST_SIDE + 1), i32(side.rest));
    if (lane < TILE_B) {
        let b = clamp(corner.edge1 + min(i32(lane) - HALO, step_b - 1), 0, count_b - 1);
        inputs_b[lane] = inputs_of(along(FIRST_B, Cursor(), b).at);
    }
    let a = THREADS - 1 - lane;
    if (a < TILE_A * ROUNDS) {
        let run = consume(Seek(Cursor(), u32(corner.edge0) + a), PADDED_RUN);
        let outer = walk(run.rest);
        let row = along(FIRST_RUN, outer.at, run.at.edge0);
        rows[a] = select(-1, row.at.dst, (outer.rest | row.rest) == 0u);
        if (a % PER_UNIT == 0u) {
            inputs_a[a / PER_UNIT] = inputs_of(row.at);
        }
    }
    workgroupBarrier();

    // Each 32 threads load WARP_A units along A, and the rest along B.
    let warp = lane / 32u;
    let lane_a = lane % WARP_A + warp % (LOAD_LANES / WARP_A) * WARP_A;
    let lane_b = lane % 32u / WARP_A + warp / (LOAD_LANES / WARP_A) * (32 / WARP_A);
    var squares: array<array<Square, LOADS>, ROUNDS>;
    for (var j = 0; j < LOADS; j++) {
        var b: array<Inputs, PER_UNIT>;
        for (var r = 0; r < PER_UNIT; r++) {
            b[r] = inputs_b[(lane_b + u32(j) * (THREADS / LOAD_LANES)) * PER_UNIT + u32(r)];
        }
        for (var round = 0; round < ROUNDS; round++) {
            squares[round][j] = load_square(inputs_a[u32(round) * LOAD_LANES + lane_a], b);
        }
    }
    for (var round = 0; round < ROUNDS; round++) {
        if (round > 0) {
            workgroupBarrier();
        }
        for (var j = 0; j < LOADS; j++) {
            for (var r = 0; r < PER_UNIT; r++) {
                let line = lane_a * PER_UNIT + u32(r);
                tile[line * PITCH + lane_b + u32(j) * (THREADS / LOAD_LANES)] = squares[round][j][r];
            }
        }
        workgroupBarrier();
        // The rows of one warp lie far apart, in different banks.
        let line = lane / STORE_LANES % 4u * (TILE_A / 4) + lane / STORE_LANES / 4u;
        let row = rows[u32(round) * TILE_A + line];
        if (row >= 0) {
            store_row(row, corner.edge1, line, lane % STORE_LANES);
        }
    }
}

// The unit that starts some elements into `low`.
fn shifted(low: Stored, high: Stored, elements: u32) -> Stored {
    var unit = low;
    if (PER_UNIT > 1 && HALO > 0) {
        unit[0] = join(low[0], high[0], elements % PER_UNIT * 8u * WIDTH);
    }
    return unit;
}

fn store_row(row: i32, first_b: i32, line: u32, lane: u32) {
    let lead = row & max(HALO - 1, 0);
    let b = first_b - lead;
    let skipped = u32(HALO - lead);
    // The bound is never passed; it stands in for the checks of all the loads below.
    let first = min(line * PITCH + skipped / PER_UNIT + lane, TILE_SIZE - 2 - (STORES - 1) * STORE_LANES);
    let end = u32(max(min(b + step_b, count_b) - PER_UNIT + 1, 0));
    for (var j = 0; j < STORES; j++) {
        let column = b + (i32(lane) + j * STORE_LANES) * PER_UNIT;
        let unit = shifted(tile[first + u32(j) * STORE_LANES], tile[first + u32(j) * STORE_LANES + 1], skipped);
        if (u32(column) < end) {
            store_block(row + column * select(stride(FIRST_B).dst, 1, HALO > 0), unit);
        }
    }
    // Two lanes see to the words that hold the row's first and last element.
    let tip = u32(i32(lane) * (count_b - 1) - b);
    if (PER_UNIT > 1 && HALO > 0 && lane < 2u && tip < u32(step_b)) {
        let column = b + i32(tip / PER_UNIT) * PER_UNIT;
        let slot = first - lane + tip / PER_UNIT;
        let mask = byte_mask(-column * WIDTH, (count_b - column) * WIDTH);
        store_part(u32(row + column) / PER_UNIT, shifted(tile[slot], tile[slot + 1], skipped)[0], mask);
    }
}
