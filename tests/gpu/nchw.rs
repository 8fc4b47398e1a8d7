//! MIOpen's NCHW ↔ CNHW with a spatial stride.

use crate::harness::*;
use fastrand::Rng;
use restride::{Code, DType, Gpu, Strided, reference};

const DTYPES: [DType; 3] = [DType::Int8, DType::Float16, DType::Float32];

/// Both directions into random bits, with both sides starting at an offset.
async fn check(gpu: &Gpu, shape: [i64; 4], stride: [i64; 2], dtype: DType, offset: usize) {
    let (rng, what) = (&mut Rng::with_seed(2), format!("{shape:?} {dtype} by {stride:?}"));
    let small_shape = [shape[1], shape[0], shape[2] / stride[0], shape[3] / stride[1]];
    let mut side = |shape: [i64; 4]| {
        let (whole, bytes) = random_tensor(gpu, rng, dtype, offset + shape.iter().product::<i64>() as usize);
        (whole.as_strided(&shape, Strided { strides: None, offset: Some(offset as i64) }).unwrap(), whole, bytes)
    };
    let start = offset * width(dtype);

    let (large, large_whole, mut large_bytes) = side(shape);
    let (small, small_whole, mut small_bytes) = side(small_shape);
    gpu.nchw_to_cnhw(&large, stride, Some(&small)).unwrap();
    reference::nchw_to_cnhw(&mut small_bytes[start..], &large_bytes[start..], shape, stride, width(dtype)).unwrap();
    assert_same(&small_whole.read_bytes().await.unwrap(), &small_bytes, &format!("forward {what}"));
    drop((small, small_whole, small_bytes));

    let (small, _, small_bytes) = side(small_shape);
    gpu.cnhw_to_nchw(&small, stride, Some(&large)).unwrap();
    reference::cnhw_to_nchw(&mut large_bytes[start..], &small_bytes[start..], shape, stride, width(dtype)).unwrap();
    assert_same(&large_whole.read_bytes().await.unwrap(), &large_bytes, &format!("backward {what}"));
}

async fn check_tier(shapes: &[[i64; 4]]) {
    let gpu = gpu().await;
    for &shape in shapes {
        for dtype in DTYPES {
            check(&gpu, shape, [1, 1], dtype, 0).await;
            check(&gpu, shape, [2, 2], dtype, 0).await;
        }
    }
    gpu.dispose();
}

gpu_tests! {
    async fn tier_smoke() {
        check_tier(&[[64, 64, 56, 56], [64, 2048, 7, 7]]).await;
    }

    #[ignore = "the standard tier"]
    async fn tier_standard() {
        check_tier(&[[64, 256, 28, 28], [64, 1024, 14, 14], [128, 127, 28, 28], [256, 255, 14, 14], [511, 511, 7, 7], [64, 63, 56, 28]]).await;
    }

    #[ignore = "the full tier"]
    async fn tier_full_large_planes() {
        check_tier(&[[64, 256, 56, 56], [64, 64, 55, 55], [64, 256, 55, 55], [63, 63, 56, 56]]).await;
    }

    #[ignore = "the full tier"]
    async fn tier_full_planes_of_28() {
        check_tier(&[[64, 128, 28, 28], [64, 512, 28, 28], [64, 640, 28, 28], [127, 127, 28, 28], [128, 127, 28, 14]]).await;
    }

    #[ignore = "the full tier"]
    async fn tier_full_planes_of_14() {
        check_tier(&[[64, 256, 14, 14], [64, 512, 14, 14], [64, 1280, 14, 14], [255, 255, 14, 14], [256, 255, 14, 7]]).await;
    }

    #[ignore = "the full tier"]
    async fn tier_full_planes_of_7() {
        check_tier(&[[64, 512, 7, 7], [64, 1024, 7, 7], [64, 2560, 7, 7], [512, 511, 7, 7]]).await;
    }

    async fn offsets_and_unequal_strides() {
        let gpu = gpu_with(TUNED).await;
        for dtype in DTYPES {
            for (stride, offset) in [([1, 1], 3), ([2, 2], 1), ([3, 2], 5), ([1, 9], 0)] {
                check(&gpu, [5, 6, 11, 7], stride, dtype, offset).await;
            }
        }
    }

    async fn backward_without_out_leaves_zeros_in_the_gaps() {
        let gpu = gpu().await;
        drop(gpu.from_slice(&[9u8; 8], &[8]));
        let large = gpu.cnhw_to_nchw(&gpu.from_slice(&[1u8, 2], &[2, 1, 1, 1]).unwrap(), [2, 2], None).unwrap();
        assert_eq!((large.shape(), large.read::<u8>().await.unwrap()), (&[1, 2, 2, 2][..], vec![1, 0, 0, 0, 2, 0, 0, 0]));
        assert_refused(gpu.nchw_to_cnhw(&large, [1, 1], Some(&large)), Code::InvalidDimensions, "[2, 1, 2, 2]");
        assert_refused(gpu.nchw_to_cnhw(&large, [0, 1], None), Code::InvalidArgument, "[0, 1]");
    }
}
