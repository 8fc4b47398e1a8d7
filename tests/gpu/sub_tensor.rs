//! MIOpen's `CopyTensor`.

use crate::harness::*;
use fastrand::Rng;
use restride::reference::{Side, copy_tensor};
use restride::{DType, Limits, Strided};

const SOURCE_STRIDES: [i64; 5] = [16 * 32 * 16 * 16, 32 * 16 * 16, 16 * 16, 16, 1];
const DESTINATION_STRIDES: [i64; 5] = [32 * 16 * 16 * 16, 16 * 16 * 16, 16 * 16, 16, 1];
const PARENT_ELEMENTS: usize = 32 * 16 * 32 * 16 * 16;
const LENGTHS: [&[usize]; 10] = [
    &[32, 8, 10],
    &[16, 4, 8, 1, 4],
    &[2, 4, 8, 8, 4],
    &[16, 4, 8, 4],
    &[13, 8, 4, 8],
    &[3, 8, 7],
    &[16, 4, 10],
    &[3, 8],
    &[16, 4],
    &[4],
];

async fn check(limits: Limits, dtype: DType) {
    let (gpu, rng) = (gpu_with(limits).await, &mut Rng::with_seed(1));
    let (src, src_bytes) = random_tensor(&gpu, rng, dtype, PARENT_ELEMENTS);
    let (dst, before) = random_tensor(&gpu, rng, dtype, PARENT_ELEMENTS);
    for lengths in LENGTHS {
        for (from, to) in [(7, 11), (0, 0), (0, 2), (4, 0), (5, 7)] {
            let (src_strides, dst_strides) =
                (&SOURCE_STRIDES[5 - lengths.len()..], &DESTINATION_STRIDES[5 - lengths.len()..]);
            let (fresh, mut expected) = (dst.copy().unwrap(), before.clone());
            let view = src.as_strided(&signed(lengths), Strided::new(src_strides, from)).unwrap();
            fresh.as_strided(&signed(lengths), Strided::new(dst_strides, to)).unwrap().set(&view).unwrap();
            copy_tensor(
                &mut expected,
                Side { strides: dst_strides, offset: to },
                &src_bytes,
                Side { strides: src_strides, offset: from },
                lengths,
                width(dtype),
            )
            .unwrap();
            assert_same(
                &fresh.read_bytes().await.unwrap(),
                &expected,
                &format!("{dtype} {lengths:?} from {from} to {to}"),
            );
        }
    }
}

gpu_tests! {
    async fn int8() {
        check(Limits::DEFAULT, DType::Int8).await;
        check(TUNED, DType::Int8).await;
    }

    async fn float16() {
        check(Limits::DEFAULT, DType::Float16).await;
    }

    async fn float32() {
        check(Limits::DEFAULT, DType::Float32).await;
    }
}
