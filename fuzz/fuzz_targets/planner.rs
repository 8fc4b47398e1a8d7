//! Any pair of layouts is refused or planned, in little time and within the limits.

#![no_main]

use restride::{DType, Gpu, Result, Strided};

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
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = restride_fuzz::GPU.with(|gpu| plan(gpu, &mut bytes.iter().copied()));
});
