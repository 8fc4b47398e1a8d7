// Floats as unsigned integers in the same order. A 16-bit float lies in the high half of its word.
//
// `flip` is ~0 to reverse the order, and NaN is above all either way. `gap` is 1 to put -0 below 0.

// Numbers count up from -infinity at 0. A negative NaN is below that, and so wraps around to the top.
fn key32(f: u32, infinite: u32, nan_key: u32, flip: u32, gap: u32) -> u32 {
    let signs = u32(i32(f) >> 31u) ^ flip;
    return min(((f & ~SIGN_BIT) ^ signs) + infinite + select(0u - signs, 1u, gap == 1u), nan_key);
}

fn key64(d: vec2u, flip: u32, gap: u32) -> vec2u {
    let key = select(d + vec2u(0u, SIGN_BIT), sub64(vec2u(0u - gap), d), d.y >= SIGN_BIT);
    return select(key ^ vec2u(flip), vec2u(~0u), is_nan64(d));
}

fn keyed32(key: u32, infinite: u32) -> u32 {
    return select((infinite - key) | SIGN_BIT, key - infinite - 1u, key > infinite);
}

fn keyed64(key: vec2u) -> vec2u {
    return select(~key, key ^ vec2u(0u, SIGN_BIT), key.y >= SIGN_BIT);
}

// A 64-bit key above its tiebreak.
fn less96(a: vec4u, b: vec4u) -> bool {
    return select(less64(a.yz, b.yz, false), a.x < b.x, all(a.yz == b.yz));
}
