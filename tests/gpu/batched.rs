//! rocFFT's batched transpose with leading dimensions.

use crate::harness::*;
use fastrand::Rng;
use restride::{Code, DType, Gpu, Matrices, reference};

/// The tensors hold the last addressed element and no more.
async fn check(gpu: &Gpu, dtype: DType, [m, n, lda, ldb, batch]: [i64; 5]) {
    let rng = &mut Rng::with_seed(3);
    let (a, a_bytes) = random_tensor(gpu, rng, dtype, ((batch * n - 1) * lda + m) as usize);
    let (b, mut b_bytes) = random_tensor(gpu, rng, dtype, ((batch * m - 1) * ldb + n) as usize);
    gpu.transpose_batched(&a, &b, Matrices { m, n, lda, ldb, batch }).unwrap();
    reference::transpose_batched(&a_bytes, &mut b_bytes, [m, n, lda, ldb, batch], width(dtype)).unwrap();
    assert_same(&b.read_bytes().await.unwrap(), &b_bytes, &format!("{dtype} {batch} of {m} by {n} in {lda} and {ldb}"));
}

gpu_tests! {
    async fn every_dtype_tight_and_padded() {
        let gpu = gpu_with(TUNED).await;
        for dtype in DType::ALL {
            for (m, n) in [(1, 1), (1, 37), (37, 1), (31, 33), (32, 32), (63, 65), (64, 64), (65, 63), (123, 125), (127, 129), (13, 101)] {
                check(&gpu, dtype, [m, n, m, n, 2]).await;
                check(&gpu, dtype, [m, n, m + 3, n + 1, 3]).await;
            }
        }
    }

    async fn a_batch_past_65535() {
        let gpu = gpu().await;
        for dtype in [DType::Complex64, DType::Complex128, DType::Uint8] {
            check(&gpu, dtype, [3, 2, 4, 3, 70_001]).await;
        }
    }

    async fn bad_dimensions_change_nothing() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(3));
        let (a, _) = random_tensor(&gpu, rng, DType::Complex64, 24);
        let (b, before) = random_tensor(&gpu, rng, DType::Complex64, 24);
        for ([lda, ldb, batch], naming) in [([2, 4, 1], "lda = 2"), ([3, 3, 1], "ldb = 3"), ([4, 4, 2], "a has 24"), ([3, 5, 2], "b has 24"), ([i64::MAX, 4, 2], "a has 24")] {
            assert_refused(gpu.transpose_batched(&a, &b, Matrices { m: 3, n: 4, lda, ldb, batch }), Code::InvalidDimensions, naming);
        }
        assert_eq!(b.read_bytes().await.unwrap(), before);
    }
}
