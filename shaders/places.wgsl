// Index arithmetic for the kernels that take any rank: a loop over a table of axes.
//
// A Place holds one spare number, and then a position for each operand. In the table, a space is
// its rank and offsets, and then each axis's extent and strides, innermost first: a Place each.

alias Place = array<vec4i, PLACE_ROWS>;

fn find_place(first_row: u32, index: u32, at: ptr<function, Place>) {
    for (var k = 0; k < PLACE_ROWS; k++) {
        (*at)[k] = table[first_row + u32(k)];
    }
    let last_row = first_row + u32((*at)[0].x) * PLACE_ROWS;
    var rest = index;
    for (var row = first_row + PLACE_ROWS; row < last_row; row += PLACE_ROWS) {
        let outer = rest / u32(table[row].x);
        step_place(at, row, rest - outer * u32(table[row].x));
        rest = outer;
    }
    step_place(at, last_row, rest);
}

fn step_place(at: ptr<function, Place>, row: u32, steps: u32) {
    for (var k = 0; k < PLACE_ROWS; k++) {
        (*at)[k] += table[row + u32(k)] * i32(steps);
    }
}
