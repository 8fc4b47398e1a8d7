//! Textures and the app's own wgpu buffers.

use crate::harness::*;
use fastrand::Rng;
use restride::wgpu::{BufferDescriptor, BufferUsages, TextureUsages};
use restride::{Code, DType, Declaration, Grid, KernelSpec, Strided, TextureOptions};

gpu_tests! {
    async fn textures_round_trip_with_no_row_padding() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(12));
        for (dtype, shape) in [(DType::Uint8, vec![100, 100, 4]), (DType::Uint16, vec![3, 5, 7, 1]), (DType::Int8, vec![9, 3, 2]), (DType::Uint32, vec![1, 1, 1])] {
            let values = random_array(rng, &shape, dtype);
            let tensor = upload(&gpu, &values, dtype);
            let texture = tensor.to_texture(TextureOptions::default()).unwrap();
            assert_reads(&gpu.from_texture(&texture, None).unwrap(), &values, "new").await;
            tensor.flip(0).unwrap().write_texture(&texture).unwrap();
            assert_reads(&gpu.from_texture(&texture, None).unwrap().flip(0).unwrap(), &values, "written").await;
        }
        let rgb = gpu.from_slice(&[1u8, 2, 3], &[1, 1, 3]).unwrap().to_texture(TextureOptions::default()).unwrap();
        assert_eq!(gpu.from_texture(&rgb, None).unwrap().read::<u8>().await.unwrap(), [1, 2, 3, 255]);
        assert_eq!(gpu.memory().live_bytes, 0);
    }

    async fn a_kernel_reads_one_texture_and_writes_another() {
        let gpu = gpu().await;
        let source = gpu.counting(0, 1, &[3, 5], DType::Uint32).unwrap();
        let src = source.to_texture(TextureOptions::default()).unwrap();
        let dst = source.to_texture(TextureOptions { usage: TextureUsages::STORAGE_BINDING, ..Default::default() }).unwrap();
        let tensors = vec![Declaration::input("src", DType::Uint32), Declaration::output("dst", DType::Uint32).texture("r32uint")];
        let body = "textureStore(dst_img2d, global_id.xy, textureLoad(src_img2d, global_id.xy, 0) * u32(dst_dim1));".into();
        let kernel = gpu.kernel(KernelSpec { tensors, body, workgroup_size: Some([1; 3]), ..Default::default() }).unwrap();
        let grid = Some(Grid::Threads([5, 3, 1]));
        kernel.run(&[("src", (&src).into()), ("dst", (&dst).into())], grid).unwrap();
        assert_eq!(gpu.from_texture(&dst, None).unwrap().read::<u32>().await.unwrap(), (0..15).map(|i| 5 * i).collect::<Vec<_>>());
        assert_refused(kernel.run(&[("src", (&dst).into()), ("dst", (&src).into())], grid), Code::InvalidArgument, "STORAGE_BINDING");
    }

    async fn two_wraps_of_a_buffer_that_ends_inside_a_vector_alias() {
        let gpu = gpu_with(TUNED).await;
        let create = |usage| gpu.device().create_buffer(&BufferDescriptor { label: None, size: 1028, usage, mapped_at_creation: false });
        let buffer = create(BufferUsages::STORAGE);
        for dtype in [DType::Uint8, DType::Uint32] {
            let length = 1028 / dtype.width();
            let [a, b] = [(); 2].map(|()| gpu.wrap(&buffer, dtype, &[length], Strided::default()).unwrap());
            let values = random_array(&mut Rng::with_seed(13), &[length as usize], dtype);
            a.write_bytes(&upload(&gpu, &values, dtype).read_bytes().await.unwrap(), Strided::default()).unwrap();
            a.set(&b.flip(0).unwrap()).unwrap();
            assert_reads(&b.flip(0).unwrap(), &values, dtype.name()).await;
            assert_refused(gpu.wrap(&buffer, dtype, &[length + 1], Strided::default()), Code::OutOfBounds, &length.to_string());
        }
        assert_refused(gpu.wrap(&create(BufferUsages::VERTEX), DType::Uint8, &[4], Strided::default()), Code::InvalidArgument, "STORAGE");
    }
}
