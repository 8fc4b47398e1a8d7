//! CUB's iterators: their values, and the walk of one GPU thread.

use crate::harness::*;
use restride::reference::{self, Array};
use restride::{BinaryOp, CacheMode, Code, DType, Declaration, Gpu, Grid, KernelSpec, Source};

const LENGTH: usize = 11_000;
const INTEGERS: [DType; 4] = [DType::Int8, DType::Int16, DType::Int32, DType::Int64];
const FLOATS: [DType; 3] = [DType::Float16, DType::Bfloat16, DType::Float32];
const LOAD_MODES: [CacheMode; 7] = [
    CacheMode::Default,
    CacheMode::Ca,
    CacheMode::Cg,
    CacheMode::Cs,
    CacheMode::Cv,
    CacheMode::Ldg,
    CacheMode::Volatile,
];
const STORE_MODES: [CacheMode; 6] =
    [CacheMode::Default, CacheMode::Wb, CacheMode::Cg, CacheMode::Cs, CacheMode::Wt, CacheMode::Volatile];

/// Differs at every index that the dtype can tell apart, and in both words of an int64.
fn data(dtype: DType) -> Array<u128> {
    let step = if FLOATS.contains(&dtype) { 3 } else { 0x1_0000_0005 };
    line((0..LENGTH as i64).map(|i| bits(i * step + i / 256 - 700, dtype)).collect())
}

/// Every iterator of a dtype, with its name and its values.
fn iterators(gpu: &Gpu, dtype: DType) -> Vec<(String, Source, Array<u128>)> {
    let (shape, values) = ([LENGTH as i64], data(dtype));
    let tensor = upload(gpu, &values, dtype);
    let plus_one =
        |values: &Array<u128>| values.map(|value| reference::binary(BinaryOp::Add, value, bits(1, dtype), dtype));
    let transform = |inner: &Source| {
        gpu.transform(&[("x", inner)], if dtype == DType::Int64 { "int64_add(x, int64(1))" } else { "x + 1" }, dtype)
            .unwrap()
    };
    let texture = tensor.bind_texture().unwrap();
    let (index, value) = tensor.arg_index().unwrap();
    let mut all = vec![
        ("transform".into(), transform(&tensor.lazy()), plus_one(&values)),
        ("transform over texture".into(), transform(&texture), plus_one(&values)),
        ("texture".into(), texture, values.clone()),
        ("arg-index index".into(), index, line((0..LENGTH as u128).collect())),
        ("arg-index value".into(), value.lazy(), values.clone()),
    ];
    for start in [0, 99] {
        let (counting, counted) = (
            gpu.counting(start, 1, &shape, dtype).unwrap(),
            line((0..LENGTH as i64).map(|i| bits(start + i, dtype)).collect()),
        );
        all.push((
            format!("constant {start}"),
            gpu.constant(start, &shape, dtype).unwrap(),
            values.map(|_| bits(start, dtype)),
        ));
        all.push((format!("transform over counting {start}"), counting.add(1).unwrap(), plus_one(&counted)));
        all.push((format!("counting {start}"), counting, counted));
    }
    all.extend(
        LOAD_MODES.map(|mode| (format!("{mode:?} input"), tensor.cache_modified(mode).unwrap().lazy(), values.clone())),
    );
    all
}

const WALK: &str = "
    var it = src_position;
    seen_store(0, src_get(it));
    seen_store(1, src_get(it + 100));
    seen_store(2, src_get(it + 1000));
    seen_store(3, src_get(it + 10000));
    it += 1;
    seen_store(4, src_get(it));
    it += 20;
    seen_store(5, src_get(it));
    written_store(0, it);
    it -= 10;
    seen_store(6, src_get(it));
    it -= 11;
    seen_store(7, src_get(it));
    written_store(1, it);
    written_store(2, i32(it == src_position));
    beside_store(0, other_get(other_position + 21));";

gpu_tests! {
    async fn every_iterator_has_its_values() {
        let gpu = gpu().await;
        for dtype in INTEGERS.into_iter().chain(FLOATS) {
            for (name, source, values) in iterators(&gpu, dtype) {
                assert_reads(&source, &values, &format!("{dtype} {name}")).await;
                let moved = source.advance(521).unwrap().advance(-21).unwrap();
                assert_reads(&moved, &line(values.items[500..].to_vec()), &format!("{dtype} {name}, advanced")).await;
            }
        }
    }

    async fn every_store_mode_stores() {
        for limits in [restride::Limits::DEFAULT, TUNED] {
            let gpu = gpu_with(limits).await;
            for dtype in INTEGERS.into_iter().chain(FLOATS) {
                let values = data(dtype);
                for mode in STORE_MODES {
                    let dst = gpu.zeros(&[LENGTH as i64 + 1], dtype).unwrap();
                    dst.cache_modified(mode).unwrap().advance(1).unwrap().set(&upload(&gpu, &values, dtype)).unwrap();
                    assert_reads(&dst, &line([&[0], &values.items[..]].concat()), &format!("{dtype} {mode:?}")).await;
                }
            }
        }
    }

    async fn one_thread_walks_every_iterator_beside_a_second_texture() {
        let gpu = gpu().await;
        for dtype in INTEGERS {
            let second = upload(&gpu, &data(dtype), dtype).advance(500).unwrap().bind_texture().unwrap();
            for (name, it, values) in iterators(&gpu, dtype) {
                let inputs = [("src", it.dtype()), ("other", dtype)].map(|(name, dtype)| Declaration::input(name, dtype));
                let outputs = [("seen", it.dtype()), ("written", DType::Int32), ("beside", dtype)];
                let tensors = inputs.into_iter().chain(outputs.map(|(name, dtype)| Declaration::output(name, dtype))).collect();
                let walk = gpu.kernel(KernelSpec { tensors, body: WALK.into(), workgroup_size: Some([1; 3]), ..Default::default() }).unwrap();
                let [seen, written, beside] = [(8, it.dtype()), (3, DType::Int32), (1, dtype)].map(|(length, dtype)| gpu.zeros(&[length], dtype).unwrap());
                let arguments = [("src", (&it).into()), ("other", (&second).into()), ("seen", (&seen).into()), ("written", (&written).into()), ("beside", (&beside).into())];
                walk.run(&arguments, Some(Grid::Workgroups([1; 3]))).unwrap();

                let what = format!("{dtype} {name}");
                assert_reads(&seen, &values.pick(0, &[0, 100, 1000, 10000, 1, 21, 11, 0]), &what).await;
                assert_reads(&beside, &data(dtype).pick(0, &[521]), &what).await;
                let written = written.read::<i32>().await.unwrap();
                let on_host = |position: i32| it.advance(i64::from(position) - it.position()).unwrap();
                assert!(on_host(written[0]).equals(&it.advance(21).unwrap()) && !on_host(written[0]).equals(&it), "{what}");
                assert!(on_host(written[1]).equals(&it) && written[2] == 1, "{what}");
            }
        }
    }

    async fn two_textures_are_snapshots_that_leave_each_other_alone() {
        let gpu = gpu().await;
        for dtype in INTEGERS {
            let values = data(dtype);
            let tensor = upload(&gpu, &values, dtype);
            let (first, second) = (tensor.bind_texture().unwrap(), tensor.advance(500).unwrap().bind_texture().unwrap());
            tensor.set(&gpu.constant(0, &[], dtype).unwrap()).unwrap();
            let difference = line((500..LENGTH).map(|i| reference::binary(BinaryOp::Sub, values.items[i], values.items[i - 500], dtype)).collect());
            assert_reads(&second.sub(&first.slice(&[(..-500).into()]).unwrap()).unwrap(), &difference, dtype.name()).await;
        }
    }

    async fn counting_rounds_a_large_float_once() {
        let gpu = gpu().await;
        let start = (1i64 << 40) + 1;
        assert_eq!(gpu.counting(start, -3, &[2], DType::Float64).unwrap().read::<f64>().await.unwrap(), [start as f64, (start - 3) as f64]);
        assert_eq!(gpu.counting(0.5, 0.25, &[3], DType::Float32).unwrap().read::<f32>().await.unwrap(), [0.5, 0.75, 1.0]);
        assert_eq!(gpu.counting(1, -1, &[3], DType::Uint8).unwrap().read::<u8>().await.unwrap(), [1, 0, 255]);
        let far = gpu.counting(0, 1, &[restride::MAX_ELEMENTS], DType::Int64).unwrap().advance(restride::MAX_ELEMENTS - 1).unwrap();
        assert_eq!(far.read::<i64>().await.unwrap(), [restride::MAX_ELEMENTS - 1]);
    }

    async fn advancing_stays_between_the_start_and_the_end() {
        let it = gpu().await.counting(0, 1, &[10], DType::Int32).unwrap().advance(4).unwrap();
        assert_eq!((it.position(), it.shape(), it.advance(6).unwrap().size()), (4, &[6][..], 0));
        assert_refused(it.advance(-5), Code::OutOfBounds, "-5");
        assert_refused(it.advance(7), Code::OutOfBounds, "7");
        assert_refused(it.reshape(&[2, 3]).unwrap().advance(1), Code::InvalidDimensions, "[2, 3]");
    }
}
