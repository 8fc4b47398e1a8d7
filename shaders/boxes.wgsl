// Moves layouts whose two sides share short axes, by assembling a box of the destination in
// workgroup memory.
//
// The image has the box's rows, each as far into a sector as it is in the destination. Threads load
// blocks in the source's order and drop their runs into the image, at any byte. Then they store it in
// the destination's order, in whole sectors. Where rows have gaps, the image starts as the old bytes.
//
// The last box along an axis steps back to overlap the one before, and so does the last block in a
// box. Both write the same bits, through atomics so that they do not race, and nothing is ragged.

// One step from a run of a block to its next.
const RUN_AXIS = 2;
const FIRST_ROW_AXIS = 3;
const FIRST_BLOCK_AXIS = FIRST_ROW_AXIS + ROW_AXES;
const UNIT_BYTES = 4 * STORED_WORDS;
const IMAGE_WORDS = STORES * THREADS * STORED_WORDS;
const STORE_PITCH = THREADS * STORED_WORDS / 32 * (32 + SKEW);

struct Row {
    // The destination's position for the image's first unit, if the row reached back that far.
    base: i32,
    first_byte: i32,
}

// With SKEW, a spare word after every 32 spreads round strides over the banks.
var<workgroup> image: array<atomic<u32>, IMAGE_WORDS + IMAGE_WORDS / 32 + 1>;
var<workgroup> rows: array<Row, MOST_ROWS>;
var<workgroup> corner_inputs: Inputs;
var<workgroup> corner_dst: i32;

// Takes the next digit of an index, given the rest of it.
fn take(seek: Seek, axis: i32, rest: u32) -> Seek {
    let by = stride(axis);
    return Seek(moved(seek.at, by, min(i32(seek.rest - rest * u32(extent(axis))) * by.step, by.last)), rest);
}

// Inside a box, indices are small enough for one multiplication to divide them.
fn take_small(seek: Seek, axis: i32) -> Seek {
    return take(seek, axis, (seek.rest * axes[axis - 2].inverse) >> 20u);
}

fn image_byte(at: Cursor) -> i32 {
    return at.image + ((at.row_start * WIDTH) & 31);
}

fn deposit(at: Cursor, block: Packed) {
    for (var run = 0; run < RUNS; run++) {
        let byte = u32(image_byte(moved(at, stride(RUN_AXIS), run)));
        let shift = select(0u, byte % 4u * 8u, WIDTH < 4);
        // A word of the run, and the mask of its elements.
        var before = vec2u();
        for (var w = 0; w < TOUCHED_WORDS; w++) {
            var word = vec2u(select(0u, block[run * RUN_WORDS + min(w, RUN_WORDS - 1)], w < RUN_WORDS), 0u);
            for (var i = 0; i < RUN; i++) {
                word.y |= byte_mask(i * SPACING * WIDTH - 4 * w, (i * SPACING + 1) * WIDTH - 4 * w);
            }
            let placed = (word << vec2u(shift)) | ((before >> vec2u(1u)) >> vec2u(31u - shift));
            let slot = min(byte / 4u + u32(w), IMAGE_WORDS);
            if ((word.y & select(~0u, before.y, WIDTH < 4)) == ~0u) {
                atomicStore(&image[slot + slot / 32u * SKEW], placed.x);
            } else if (WIDTH < 4) {
                if (GAPS == 1) {
                    atomicAnd(&image[slot + slot / 32u * SKEW], placed.x | ~placed.y);
                }
                atomicOr(&image[slot + slot / 32u * SKEW], placed.x);
            }
            before = word;
        }
    }
}

// Past the last row it gives a row that does not hold the unit.
fn row_of(unit: u32) -> Row {
    return rows[(unit * u32(pitch_inverse)) / (0x80000000u / MOST_ROWS * 2u)];
}

fn run_thread(group: u32, index: u32) {
    // A known range spares each index into workgroup memory its bounds check.
    let lane = index % THREADS;
    if (i32(lane) < row_count) {
        var seek = Seek(origin(), group);
        for (var k = 0; k < WALK_AXES; k++) {
            if (extent(RANK - WALK_AXES + k) > 1) {
                seek = take(seek, RANK - WALK_AXES + k, divide(seek.rest, RANK - WALK_AXES + k));
            }
        }
        if (lane == 0u) {
            corner_inputs = inputs_of(seek.at);
            corner_dst = seek.at.dst;
        }
        seek.rest = lane;
        for (var k = 0; k < ROW_AXES; k++) {
            seek = take_small(seek, FIRST_ROW_AXIS + k);
        }
        let first_byte = image_byte(seek.at);
        rows[lane] = Row(seek.at.dst - first_byte / WIDTH, first_byte);
    }
    workgroupBarrier();

    if (GAPS == 1) {
        var old: array<Stored, STORES>;
        for (var j = 0; j < STORES; j++) {
            let unit = lane + u32(j) * THREADS;
            let row = row_of(unit);
            if (u32(i32(unit + 1u) * UNIT_BYTES - 1 - row.first_byte) < u32(row_bytes + UNIT_BYTES - 1)) {
                old[j] = stored(row.base + i32(unit) * PER_UNIT);
            }
        }
        for (var j = 0; j < STORES; j++) {
            for (var w = 0; w < STORED_WORDS; w++) {
                let slot = lane * STORED_WORDS + u32(w);
                atomicStore(&image[slot + slot / 32u * SKEW + u32(j) * STORE_PITCH], old[j][w]);
            }
        }
        workgroupBarrier();
    }

    var corner = at_inputs(corner_inputs);
    corner.row_start = corner_dst;
    for (var block = lane; block < u32(block_count); block += THREADS) {
        var seek = Seek(corner, block);
        for (var k = 0; k < BLOCK_AXES; k++) {
            seek = take_small(seek, FIRST_BLOCK_AXIS + k);
        }
        var loaded: Packed;
        load_block(seek.at, &loaded);
        deposit(seek.at, loaded);
    }
    workgroupBarrier();

    for (var j = 0; j < STORES; j++) {
        let unit = lane + u32(j) * THREADS;
        let row = row_of(unit);
        var words: Stored;
        for (var w = 0; w < STORED_WORDS; w++) {
            let slot = lane * STORED_WORDS + u32(w);
            words[w] = atomicLoad(&image[slot + slot / 32u * SKEW + u32(j) * STORE_PITCH]);
        }
        if (u32(i32(unit) * UNIT_BYTES - row.first_byte) <= u32(row_bytes - UNIT_BYTES)) {
            store_block(row.base + i32(unit) * PER_UNIT, words);
        }
    }
    // Two lanes see to the words that hold a row's first and last byte.
    if (WIDTH < 4 && i32(lane / 2u) < row_count) {
        let row = rows[lane / 2u];
        let slot = (row.first_byte + i32(lane % 2u) * (row_bytes - 1)) >> 2u;
        let mask = byte_mask(row.first_byte - 4 * slot, row.first_byte + row_bytes - 4 * slot);
        store_part(u32(row.base + slot * PER_UNIT) / PER_UNIT, atomicLoad(&image[slot + (slot >> 5u) * SKEW]), mask);
    }
}
