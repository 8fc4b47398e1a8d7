//! Casts, against Rust's `as` and the `half` crate.

use crate::harness::*;
use fastrand::Rng;
use restride::{Code, DType, Kernels, reference};

/// Every narrow value. For wider types: each exponent or magnitude, with the mantissas that are
/// ties, next to ties or range ends at every place where a cast might round; and random bits.
fn inputs(dtype: DType) -> Vec<u128> {
    let (total, rng) = (8 * width(dtype) as u32, &mut Rng::with_seed(4));
    if total <= 16 {
        return (0..1 << total).collect();
    }
    let around_ties = |bits: u32| {
        (0..bits)
            .flat_map(move |place| [1u128 << place, 3 << place, !0 << place])
            .flat_map(|tie| [tie - 1, tie, tie.wrapping_add(1)])
            .map(move |mantissa| mantissa & ((1 << bits) - 1))
    };
    let mut values = random_array(rng, &[20_000], dtype).items;
    let (mantissa, exponents): (u32, Vec<u128>) = match dtype {
        DType::Float32 => (23, (0..256).collect()),
        DType::Float64 => (52, [0..2, 870..900, 995..1090, 1148..1153, 2046..2048].into_iter().flatten().collect()),
        _ => (0, Vec::new()),
    };
    for exponent in exponents {
        values.extend(
            around_ties(mantissa).flat_map(|low| [0, 1].map(|sign| sign << (total - 1) | exponent << mantissa | low)),
        );
    }
    for top in (0..total).filter(|_| mantissa == 0) {
        values.extend(
            around_ties(top)
                .chain([0])
                .flat_map(|low| [1 << top | low, (1u128 << top | low).wrapping_neg() & ((1 << total) - 1)]),
        );
    }
    values.push(0);
    values
}

async fn check_casts(kernels: Kernels, sources: &[DType], targets: &[DType]) {
    let gpu = gpu_running(kernels, TUNED).await;
    for &from in sources {
        let values = line(inputs(from));
        let tensor = upload(&gpu, &values, from);
        for &to in targets {
            assert_computes(
                &tensor.cast(to).unwrap(),
                &values.map(|bits| reference::cast(bits, from, to)),
                &format!("{from} to {to}"),
            )
            .await;
        }
    }
}

gpu_tests! {
    async fn from_every_narrow_value() {
        check_casts(Kernels::General, &REAL[..7], &REAL).await;
    }

    async fn from_the_hard_wide_values() {
        check_casts(Kernels::General, &REAL[7..], &REAL).await;
    }

    async fn to_and_from_the_narrow_floats_on_tuned_kernels() {
        let [float16, bfloat16, float32] = FLOATS;
        check_casts(Kernels::Tuned, &[float16, bfloat16], &[float16, bfloat16, float32, DType::Uint8, DType::Int32]).await;
        check_casts(Kernels::Tuned, &[float32, DType::Uint8, DType::Int16], &[float16, bfloat16]).await;
    }

    async fn between_the_complex_dtypes() {
        let gpu = gpu().await;
        for (part, whole, other_part, other) in [(DType::Float32, DType::Complex64, DType::Float64, DType::Complex128), (DType::Float64, DType::Complex128, DType::Float32, DType::Complex64)] {
            let parts = line(inputs(part)[..100_000].to_vec());
            let cast = upload(&gpu, &parts, part).view(whole).unwrap().cast(other).unwrap().copy().unwrap();
            assert_computes(&cast.view(other_part).unwrap(), &parts.map(|bits| reference::cast(bits, part, other_part)), &format!("{whole}")).await;
            assert_refused(cast.cast(part), Code::Unsupported, "complex");
        }
    }

    async fn a_float64_rounds_to_float16_once() {
        let value = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
        let cast = gpu().await.from_slice(&[value], &[]).unwrap().cast(DType::Float16).unwrap();
        assert_eq!(cast.read::<restride::half::f16>().await.unwrap()[0].to_bits(), 0x3c01);
        assert_eq!(reference::cast(value.to_bits().into(), DType::Float64, DType::Float16), 0x3c01);
    }

    async fn a_transposed_cast_keeps_its_tuned_kernel() {
        let gpu = gpu().await;
        for (shape, from, to, family) in [([512, 512], DType::Uint8, DType::Float32, "blocks"), ([511, 513], DType::Float32, DType::Float16, "tiles"), ([511, 513], DType::Float16, DType::Float32, "tiles")] {
            let source = gpu.zeros(&shape, from).unwrap().permute(&[]).unwrap().cast(to).unwrap();
            assert_eq!(gpu.explain(&source.copy().unwrap(), &source).unwrap()[0].kernel, family);
        }
    }
}
