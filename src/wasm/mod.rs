//! The wasm-bindgen surface under the TypeScript layer: one export a call, and conversion only.

#[cfg(feature = "js")]
mod consumers;
#[cfg(feature = "js")]
mod context;
#[cfg(feature = "js")]
mod convert;
#[cfg(feature = "js")]
mod host;
#[cfg(feature = "js")]
mod images;
#[cfg(feature = "js")]
mod kernel;
#[cfg(feature = "js")]
mod operations;
#[cfg(feature = "js")]
mod packing;
#[cfg(feature = "js-reference")]
mod reference;
#[cfg(feature = "js")]
mod sources;

use crate::error::Error;
use wasm_bindgen::prelude::*;

/// Every call allocates a little, and this does so faster than std's allocator.
#[cfg(feature = "js")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[wasm_bindgen(raw_module = "../error.js")]
extern "C" {
    type RestrideError;
    #[wasm_bindgen(constructor)]
    fn new(code: &str, message: &str) -> RestrideError;
}

impl From<Error> for JsValue {
    fn from(error: Error) -> JsValue {
        RestrideError::new(error.code().name(), error.message()).into()
    }
}

/// `on_panic` is given the message, and throws. Nothing in the module can be trusted after that.
#[wasm_bindgen(js_name = reportPanics)]
pub fn report_panics(on_panic: js_sys::Function) {
    thread_local!(static ON_PANIC: std::cell::OnceCell<js_sys::Function> = const { std::cell::OnceCell::new() });
    ON_PANIC.with(|known| _ = known.set(on_panic));
    std::panic::set_hook(Box::new(|panic| {
        let report = |on_panic: &js_sys::Function| on_panic.call1(&JsValue::NULL, &panic.to_string().into());
        if let Some(Err(error)) = ON_PANIC.with(|known| known.get().map(report)) {
            wasm_bindgen::throw_val(error);
        }
    }));
}
