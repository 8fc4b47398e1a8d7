// Elements of texture iterators, and the pixels of a canvas.

// A texture iterator has 16 bytes a texel, in rows of a power of two.
fn texel_at(texels: texture_2d<u32>, byte: u32) -> vec4u {
    let size = textureDimensions(texels);
    let row = min((byte / 16u) >> firstTrailingBit(size.x), size.y - 1u);
    return textureLoad(texels, vec2u((byte / 16u) & (size.x - 1u), row), 0);
}

fn texel_half_at(texels: texture_2d<u32>, byte: u32) -> vec2u {
    let texel = texel_at(texels, byte);
    return select(texel.xy, texel.zw, byte % 16u != 0u);
}

fn texel_part_at(texels: texture_2d<u32>, byte: u32, bits: u32) -> u32 {
    return extractBits(texel_at(texels, byte)[byte / 4u % 4u], byte % 4u * 8u, bits);
}

fn premultiplied(red: u32, green: u32, blue: u32, alpha: u32) -> u32 {
    return dot((vec4u(red, green, blue, 255u) * alpha + 127u) / 255u, vec4u(1u, 256u, 65536u, 16777216u));
}
