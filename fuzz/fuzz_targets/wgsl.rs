//! The scan of a user's names and WGSL never panics, and records only pieces that the text holds.

#![no_main]

use restride::{DType, Declaration, KernelSpec};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.splitn(3, '`');
    let [body, header, name] = ["", "", "o"].map(|otherwise| parts.next().unwrap_or(otherwise));
    let spec = KernelSpec {
        tensors: vec![Declaration::input("a", DType::Int8).shape(&[-1, 3]), Declaration::output(name, DType::Float16)],
        params: vec![("k".into(), DType::Int32)],
        header: header.into(),
        body: body.into(),
        workgroup_size: text.len().is_multiple_of(2).then_some([1; 3]),
        dimensions_by_value: text.len().is_multiple_of(3),
    };
    let Ok(kernel) = restride_fuzz::GPU.with(|gpu| gpu.kernel(spec)) else { return };
    for component in kernel.arguments()[0].components() {
        assert!(kernel.wgsl().contains(&format!("uniforms.tensor0_a_{component}")));
    }
    // Compiling is slow, and only the place of a mistake is ours.
    if text.len() % 16 == 1 {
        let _ = pollster::block_on(kernel.compile());
    }
});
