// Resamples one channel of an image, as a float32 from 0 to 255.
//
// `sizes` holds the image's width and height, and then the resized ones. Pixel centres map to each
// other, and the coordinates are integers, so that every GPU picks the same pixels.

fn channel_at(image: texture_2d<f32>, pixel: vec2u, channel: u32) -> f32 {
    return round(textureLoad(image, pixel, 0)[channel & 3u] * 255.0);
}

fn sample_nearest(image: texture_2d<f32>, x: u32, y: u32, channel: u32, sizes: vec4u) -> u32 {
    let pixel = (2u * vec2u(x, y) + 1u) * sizes.xy / (2u * sizes.zw);
    return bitcast<u32>(channel_at(image, min(pixel, sizes.xy - 1u), channel));
}

fn sample_bilinear(image: texture_2d<f32>, x: u32, y: u32, channel: u32, sizes: vec4u) -> u32 {
    let scaled = max((2u * vec2u(x, y) + 1u) * sizes.xy, sizes.zw) - sizes.zw;
    let low = min(scaled / (2u * sizes.zw), sizes.xy - 1u);
    let high = min(low + 1u, sizes.xy - 1u);
    let weight = vec2f(scaled - low * 2u * sizes.zw) / vec2f(2u * sizes.zw);
    let top = mix(channel_at(image, low, channel), channel_at(image, vec2u(high.x, low.y), channel), weight.x);
    let bottom = mix(channel_at(image, vec2u(low.x, high.y), channel), channel_at(image, high, channel), weight.x);
    return bitcast<u32>(mix(top, bottom, weight.y));
}
