//! The pieces of a tensor argument, as Arm's Compute Kernel Writer records them.

use crate::harness::*;
use restride::Component::{self, *};
use restride::{DType, Declaration, Grid, KernelSpec, Storage, Strided, TensorArgument};

const SHAPE: [i64; 5] = [2, 1, 3, 14, 12];
const DYNAMIC: [i64; 5] = [2, 1, 3, -1, -1];

struct Mode {
    shape: [i64; 5],
    by_value: bool,
    asked: &'static [Component],
    recorded: &'static [Component],
}

const BY_VARIABLE: [Component; 11] =
    [Dim(0), Dim(2), Dim(3), Fold(1), Offset, Stride(1), Stride(2), Stride(3), Dim(0), Dim(2), Dim(3)];
const BY_VALUE: [Component; 10] =
    [Dim(0), Dim(2), Dim(3), Fold(1), Offset, Stride(1), Stride(2), Stride(3), Offset, Stride(1)];
const MODES: [Mode; 3] = [
    Mode { shape: SHAPE, by_value: false, asked: &BY_VARIABLE, recorded: BY_VARIABLE.split_at(8).0 },
    Mode { shape: SHAPE, by_value: true, asked: &BY_VALUE, recorded: &[Offset, Stride(1), Stride(2), Stride(3)] },
    Mode {
        shape: DYNAMIC,
        by_value: true,
        asked: &BY_VALUE,
        recorded: &[Dim(0), Fold(1), Offset, Stride(1), Stride(2), Stride(3)],
    },
];

fn spec(src: Declaration, body: String, dimensions_by_value: bool) -> KernelSpec {
    let tensors = vec![src, Declaration::output("dst", DType::Int32)];
    KernelSpec { tensors, body, dimensions_by_value, workgroup_size: Some([1; 3]), ..Default::default() }
}

gpu_tests! {
    async fn pieces_have_their_names_and_values() {
        let dims = [Dim(0), Dim(1), Dim(2), Dim(3), Dim(4), Fold(1), Fold(2)];
        let others = [Stride(0), Stride(4), Offset, Dim(11)];
        let ask = |by_value, components: &[Component]| {
            let mut src = TensorArgument::new("src", DType::Float32, &SHAPE, by_value);
            components.iter().map(|&component| src.component(component)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(ask(false, &dims), "src_dim0 src_dim1 src_dim2 src_dim3 src_dim4 src_dim1xdim2 src_dim2xdim3");
        assert_eq!(ask(true, &dims), "12 14 3 1 2 42 3");
        assert_eq!(ask(false, &others), "src_stride0 src_stride4 src_offset_first_element src_dim11");
        assert_eq!(ask(true, &others), "src_stride0 src_stride4 src_offset_first_element 1");
    }

    async fn pieces_are_recorded_once_in_the_order_of_first_use() {
        for mode in MODES {
            let mut src = TensorArgument::new("src", DType::Float32, &mode.shape, mode.by_value);
            mode.asked.iter().for_each(|&component| drop(src.component(component)));
            assert_eq!(src.components(), mode.recorded);
        }
        let mut src = TensorArgument::new("src", DType::Float32, &SHAPE, false);
        assert_eq!([Storage::Buffer, Storage::ReadTexture, Storage::Buffer].map(|storage| src.storage(storage)), ["src_ptr", "src_img2d", "src_ptr"]);
        assert_eq!(src.storages(), [Storage::Buffer, Storage::ReadTexture]);
    }

    async fn each_mode_runs_and_writes_its_components_out() {
        let gpu = gpu().await;
        let src = gpu.zeros(&[4000], DType::Float32).unwrap().as_strided(&SHAPE, Strided::new(&[1500, 700, 200, 13, 1], 5)).unwrap();
        for mode in MODES {
            let body = mode.asked.iter().enumerate().map(|(i, piece)| format!("dst_store({i}, src_{piece}); // src_dim4\n")).collect();
            let kernel = gpu.kernel(spec(Declaration::input("src", DType::Float32).shape(&mode.shape), body, mode.by_value)).unwrap();
            assert_eq!((kernel.arguments()[0].components(), kernel.arguments()[0].storages()), (mode.recorded, &[][..]));
            assert!(!kernel.wgsl().contains("src_ptr") && !kernel.wgsl().contains("src_stride0"));

            let dst = gpu.zeros(&[mode.asked.len() as i64], DType::Int32).unwrap();
            kernel.run(&[("src", (&src).into()), ("dst", (&dst).into())], Some(Grid::Threads([1; 3]))).unwrap();
            let tail: &[i32] = if mode.by_value { &[5, 13] } else { &[12, 3, 1] };
            assert_eq!(dst.read::<i32>().await.unwrap(), [&[12, 3, 1, 42, 5, 13, 200, 700], tail].concat());
        }
    }

    async fn one_argument_is_both_a_buffer_and_a_texture() {
        let gpu = gpu().await;
        let body = "dst_store(0, i32(src_ptr[3])); dst_store(1, textureLoad(src_img2d, vec2(5, 20), 0).x); dst_store(2, i32(src_ptr[7]));";
        let kernel = gpu.kernel(spec(Declaration::input("src", DType::Int32).shape(&SHAPE), body.into(), false)).unwrap();
        assert_eq!(kernel.arguments()[0].storages(), [Storage::Buffer, Storage::ReadTexture]);
        let (src, dst) = (gpu.counting(0, 1, &SHAPE, DType::Int32).unwrap(), gpu.zeros(&[3], DType::Int32).unwrap());
        kernel.run(&[("src", (&src).into()), ("dst", (&dst).into())], Some(Grid::Threads([1; 3]))).unwrap();
        assert_eq!(dst.read::<i32>().await.unwrap(), [3, 20 * 12 + 5, 7]);
    }
}
