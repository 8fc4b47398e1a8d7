//! A tensor far past one binding, on a device with the adapter's highest limits.

use restride::{DType, Gpu};

gpu_tests! {
    #[ignore = "needs a GPU with 6 GiB"]
    async fn two_gibibytes_transpose() {
        let gpu = Gpu::new().await.unwrap();
        let (rows, columns) = (16_384, 32_768);
        let numbered = gpu.counting(0, 1, &[rows, columns], DType::Uint32).unwrap().copy().unwrap();
        let turned = numbered.permute(&[1, 0]).unwrap().copy().unwrap();
        for first in (0..columns).step_by(4096) {
            let band = turned.slice(&[(first..first + 4096).into()]).unwrap().read::<u32>().await.unwrap();
            assert!((0..).zip(band).all(|(i, value)| i64::from(value) == i % rows * columns + first + i / rows), "from row {first}");
        }
    }
}
