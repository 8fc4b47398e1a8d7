//! Chains whose inputs differ in their order and width, and chains of 16-bit floats.

use crate::cases::cases_on_each_family;
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, before_permuting, check_batches, lesser_shape, permutation};
use restride::BinaryOp::{Add, Maximum, Minimum, Mul, Sub};
use restride::reference;
use restride::{DType, Kernels};

/// Every value of a 16-bit float as a square. A GPU may flush what comes near float32's subnormals, so that is 0.
fn every_value(dtype: DType) -> reference::Array<u128> {
    let is_at_risk = |bits| (1e-300..1e-30).contains(&reference::to_f64(bits, dtype).abs());
    line((0..1 << 16).map(|bits| if is_at_risk(bits) { 0 } else { bits }).collect()).reshape(&[256, 256])
}

gpu_tests! {
    async fn inputs_of_different_orders_and_widths() {
        let dtypes =
            [DType::Uint8, DType::Int8, DType::Int16, DType::Float16, DType::Bfloat16, DType::Float32, DType::Int64];
        for mut case in cases_on_each_family(13).await {
            let (shape, axes) = case.turned_shape();
            let (computed, stored) = (case.one_of(&dtypes), case.one_of(&dtypes));
            let dtype = case.one_of(&dtypes);
            let mut chain = case.view(&shape, dtype, Draw::Ties).mirrored().permute(&axes).cast(computed);
            for _ in 0..case.rng.usize(1..3) {
                let whole = chain.array.shape.clone();
                let shape = if case.rng.u32(..4) == 0 { lesser_shape(&mut case.rng, &whole) } else { whole };
                let (axes, dtype) = (permutation(&mut case.rng, shape.len()), case.one_of(&dtypes));
                let input = case.view(&before_permuting(&shape, &axes), dtype, Draw::Ties).mirrored().permute(&axes);
                chain = chain.binary(case.one_of(&[Add, Sub]), &input.cast(computed));
            }
            // A long chain of float16 gets smaller blocks.
            let chain = (0..case.one_of(&[0, 0, 5])).fold(chain, |chain, _| chain.with_scalar(Add, 1.0));
            let what = case.to_string();
            check_batches(&case.gpu, &mut case.rng, &chain.cast(stored), &[1], &what).await;
        }
    }

    async fn a_longer_chain_gets_a_smaller_block_and_at_last_the_general_kernel() {
        let (gpu, rng) = (gpu_with(TUNED).await, &mut fastrand::Rng::with_seed(1));
        let array = Draw::Ties.array(rng, &[64, 64], DType::Float16);
        let x = Mirrored { source: upload(&gpu, &array, DType::Float16), array };
        let dst = gpu.zeros(&[64, 64], DType::Int8).unwrap();
        for (steps, kernel, values) in [(0, "blocks", 128), (2, "blocks", 64), (6, "blocks", 32), (20, "general", 0)] {
            let sum = x.binary(Add, &x.permute(&[1, 0]));
            let chain = (0..steps).fold(sum, |chain, _| chain.with_scalar(Add, 1.0)).cast(DType::Int8);
            let step = gpu.explain(&dst, &chain.source).unwrap().remove(0);
            assert_eq!((step.kernel, step.wgsl.matches("= value(").count()), (kernel, values), "{steps} steps");
            assert_computes(&chain.source, &chain.array, &format!("{steps} steps")).await;
        }
    }

    async fn every_16_bit_float_is_rounded_after_each_step() {
        for kernels in [Kernels::General, Kernels::Tuned] {
            let gpu = gpu_running(kernels, TUNED).await;
            for dtype in [DType::Float16, DType::Bfloat16] {
                let array = every_value(dtype);
                let x = Mirrored { source: upload(&gpu, &array, dtype), array };
                let turned = x.permute(&[1, 0]);
                let chains = [
                    x.with_scalar(Mul, 0.3337).with_scalar(Add, 0.001).with_scalar(Mul, 700.0),
                    x.binary(Mul, &x.slice(0, Some(58), Some(59), 1)).binary(Sub, &turned).cast(DType::Float32),
                    turned
                        .with_scalar(Mul, 127.5)
                        .with_scalar(Add, 127.5)
                        .with_scalar(Maximum, 0.0)
                        .with_scalar(Minimum, 255.0)
                        .cast(DType::Uint8),
                    x.cast(DType::Float32).with_scalar(Mul, 1.0009).cast(dtype),
                ];
                for (number, chain) in chains.iter().enumerate() {
                    assert_computes(&chain.source, &chain.array, &format!("chain {number} of {dtype} on {kernels:?}"))
                        .await;
                }
            }
        }
    }
}
