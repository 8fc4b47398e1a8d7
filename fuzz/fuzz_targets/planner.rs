//! Any pair of layouts is refused or planned, in little time, within the limits, and with each byte stored once.

#![no_main]

use restride::{DType, Gpu, Result, Step, Strided, Tensor};

/// Mostly small, and sometimes near a power of two up to 2^63.
fn number(bytes: &mut impl Iterator<Item = u8>) -> i64 {
    match bytes.next().unwrap_or(1) {
        255 => (1i64 << (bytes.next().unwrap_or(0) % 64)).wrapping_add(i64::from(bytes.next().unwrap_or(0) as i8)),
        byte => i64::from(byte) - 40,
    }
}

fn plan(gpu: &Gpu, bytes: &mut impl Iterator<Item = u8>) -> Result<()> {
    let [from, to, rank] = [15, 15, 7].map(|below| usize::from(bytes.next().unwrap_or(0)) % below);
    let mut numbers = |count: usize| (0..count).map(|_| number(bytes)).collect::<Vec<_>>();
    let shape = numbers(rank);
    let mut view = |dtype: DType| {
        gpu.zeros(&[16384 / dtype.width()], dtype)?.as_strided(&shape, Strided::new(&numbers(rank), numbers(1)[0]))
    };
    let (src, dst) = (view(DType::ALL[from])?, view(DType::ALL[to])?);
    let source = src.cast(dst.dtype())?;
    if let Ok(flat) = source.reshape(&numbers(2)) {
        assert_eq!(flat.size(), source.size());
    }
    let steps = gpu.explain(&dst, &source)?;
    assert!(steps.len() as i64 <= dst.size() && steps.is_empty() == (dst.size() == 0));
    assert!(steps.iter().all(|step| step.grid.iter().all(|count| (1..=3).contains(count))));

    let mut stored: Vec<i64> = steps.iter().flat_map(Step::stored_bytes).collect();
    stored.sort_unstable();
    assert_eq!(stored, bytes_of(&dst));
    Ok(())
}

/// Sorted. Only for a view that was planned, whose elements are few and apart.
fn bytes_of(view: &Tensor) -> Vec<i64> {
    if view.size() == 0 {
        return Vec::new();
    }
    let width = view.dtype().width();
    let axes = view.shape().iter().zip(view.strides());
    let positions = axes.fold(vec![view.offset()], |positions, (&extent, &stride)| {
        positions.iter().flat_map(|position| (0..extent).map(move |index| position + index * stride)).collect()
    });
    let mut bytes: Vec<i64> = positions.iter().flat_map(|position| position * width..(position + 1) * width).collect();
    bytes.sort_unstable();
    bytes
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = restride_fuzz::GPU.with(|gpu| plan(gpu, &mut bytes.iter().copied()));
});
