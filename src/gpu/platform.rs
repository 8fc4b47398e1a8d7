//! What differs between a browser and a native program.

#[cfg(target_arch = "wasm32")]
pub(crate) use browser::*;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native::*;

#[cfg(target_arch = "wasm32")]
mod browser {

    /// A browser has a task to end, and work is submitted by then.
    pub const HAS_EVENT_LOOP: bool = true;

    pub fn spawn(future: std::pin::Pin<Box<dyn Future<Output = ()>>>) {
        wasm_bindgen_futures::spawn_local(future);
    }

    pub fn log_error(error: &crate::error::Error) {
        web_sys::console::error_2(&"restride:".into(), &error.message().into());
    }

    /// Each adoption of one `GPUBuffer` is a new `wgpu::Buffer`.
    pub fn same_buffer(a: &wgpu::Buffer, b: &wgpu::Buffer) -> bool {
        a.as_webgpu() == b.as_webgpu()
    }

    pub fn same_texture(a: &wgpu::Texture, b: &wgpu::Texture) -> bool {
        a.as_webgpu() == b.as_webgpu()
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod native {

    pub const HAS_EVENT_LOOP: bool = false;

    pub fn spawn(future: std::pin::Pin<Box<dyn Future<Output = ()>>>) {
        pollster::block_on(future);
    }

    pub fn log_error(error: &crate::error::Error) {
        std::eprintln!("restride: {error}");
    }

    pub fn same_buffer(a: &wgpu::Buffer, b: &wgpu::Buffer) -> bool {
        a == b
    }

    pub fn same_texture(a: &wgpu::Texture, b: &wgpu::Texture) -> bool {
        a == b
    }
}
