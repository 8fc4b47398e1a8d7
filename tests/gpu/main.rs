//! The Rust API against the CPU reference, on a real WebGPU device: natively and in browsers.

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

/// Declares async tests for whichever runner the target has.
macro_rules! gpu_tests {
    ($($test:item)*) => {
        $(#[cfg_attr(target_arch = "wasm32", wasm_bindgen_test::wasm_bindgen_test)]
        #[cfg_attr(not(target_arch = "wasm32"), pollster::test)]
        $test)*
    };
}

mod allowed;
mod cases;
mod draw;
mod harness;
mod ragged;
mod random;
mod trees;

mod arguments;
mod arithmetic;
mod assembly;
mod batched;
mod casts;
mod chains;
mod elementwise;
mod everyday;
mod extrema;
mod histograms;
mod in_place;
mod indexing;
mod iterators;
mod kernels;
mod large;
mod maths;
mod nchw;
mod programs;
mod properties;
mod reductions;
mod regions;
mod resampling;
mod selection;
mod sequences;
mod sub_tensor;
mod textures;
#[cfg(not(target_arch = "wasm32"))]
mod threads;
mod tiers;
mod unaligned;
