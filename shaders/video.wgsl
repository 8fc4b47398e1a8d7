// Copies a video frame into a texture. The browser turns its planes into RGB as they are read.

@group(0) @binding(0) var frame: texture_external;
@group(0) @binding(1) var pixels: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if (all(id.xy < textureDimensions(pixels))) {
        textureStore(pixels, id.xy, textureLoad(frame, id.xy));
    }
}
