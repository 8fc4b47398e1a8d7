// Lets a kernel use the device's own conversions of float16 and of 32-bit integers, if they turn out to be exact.
//
// WGSL leaves their rounding, subnormals and overflow open, so each thread tries one case of each.
// `one` is 1, which the compiler must not know: it would answer in place of the device.

fn converts_exactly(one: u32) -> bool {
    let tiny = bitcast<vec2u>(unpack2x16float(0x83ff0001u * one));
    let huge = bitcast<vec2u>(unpack2x16float(0x7e00fc00u * one));
    let ties = pack2x16float(bitcast<vec2f>(vec2u(0x3f801000u, 0xbf803000u) * one));
    let ends = pack2x16float(bitcast<vec2f>(vec2u(0xb3c00000u, 0x477ff000u) * one));
    let others = pack2x16float(bitcast<vec2f>(vec2u(0xff000000u, NAN_F32) * one));
    let is_exact = all(vec4u(tiny, huge.x, ties) == vec4u(0x33800000u, 0xb87fc000u, 0xff800000u, 0xbc023c00u));
    let whole = bitcast<vec2u>(vec2f(vec2i(0x1000001, -0x1000003) * i32(one)));
    let rounds_integers = all(vec3u(whole, bitcast<u32>(f32(0xffffff81u * one))) == vec3u(0x4b800000u, 0xcb800002u, 0x4f800000u));
    return is_exact && rounds_integers && ends == 0x7c008002u && (others & 0x7e00ffffu) == 0x7e00fc00u && is_nan32(huge.y);
}

fn start_thread(first: u32, second: u32, one: u32) {
    if (converts_exactly(one)) {
        conversions_are_exact = true;
        half_mask = 0xffffu * one;
        run_thread(first, second);
    } else {
        run_thread(first, second);
    }
}
