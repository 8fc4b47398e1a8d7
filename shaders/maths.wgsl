// Functions of float32s, as bits. WGSL's own are undefined at NaN, at infinity and outside their
// domains, so those cases are told apart by their bits and get IEEE's answers.

const NAN_F32 = 0x7fc00000u;
const ONE_F32 = 0x3f800000u;
const LEAST_NORMAL_F32 = 0x00800000u;
// From here on every float is whole.
const TWO_TO_23 = 0x4b000000u;

// A subnormal rounds as the least normal of its sign does, and a device may take it for zero.
fn unflushed(f: u32) -> f32 {
    return bitcast<f32>(select(f, f | LEAST_NORMAL_F32, (f & ~SIGN_BIT) - 1u < LEAST_NORMAL_F32));
}

fn rounded(f: u32, whole: f32) -> u32 {
    return select(bitcast<u32>(whole) | (f & SIGN_BIT), f, (f & ~SIGN_BIT) >= TWO_TO_23);
}

fn floor_f32(f: u32) -> u32 {
    return rounded(f, floor(unflushed(f)));
}

fn ceil_f32(f: u32) -> u32 {
    return rounded(f, ceil(unflushed(f)));
}

fn round_f32(f: u32) -> u32 {
    return rounded(f, round(unflushed(f)));
}

fn sqrt_f32(f: u32) -> u32 {
    let is_subnormal = f < LEAST_NORMAL_F32;
    let root = sqrt(select(bitcast<f32>(f), f32(2u * f), is_subnormal)) * select(1.0, 0x1p-75f, is_subnormal);
    return select(select(bitcast<u32>(root), f, f >= INFINITE_F32), NAN_F32, f > SIGN_BIT);
}

fn exp_f32(f: u32) -> u32 {
    const GREATEST = 0x42b17217u;
    let x = bitcast<f32>((f & SIGN_BIT) | min(f & ~SIGN_BIT, select(GREATEST, 0x43000000u, f >= SIGN_BIT)));
    return select(select(bitcast<u32>(exp(x)), INFINITE_F32, i32(f) > i32(GREATEST)), f, is_nan32(f));
}

fn log_f32(f: u32) -> u32 {
    let is_subnormal = f < LEAST_NORMAL_F32;
    let x = select(bitcast<f32>(f), f32(f), is_subnormal);
    // Near 1, WGSL's error is large beside the result. This is the series of 2 atanh(s).
    let s = (x - 1.0) / (x + 1.0);
    let series = s * (2.0 + s * s * (2.0 / 3.0 + s * s * (0.4 + s * s * (2.0 / 7.0))));
    let finite = select(log(x) - select(0.0, 149.0 * log(2.0), is_subnormal), series, f - 0x3f500000u < 0x500000u);
    let positive = select(bitcast<u32>(finite), f, f >= INFINITE_F32);
    return select(select(positive, NAN_F32, f > SIGN_BIT), SIGN_BIT | INFINITE_F32, (f << 1u) == 0u);
}

fn tanh_f32(f: u32) -> u32 {
    let x = bitcast<f32>(min(f & ~SIGN_BIT, 0x41200000u));
    let z = x * x;
    let series = x + x * z * (-1.0 / 3.0 + z * (2.0 / 15.0 + z * (-17.0 / 315.0 + z * (62.0 / 2835.0))));
    let decay = exp(-2.0 * x);
    let size = select(1.0 - 2.0 * decay / (1.0 + decay), series, x < 0.3);
    return select(bitcast<u32>(size) | (f & SIGN_BIT), f, is_nan32(f));
}

fn sigmoid_f32(f: u32) -> u32 {
    let decay = bitcast<f32>(exp_f32(f | SIGN_BIT));
    return select(bitcast<u32>(select(1.0, decay, f >= SIGN_BIT) / (1.0 + decay)), f, is_nan32(f));
}

fn pow_f32(base: u32, exponent: u32) -> u32 {
    let size = base & ~SIGN_BIT;
    let steps = exponent & ~SIGN_BIT;
    let is_whole = floor_f32(steps) == steps;
    let count = u32(bitcast<f32>(min(steps, 0x4e000000u)));
    var power: u32;
    if (steps == 0u || base == ONE_F32 || (size == ONE_F32 && !is_nan32(exponent))) {
        power = ONE_F32;
    } else if (is_nan32(base) || is_nan32(exponent)) {
        power = NAN_F32;
    } else if (size == 0u || size == INFINITE_F32 || steps == INFINITE_F32) {
        power = select(0u, INFINITE_F32, (size > ONE_F32) == (exponent < SIGN_BIT));
    } else if (is_whole && count < 32u) {
        // By squaring, so that 3 to the 2 is exactly 9.
        var product = 1.0;
        var square = bitcast<f32>(size);
        for (var rest = count; rest > 0u; rest >>= 1u) {
            product = select(product, product * square, (rest & 1u) == 1u);
            square *= square;
        }
        power = bitcast<u32>(select(product, 1.0 / product, exponent >= SIGN_BIT));
    } else if (exponent == 0x3f000000u) {
        power = sqrt_f32(size);
    } else {
        power = exp_f32(bitcast<u32>(bitcast<f32>(exponent) * bitcast<f32>(log_f32(size))));
    }
    let has_no_root = !is_whole && base > SIGN_BIT && size < INFINITE_F32;
    return select(power | (base & ((u32(is_whole) * count) << 31u)), NAN_F32, has_no_root);
}
