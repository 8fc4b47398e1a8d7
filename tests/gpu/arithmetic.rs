//! Elementwise arithmetic and the user's own expressions.

use crate::draw::special_values;
use crate::harness::*;
use fastrand::Rng;
use restride::reference::{self, Array};
use restride::{BinaryOp, Code, DType, Slice};

const ARITHMETIC: [BinaryOp; 6] = *BinaryOp::ALL.first_chunk().unwrap();

gpu_tests! {
    async fn integers_wrap_in_their_own_width() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(5));
        for dtype in INTEGERS {
            let mut values = special_values(dtype);
            values.extend(random_array(rng, &[60], dtype).items.iter().map(|value| value >> rng.usize(..8 * width(dtype))));
            let (values, count) = (line(values), 68);
            let tensor = upload(&gpu, &values, dtype);
            for op in ARITHMETIC {
                let expected = Array::from_fn(&[count, count], |at| reference::binary(op, values.items[at[0]], values.items[at[1]], dtype));
                assert_reads(&tensor.unsqueeze(1).unwrap().binary(op, &tensor).unwrap(), &expected, &format!("{dtype} {op:?}")).await;
            }
        }
    }

    async fn floats_compute_in_float32_and_round_to_their_dtype() {
        let gpu = gpu().await;
        for dtype in FLOATS {
            let float = |value: &f64| rounded(*value, dtype);
            let (left, right) = (line([-3.5, 0.1, 7.0, 1000.5].iter().map(float).collect()), line([0.25, -2.0, 8.0].iter().map(float).collect()));
            let special = line([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-40, -1e-7, 1.0].iter().map(float).collect());
            for op in ARITHMETIC {
                let (a, b) = if matches!(op, BinaryOp::Minimum | BinaryOp::Maximum) { (&special, &special) } else { (&left, &right) };
                let expected = Array::from_fn(&[a.items.len(), b.items.len()], |at| reference::binary(op, a.items[at[0]], b.items[at[1]], dtype));
                let result = upload(&gpu, a, dtype).unsqueeze(1).unwrap().binary(op, &upload(&gpu, b, dtype)).unwrap();
                assert_computes(&result, &expected, &format!("{dtype} {op:?}")).await;
            }
        }
    }

    async fn a_new_scalar_compiles_nothing() {
        let gpu = gpu().await;
        let x = gpu.from_slice(&[1i32, 50, 100], &[3]).unwrap();
        for k in 0..20 {
            let result = x.add(k).unwrap().mul(2).unwrap().clamp(k, 150).unwrap();
            assert_eq!(result.read::<i32>().await.unwrap(), [1, 50, 100].map(|x| ((x + k) * 2).clamp(k, 150)));
        }
        assert_eq!(gpu.memory().pipelines, 1);
    }

    async fn what_cannot_be_computed_is_refused() {
        let gpu = gpu().await;
        let of = |dtype| gpu.zeros(&[2], dtype).unwrap();
        assert_refused(of(DType::Uint8).div(2.5), Code::DtypeMismatch, "cast");
        assert_refused(of(DType::Uint8).add(256), Code::DtypeMismatch, "256");
        assert_refused(of(DType::Int32).add(&of(DType::Float32)), Code::DtypeMismatch, "float32");
        assert_refused(of(DType::Float64).add(1), Code::Unsupported, "float64");
        assert_refused(of(DType::Complex64).mul(1), Code::Unsupported, "complex64");
        assert_refused(of(DType::Int32).add(&gpu.zeros(&[3], DType::Int32).unwrap()), Code::InvalidDimensions, "[2] and [3]");
    }

    async fn an_image_chain_is_one_dispatch_and_allocates_only_its_result() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(6));
        let (rgba, bytes) = random_tensor(&gpu, rng, DType::Uint8, 200 * 300 * 4);
        let per_channel = |values: [f32; 3]| (values, gpu.from_slice(&values, &[3, 1, 1]).unwrap());
        let (mean, std) = (per_channel([0.485, 0.456, 0.406]), per_channel([0.229, 0.224, 0.225]));
        let planes = rgba.reshape(&[200, 300, 4]).unwrap().slice(&[Slice::Ellipsis, (..3).into()]).unwrap().permute(&[2, 0, 1]).unwrap();
        let chain = planes.cast(DType::Float32).unwrap().div(255).unwrap().sub(&mean.1).unwrap().div(&std.1).unwrap();
        let before = gpu.memory();
        let result = chain.copy().unwrap();
        assert_eq!((gpu.memory().live_bytes - before.live_bytes, gpu.memory().cached_bytes), (786_432, 0));
        assert_eq!(gpu.explain(&result, &chain).unwrap().iter().map(|step| step.kernel).collect::<Vec<_>>(), ["short-axis"]);
        for (i, got) in result.read::<f32>().await.unwrap().into_iter().enumerate() {
            let (channel, pixel) = (i / 60_000, i % 60_000);
            assert!((got - (f32::from(bytes[4 * pixel + channel]) / 255.0 - mean.0[channel]) / std.0[channel]).abs() < 1e-5);
        }
    }

    async fn a_transform_sees_each_dtype_as_a_wgsl_type() {
        let gpu = gpu().await;
        let (x, y) = (gpu.from_slice(&[-3i8, 100], &[2, 1]).unwrap(), gpu.from_slice(&[[3f32, 4.0], [0.0, 1.0]], &[2]).unwrap());
        let mixed = gpu.transform(&[("x", &x), ("z", &y)], "f32(x) * dot(z, z) // squared", DType::Float16).unwrap();
        assert_eq!(mixed.cast(DType::Int32).unwrap().read::<i32>().await.unwrap(), [-75, -3, 2500, 100]);
        assert_eq!(gpu.transform(&[("x", &x)], "x > 0", DType::Bool).unwrap().read_bytes().await.unwrap(), [0, 1]);
        assert_eq!(gpu.transform(&[("x", &x)], "x * 2", DType::Int8).unwrap().read::<i8>().await.unwrap(), [-6, -56]);
    }

    async fn a_mistake_in_a_transform_is_quoted_and_harms_nothing_else() {
        let gpu = gpu().await;
        let x = gpu.from_slice(&[1f32, 2.0], &[2]).unwrap();
        let (before, broken, after) = (x.copy().unwrap(), gpu.transform(&[("x", &x)], "x +\n  2.0 * nope", DType::Float32).unwrap().copy().unwrap(), x.copy().unwrap());
        assert_refused(broken.add(1).unwrap().read::<f32>().await, Code::Shader, "line 2, column 9");
        assert_refused(broken.read::<f32>().await, Code::Shader, "2.0 * nope");
        assert_eq!((before.read::<f32>().await.unwrap(), after.read::<f32>().await.unwrap()), (vec![1.0, 2.0], vec![1.0, 2.0]));
        assert_refused(gpu.synchronize().await, Code::Shader, "nope");
        gpu.synchronize().await.unwrap();
        assert_refused(gpu.transform(&[("x", &x)], "x); }", DType::Float32), Code::Shader, "column 2");
        assert_refused(gpu.transform(&[("2x", &x)], "1.0", DType::Float32), Code::InvalidArgument, "'2x'");
        let long = gpu.from_slice(&[1i64], &[1]).unwrap();
        assert_refused(gpu.transform(&[("x", &long)], "x + 1", DType::Int64).unwrap().read::<i64>().await, Code::Shader, "x + 1");
    }

    async fn a_source_used_twice_does_not_double() {
        let gpu = gpu().await;
        let mut x = gpu.from_slice(&[1i64], &[1]).unwrap().lazy();
        for _ in 0..40 {
            x = x.add(&x).unwrap();
        }
        assert_eq!(x.read::<i64>().await.unwrap(), [1 << 40]);
        assert_refused((0..600).try_fold(x, |x, _| x.add(1)), Code::LimitExceeded, "1024");
    }
}
