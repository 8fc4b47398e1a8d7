// Exact conversions on the bits of floats.
//
// WGSL's own may flush subnormals, round either way, and do anything with NaN and infinity. They
// appear here only on values where they are exact.

const SIGN_BIT = 0x80000000u;
const INFINITE_F32 = 0x7f800000u;
const INFINITE_F64 = 0x7ff00000u;

fn is_nan32(f: u32) -> bool {
    return (f & ~SIGN_BIT) > INFINITE_F32;
}

fn is_nan64(d: vec2u) -> bool {
    return ((d.y & ~SIGN_BIT) | u32(d.x != 0u)) > INFINITE_F64;
}

// Drops 1 to 31 low bits of a 31-bit number.
fn shift_to_even(m: u32, by: u32) -> u32 {
    return (m + (1u << (by - 1u)) - 1u + ((m >> by) & 1u)) >> by;
}

// A constant in each branch of a kernel that asks probe.wgsl, and else false.
var<private> conversions_are_exact: bool;
// 0xffff. Some compilers drop a conversion there and back, unless what they cannot know comes between.
var<private> half_mask: u32;

fn float16_to_f32(h: u32) -> u32 {
    if (conversions_are_exact) {
        return bitcast<u32>(unpack2x16float(h).x);
    }
    let m = h & 0x7fffu;
    let subnormal = bitcast<u32>(f32(m) * 0x1p-24f);
    let normal = (m << 13u) + select(112u << 23u, 224u << 23u, m >= 0x7c00u);
    return ((h & 0x8000u) << 16u) | select(normal, subnormal, m < 0x400u);
}

fn f32_to_float16(f: u32) -> u32 {
    if (conversions_are_exact) {
        return pack2x16float(vec2f(bitcast<f32>(f), 0.0)) & half_mask;
    }
    let m = f & ~SIGN_BIT;
    let normal = min(shift_to_even(m - (112u << 23u), 13u), select(0x7c00u, 0x7e00u, is_nan32(f)));
    // round() ties to even, and the sum leaves the result in the low bits.
    let subnormal = bitcast<u32>(round(bitcast<f32>(m) * 0x1p24f) + 0x1p23f) - 0x4b000000u;
    return ((f >> 16u) & 0x8000u) | select(normal, subnormal, m < (113u << 23u));
}

fn bfloat16_to_f32(b: u32) -> u32 {
    return b << 16u;
}

fn f32_to_bfloat16(f: u32) -> u32 {
    return select(f + 0x7fffu + ((f >> 16u) & 1u), (f & SIGN_BIT) | NAN_F32, is_nan32(f)) >> 16u;
}

// The float32 for a mantissa whose leading one is bit 63. Rounding to odd, not to nearest even,
// keeps a second rounding to 16 bits right.
fn round_to_f32(exponent: i32, mantissa: vec2u, to_odd: bool) -> u32 {
    let dropped = u32(7 + max(1 - exponent, 0));
    let by = min(dropped, 31u);
    let m = select((mantissa.y >> 1u) | (mantissa.y & 1u) | u32(mantissa.x != 0u), 1u, dropped > 31u);
    let rounded = select(shift_to_even(m, by), (m >> by) | u32((m << (32u - by)) != 0u), to_odd);
    return min((u32(clamp(exponent, 1, 255) - 1) << 23u) + rounded, INFINITE_F32);
}

fn word_to_f32(a: u32, is_signed: bool, to_odd: bool) -> u32 {
    if (conversions_are_exact && !to_odd) {
        return bitcast<u32>(select(f32(a), f32(i32(a)), is_signed));
    }
    let sign = a & select(0u, SIGN_BIT, is_signed);
    let m = select(a, u32(abs(i32(a))), is_signed);
    // The float's last bit is worth `unit`, so the bits above it convert exactly.
    let unit = u32(bitcast<f32>(bitcast<u32>(f32(m >> 24u)) & INFINITE_F32) * 2.0) | u32(m < 0x1000000u);
    let lost = m & (unit - 1u);
    let f = bitcast<u32>(f32(m - lost));
    return sign | select(f + u32(2u * lost + (f & 1u) > unit), f | u32(lost != 0u), to_odd);
}

fn integer_to_f32(a: vec2u, is_signed: bool, to_odd: bool) -> u32 {
    let negative = is_negative64(a, is_signed);
    let m = negate64_if(a, negative);
    let zeros = leading_zeros64(m);
    return (u32(negative) << 31u) | select(round_to_f32(190 - i32(zeros), shift_left64(m, zeros), to_odd), 0u, zeros == 64u);
}

fn integer_to_f64(a: vec2u, is_signed: bool) -> vec2u {
    let negative = is_negative64(a, is_signed);
    let zeros = leading_zeros64(negate64_if(a, negative));
    let m = shift_left64(negate64_if(a, negative), zeros);
    let up = ((m.x & 0x7ffu) + 0x3ffu + ((m.x >> 11u) & 1u)) >> 11u;
    let d = add64(shift_right64(m, 11u), vec2u(up, (u32(negative) << 31u) | ((1085u - zeros) << 20u)));
    return select(d, vec2u(), zeros == 64u);
}

fn exponent64(d: vec2u) -> i32 {
    return i32((d.y >> 20u) & 0x7ffu) - 1023;
}

fn mantissa64(d: vec2u) -> vec2u {
    return shift_left64(d, 11u) | vec2u(0u, SIGN_BIT);
}

fn f64_to_f32(d: vec2u, to_odd: bool) -> u32 {
    return (d.y & SIGN_BIT) | select(round_to_f32(exponent64(d) + 127, mantissa64(d), to_odd), 0x7fc00000u, is_nan64(d));
}

fn f32_to_f64(f: u32) -> vec2u {
    let m = f & ~SIGN_BIT;
    // A subnormal moves up until its leading one is the lowest bit of the exponent.
    let lift = max(leading_zeros32(m), 8u) - 8u;
    let bias = select(select(896u - lift, 1792u, m >= INFINITE_F32), 0u, m == 0u);
    return vec2u((m << lift) << 29u, (f & SIGN_BIT) | (((m << lift) >> 3u) + (bias << 20u)));
}

// The nearest float from `lowest`, which is negative, to `highest`; or 0 for NaN.
fn clipped(f: u32, lowest: f32, highest: f32) -> f32 {
    let bits = min(u32(min(i32(f), bitcast<i32>(highest))), bitcast<u32>(lowest));
    return bitcast<f32>(select(bits, 0u, is_nan32(f)));
}

// These truncate and saturate, and NaN gives 0. The sums leave the result in their low bits.
fn f32_to_unsigned_short(f: u32, highest: u32) -> u32 {
    return bitcast<u32>(floor(bitcast<f32>(select(0u, min(f, bitcast<u32>(f32(highest))), f <= INFINITE_F32))) + 0x1p23f);
}

fn f32_to_signed_short(f: u32, highest: u32) -> u32 {
    return bitcast<u32>(trunc(clipped(f, -1.0 - f32(highest), f32(highest))) + 0x1.8p23f);
}

fn f32_to_unsigned_word(f: u32, highest: u32) -> u32 {
    return select(select(u32(bitcast<f32>(min(f, 0x4f7fffffu))), highest, f > 0x4f7fffffu), 0u, f > INFINITE_F32);
}

fn f32_to_signed_word(f: u32, highest: u32) -> u32 {
    return select(u32(i32(clipped(f, -0x1p31f, 0x1.fffffep30f))), highest, f - 0x4f000000u <= INFINITE_F32 - 0x4f000000u);
}

fn f64_to_integer(d: vec2u, highest: vec2u, is_signed: bool) -> vec2u {
    let e = exponent64(d);
    let negative = d.y >= SIGN_BIT;
    let limit = select(highest, select(vec2u(), add64(highest, vec2u(1u, 0u)), is_signed), negative);
    let whole = shift_right64(mantissa64(d), u32(63 - e));
    let limited = select(whole, limit, (e > 63) | less64(limit, whole, false));
    return select(negate64_if(limited, negative), vec2u(), (e < 0) | is_nan64(d));
}

// value / 255. A whole byte's quotient is that byte repeated for ever, which rounds exactly.
fn unit_level(value: u32) -> f32 {
    let level = bitcast<f32>(value);
    let repeated = vec2u(u32(level) * 0x01010101u);
    return select(level / 255.0, bitcast<f32>(integer_to_f32(repeated, false, false)) * 0x1p-64f, level == floor(level));
}
