//! The kernels that pass through workgroup memory, on tensors of several workgroups along each side.

use crate::harness::*;
use crate::random::Mirrored;
use fastrand::Rng;
use restride::reference::Array;
use restride::{DType, Gpu, Strided};

/// Stores a source with the given strides from each offset, and compares the whole buffer.
async fn check(gpu: &Gpu, source: &Mirrored<u128, restride::Stored>, strides: &[i64], kernels: &[&str]) {
    let (shape, dtype, rng) = (&source.array.shape, source.source.dtype(), &mut Rng::with_seed(1));
    let places =
        Array::from_fn(shape, |index| index.iter().zip(strides).map(|(&i, &by)| i * by as usize).sum::<usize>());
    for offset in [1, 14, 31] {
        let (whole, bytes) = random_tensor(gpu, rng, dtype, places.items[places.items.len() - 1] + 64);
        let dst = whole.as_strided(&signed(shape), Strided::new(strides, offset as i64)).unwrap();
        let what = format!("{:?} into {strides:?} from {offset}", source.source);
        let steps = gpu.explain(&dst, &source.source).unwrap();
        assert_eq!(steps.iter().map(|step| step.kernel).collect::<Vec<_>>(), kernels, "{what}");
        dst.set(&source.source).unwrap();
        let mut expected = elements(&bytes, dtype);
        places.items.iter().zip(&source.array.items).for_each(|(&place, &value)| expected[offset + place] = value);
        assert_reads(&whole, &line(expected), &what).await;
    }
}

fn permuted(gpu: &Gpu, dtype: DType, shape: &[usize], axes: &[usize]) -> Mirrored<u128, restride::Stored> {
    let array = random_array(&mut Rng::with_seed(2), shape, dtype);
    Mirrored { source: upload(gpu, &array, dtype), array }.permute(axes)
}

gpu_tests! {
    async fn tiles_own_whole_sectors_of_rows_that_start_anywhere() {
        let gpu = gpu_with(TUNED).await;
        for dtype in ONE_OF_EACH_WIDTH {
            let plain = permuted(&gpu, dtype, &[901, 131], &[1, 0]);
            check(&gpu, &plain, &[901, 1], &["tiles"]).await;
            check(&gpu, &plain.slice(0, None, None, -1), &[907, 1], &["tiles"]).await;
            // Both sides are several short axes.
            check(&gpu, &permuted(&gpu, dtype, &[17, 59, 3, 37], &[3, 2, 1, 0]), &[3009, 1003, 17, 1], &["tiles"]).await;
        }
    }

    async fn tiles_take_a_very_long_row_along_the_source_first() {
        let gpu = gpu_with(TUNED).await;
        check(&gpu, &permuted(&gpu, DType::Int64, &[12_101, 37], &[1, 0]), &[12_101, 1], &["tiles"]).await;
    }

    async fn boxes_overlap_at_the_end_of_each_axis() {
        let gpu = gpu_with(TUNED).await;
        for &dtype in &ONE_OF_EACH_WIDTH[..4] {
            check(&gpu, &permuted(&gpu, dtype, &[13, 3001], &[1, 0]), &[13, 1], &["boxes"]).await;
            // An image of three channels, turned.
            check(&gpu, &permuted(&gpu, dtype, &[211, 101, 3], &[1, 0, 2]), &[633, 3, 1], &["boxes"]).await;
        }
    }

    async fn boxes_keep_the_bytes_in_their_gaps() {
        let gpu = gpu_with(TUNED).await;
        for &dtype in &ONE_OF_EACH_WIDTH[..3] {
            check(&gpu, &permuted(&gpu, dtype, &[13, 3001], &[1, 0]), &[15, 1], &["boxes"]).await;
            check(&gpu, &permuted(&gpu, dtype, &[37, 41, 7, 7], &[1, 0, 2, 3]), &[3885, 105, 15, 2], &["boxes"]).await;
        }
    }

    async fn a_transpose_that_is_broadcast_is_turned_once() {
        let gpu = gpu_with(TUNED).await;
        let once = permuted(&gpu, DType::Int8, &[421, 61], &[1, 0]);
        let source = Mirrored {
            source: once.source.broadcast_to(&[5, 61, 421]).unwrap(),
            array: once.array.broadcast_to(&[5, 61, 421]),
        };
        check(&gpu, &source, &[61 * 421, 421, 1], &["tiles", "gather-runs"]).await;
    }
}
