// Floats as unsigned integers in the same order. A 16-bit float lies in the high half of its word.
//
// `flip` is ~0 to reverse the order, and NaN is above all either way. `gap` is 1 to put -0 below 0.

fn key32(f: u32, infinite: u32, flip: u32, gap: u32) -> u32 {
    return select(select(SIGN_BIT + f, 0u - gap - f, f >= SIGN_BIT) ^ flip, ~0u, (f & ~SIGN_BIT) > infinite);
}

fn key64(d: vec2u, flip: u32, gap: u32) -> vec2u {
    let key = select(d + vec2u(0u, SIGN_BIT), sub64(vec2u(0u - gap), d), d.y >= SIGN_BIT);
    return select(key ^ vec2u(flip), vec2u(~0u), is_nan64(d));
}

// Whether the second float16 is the one to keep. As float32s they are not subnormal, so they compare exactly.
fn second_half_wins(a: u32, b: u32, flip: u32) -> bool {
    if (halves_are_exact) {
        let x = unpack2x16float(a).x;
        let y = unpack2x16float(b).x;
        return ((a & 0x7fffu) <= 0x7c00u) & (select((x < y), (y < x), flip != 0u) | ((b & 0x7fffu) > 0x7c00u));
    }
    return key32(a << 16u, 0x7c000000u, flip, 0u) < key32(b << 16u, 0x7c000000u, flip, 0u);
}

fn keyed32(key: u32) -> u32 {
    return select(~key, key ^ SIGN_BIT, key >= SIGN_BIT);
}

fn keyed64(key: vec2u) -> vec2u {
    return select(~key, key ^ vec2u(0u, SIGN_BIT), key.y >= SIGN_BIT);
}

// A 64-bit key above its tiebreak.
fn less96(a: vec4u, b: vec4u) -> bool {
    return select(less64(a.yz, b.yz, false), a.x < b.x, all(a.yz == b.yz));
}
