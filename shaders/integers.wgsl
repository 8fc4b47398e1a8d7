// Integer arithmetic that WGSL lacks. A 64-bit integer is a vec2u, low word first.

fn widen(bits: u32, is_signed: bool) -> vec2u {
    return vec2u(bits, select(0u, u32(i32(bits) >> 31u), is_signed));
}

fn add64(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x));
}

fn sub64(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn mul64(a: vec2u, b: vec2u) -> vec2u {
    let middle = (a.x >> 16u) * (b.x & 0xffffu) + (((a.x & 0xffffu) * (b.x & 0xffffu)) >> 16u);
    let other = (a.x & 0xffffu) * (b.x >> 16u) + (middle & 0xffffu);
    let carry = (a.x >> 16u) * (b.x >> 16u) + (middle >> 16u) + (other >> 16u);
    return vec2u(a.x * b.x, carry + a.x * b.y + a.y * b.x);
}

fn less64(a: vec2u, b: vec2u, is_signed: bool) -> bool {
    let flip = u32(is_signed) << 31u;
    return select((a.y ^ flip) < (b.y ^ flip), a.x < b.x, a.y == b.y);
}

fn is_negative64(a: vec2u, is_signed: bool) -> bool {
    return is_signed & (i32(a.y) < 0);
}

fn negate64_if(a: vec2u, negate: bool) -> vec2u {
    return select(a, sub64(vec2u(), a), negate);
}

fn shift_left64(a: vec2u, by: u32) -> vec2u {
    let n = by & 31u;
    return select(vec2u(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n))), vec2u(0u, a.x << n), by >= 32u);
}

fn shift_right64(a: vec2u, by: u32) -> vec2u {
    let n = by & 31u;
    return select(vec2u((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n), vec2u(a.y >> n, 0u), by >= 32u);
}

// A shift by any count, which brings in the sign.
fn shift_down64(a: vec2u, by: vec2u, is_signed: bool) -> vec2u {
    let signs = vec2u(select(0u, ~0u, is_negative64(a, is_signed)));
    return signs ^ select(vec2u(), shift_right64(a ^ signs, by.x), (by.y | (by.x >> 6u)) == 0u);
}

// From the exponent of an exact conversion: Tint writes countLeadingZeros as some thirty operations.
fn leading_zeros32(a: u32) -> u32 {
    let dropped = select(0u, 8u, a > 0xffffffu);
    return min(158u - dropped - (bitcast<u32>(f32(a >> dropped)) >> 23u), 32u);
}

fn leading_zeros64(a: vec2u) -> u32 {
    return select(0u, 32u, a.y == 0u) + leading_zeros32(select(a.y, a.x, a.y == 0u));
}

// Truncates. Division by zero gives 0.
fn div64(a: vec2u, b: vec2u, is_signed: bool) -> vec2u {
    var rest = negate64_if(a, is_negative64(a, is_signed));
    let divisor = negate64_if(b, is_negative64(b, is_signed));
    var quotient = vec2u();
    if ((rest.y | divisor.y) == 0u) {
        quotient.x = select(rest.x / divisor.x, 0u, divisor.x == 0u);
    } else if (any(divisor != vec2u())) {
        for (var bit = i32(leading_zeros64(divisor)) - i32(leading_zeros64(rest)); bit >= 0; bit--) {
            let part = shift_left64(divisor, u32(bit));
            let fits = !less64(rest, part, false);
            rest = select(rest, sub64(rest, part), fits);
            quotient = shift_left64(quotient, 1u) | vec2u(u32(fits), 0u);
        }
    }
    return negate64_if(quotient, is_negative64(a ^ b, is_signed));
}

// What a user's WGSL sees of a 64-bit element. As a vector, `x + 1` would compile and be wrong.
struct Bits64 {
    low: u32,
    high: u32,
}

fn to_bits64(a: vec2u) -> Bits64 {
    return Bits64(a.x, a.y);
}

fn from_bits64(a: Bits64) -> vec2u {
    return vec2u(a.low, a.high);
}

fn int64(a: i32) -> Bits64 {
    return to_bits64(widen(u32(a), true));
}

fn int64_add(a: Bits64, b: Bits64) -> Bits64 {
    return to_bits64(add64(from_bits64(a), from_bits64(b)));
}

fn int64_sub(a: Bits64, b: Bits64) -> Bits64 {
    return to_bits64(sub64(from_bits64(a), from_bits64(b)));
}

fn int64_mul(a: Bits64, b: Bits64) -> Bits64 {
    return to_bits64(mul64(from_bits64(a), from_bits64(b)));
}
