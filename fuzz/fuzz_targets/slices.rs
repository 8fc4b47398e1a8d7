//! Any text is refused, or gives a view inside its tensor.

#![no_main]

use restride::{DType, Slice, Strided};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(slices) = text.split(',').map(str::parse).collect::<Result<Vec<Slice>, _>>() else { return };
    let tensor = restride_fuzz::GPU.with(|gpu| gpu.zeros(&[5, 1, 7], DType::Uint8).unwrap());
    if let Ok(view) = tensor.slice(&slices) {
        assert!(view.size() <= 35);
        tensor.as_strided(view.shape(), Strided::new(view.strides(), view.offset())).unwrap();
    }
});
