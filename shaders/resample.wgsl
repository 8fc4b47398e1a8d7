// One pass of a resize: each output is a weighted sum of neighbours along one axis.
//
// For each output, `weights` holds its first tap and its steps, and then RUN weights for each step,
// a pitch apart. A thread applies them to RESULTS lines at once, such as a pixel's channels or a
// stretch of a row, and takes enough OUTPUTS in a row to store whole words.

alias Sums = array<u32, RESULTS>;

// Bytes have weights in fixed point. A float's NaN must not spread through a weight of zero.
fn weigh(sum: u32, value: u32, weight: u32) -> u32 {
    let float = bitcast<f32>(sum) + bitcast<f32>(select(value, 0u, weight == 0u)) * bitcast<f32>(weight);
    return select(sum + value * weight, bitcast<u32>(float), ARE_FLOATS == 1);
}

fn add_floats(a: u32, b: u32) -> u32 {
    return bitcast<u32>(bitcast<f32>(a) + bitcast<f32>(b));
}

fn resample(start: Place, head: i32, sums: ptr<function, Sums>) {
    let taps = weights_ptr[head];
    var at = start;
    step_place(&at, FIRST_WALKED, taps.x);
    var earlier: Sums;
    for (var done = 1; done <= i32(taps.y); done++) {
        let factors = weights_ptr[head + done * weight_pitch];
        var values: Values;
        load_values(at, &values);
        step_place(&at, FIRST_WALKED, RUN);
        for (var r = 0; r < RESULTS; r++) {
            for (var v = 0; v < RUN; v++) {
                (*sums)[r] = weigh((*sums)[r], values[r * RUN + v], factors[v]);
            }
        }
        // Thousands of floats are added in groups, or their errors would pile up.
        if (ARE_FLOATS == 1 && done % 16 == 0) {
            for (var r = 0; r < RESULTS; r++) {
                earlier[r] = add_floats(earlier[r], (*sums)[r]);
                (*sums)[r] = 0u;
            }
        }
    }
    for (var r = 0; r < RESULTS; r++) {
        (*sums)[r] = select((*sums)[r], add_floats(earlier[r], (*sums)[r]), ARE_FLOATS == 1);
    }
}

fn run_thread(thread: u32, index: u32) {
    if (i32(thread) >= line_count) {
        return;
    }
    var start: Place;
    start_line(i32(thread), &start);
    let outputs_left = min(output_end - weights_at(start), OUTPUTS);
    let results_left = min(result_end - result_at(start), RESULTS);

    // A store is one line's outputs, or else all the outputs with their lines side by side.
    var stores: array<array<Value, STORED>, STORES>;
    for (var output = 0; output < OUTPUTS; output++) {
        var sums: Sums;
        resample(start, weights_at(start) + min(output, outputs_left - 1), &sums);
        for (var r = 0; r < RESULTS; r++) {
            stores[r % STORES][output * (RESULTS / STORES) + r / STORES] = sums[r];
        }
    }
    for (var k = 0; k < STORES; k++) {
        let count = outputs_left * select(i32(k < results_left), results_left, STORES == 1);
        if (count > 0) {
            store_values(dst_at(start) + k * dst_stride1, stored_spacing, count, stores[k]);
        }
    }
}
