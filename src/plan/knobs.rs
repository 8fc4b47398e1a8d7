use core::sync::atomic::{AtomicI32, Ordering};
static KNOBS: [AtomicI32; 64] = [const { AtomicI32::new(-1) }; 64];
pub fn knob(i: usize, default: i64) -> i64 {
    let v = KNOBS[i].load(Ordering::Relaxed);
    if v < 0 { default } else { v.into() }
}
#[cfg(all(target_arch = "wasm32", feature = "js"))]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn set_knob(i: usize, v: i32) {
    KNOBS[i].store(v, Ordering::Relaxed);
}
