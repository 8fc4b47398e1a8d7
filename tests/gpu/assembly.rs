//! `concat`, `stack`, `pad` and `take`.

use crate::harness::*;
use crate::random::{Mirrored, place};
use fastrand::Rng;
use restride::reference::Array;
use restride::{Code, DType, Limits, PadMode, Scalar, Strided, Tensor};

/// The index of the source that NumPy's pad shows at a distance from its start.
fn padded_index(i: i64, extent: i64, mode: PadMode) -> usize {
    let folded = i.rem_euclid((2 * extent - 2).max(1));
    (match mode {
        PadMode::Constant(_) => {
            if (0..extent).contains(&i) {
                i
            } else {
                extent
            }
        }
        PadMode::Edge => i.clamp(0, extent - 1),
        PadMode::Wrap => i.rem_euclid(extent),
        PadMode::Reflect => folded.min(2 * extent - 2 - folded),
    }) as usize
}

const MODES: [PadMode; 4] = [PadMode::Constant(Scalar::Int(7)), PadMode::Edge, PadMode::Reflect, PadMode::Wrap];

async fn check_pad(source: &Tensor, values: &Array<u128>, widths: &[[i64; 2]], mode: PadMode) {
    let fill = if let PadMode::Constant(Scalar::Int(value)) = mode { bits(value as i64, source.dtype()) } else { 0 };
    let mut expected = values.clone();
    for (axis, [before, after]) in widths.iter().enumerate() {
        let (extent, border) = (values.shape[axis] as i64, expected.pick(axis, &[0]).map(|_| fill));
        let picked: Vec<usize> = (-before..extent + after).map(|i| padded_index(i, extent, mode)).collect();
        expected = expected.join(&border, axis).pick(axis, &picked);
    }
    assert_reads(&source.pad(widths, mode, None).unwrap(), &expected, &format!("{source:?} {widths:?} {mode:?}")).await;
}

gpu_tests! {
    async fn concat_and_stack_along_each_axis() {
        let rng = &mut Rng::with_seed(9);
        for (dtype, limits) in ONE_OF_EACH_WIDTH.into_iter().zip([TUNED, Limits::DEFAULT, TINY, Limits::DEFAULT, TUNED]) {
            let gpu = gpu_with(limits).await;
            for axis in 0..3 {
                let mut parts = [3, 0, 1, 6].map(|extent| {
                    let mut shape = [4, 5, 3];
                    shape[axis] = extent;
                    place(&gpu, rng, &shape, dtype)
                });
                let expected = parts.iter().map(|part| part.values()).reduce(|joined, next| joined.join(&next, axis)).unwrap();
                assert_reads(&gpu.concat(&parts.each_ref().map(|part| &part.view.source), axis as i64 - 3, None).unwrap(), &expected, "concat").await;

                parts[1] = place(&gpu, rng, &parts[0].view.array.shape, dtype);
                let mut shape = parts[0].view.array.shape.clone();
                shape.insert(axis + 1, 1);
                let expected = parts[0].values().reshape(&shape).join(&parts[1].values().reshape(&shape), axis + 1);
                assert_reads(&gpu.stack(&[&parts[0].view.source, &parts[1].view.source], axis as i64 + 1, None).unwrap(), &expected, "stack").await;
            }
        }
    }

    async fn concat_into_its_own_sources_reads_them_first() {
        let gpu = gpu().await;
        let x = gpu.from_slice(&[0u8, 1, 2, 3, 4], &[5]).unwrap();
        gpu.concat(&[&x.slice(&[(3..).into()]).unwrap(), &x.slice(&[(..3).into()]).unwrap()], 0, Some(&x)).unwrap();
        assert_eq!(x.read::<u8>().await.unwrap(), [3, 4, 0, 1, 2]);
    }

    async fn pad_in_each_mode_also_wider_than_the_source() {
        for limits in [Limits::DEFAULT, TUNED, TINY] {
            let (gpu, rng) = (gpu_with(limits).await, &mut Rng::with_seed(10));
            for round in 0..if limits == Limits::DEFAULT { 60 } else { 12 } {
                let (dtype, mode) = (ONE_OF_EACH_WIDTH[round % 3], MODES[round % 4]);
                let shape: Vec<usize> = (0..rng.usize(1..4)).map(|_| [1, 2, 3, 5, 20][rng.usize(..5)]).collect();
                let widths: Vec<[i64; 2]> = shape.iter().map(|_| [(); 2].map(|()| [0, 1, 2, 13][rng.usize(..4)])).collect();
                let placed = place(&gpu, rng, &shape, dtype);
                check_pad(&placed.view.source, &placed.values(), &widths, mode).await;
            }
        }
    }

    async fn pad_of_a_large_transposed_and_flipped_view() {
        for (dtype, limits) in [(DType::Float16, TUNED), (DType::Float32, TUNED), (DType::Int64, Limits { binding_bytes: 32 << 10, ..TUNED })] {
            let (gpu, array) = (gpu_with(limits).await, random_array(&mut Rng::with_seed(12), &[251, 61], dtype));
            let turned = Mirrored { source: upload(&gpu, &array, dtype), array }.permute(&[1, 0]).slice(1, None, None, -1);
            for mode in MODES {
                check_pad(&turned.source, &turned.array, &[[2, 1], [3, 5]], mode).await;
            }
        }
    }

    async fn narrow_rows_are_joined_at_every_offset_in_a_word() {
        let (gpu, rng) = (gpu_with(TUNED).await, &mut Rng::with_seed(13));
        for dtype in [DType::Int8, DType::Float16] {
            for (shape, widths) in [([3, 9, 37, 1], [3, 2]), ([2, 5, 28, 1], [1, 3]), ([2, 7, 21, 3], [5, 1]), ([1, 4, 700, 1], [2, 0])] {
                let array = random_array(rng, &shape, dtype);
                let x = upload(&gpu, &array, dtype);
                for mode in MODES.into_iter().chain([PadMode::Constant(Scalar::Int(-3))]) {
                    check_pad(&x, &array, &[[0, 0], [1, 2], widths, [0, 0]], mode).await;
                }
            }
            for lengths in [[17, 1, 2, 33], [5, 22, 0, 21], [101, 101, 0, 0]] {
                let arrays = lengths.map(|length| random_array(rng, &[11, length], dtype));
                let parts = arrays.each_ref().map(|array| upload(&gpu, array, dtype));
                let expected = arrays.into_iter().reduce(|joined, next| joined.join(&next, 1)).unwrap();
                assert_reads(&gpu.concat(&parts.each_ref(), 1, None).unwrap(), &expected, &format!("{dtype} {lengths:?}")).await;
            }
        }
    }

    async fn the_stride_of_a_unit_axis_does_not_reach_its_border() {
        let gpu = gpu().await;
        let one = gpu.from_slice(&[9u8], &[1]).unwrap().as_strided(&[1], Strided::new(&[1 << 43], 0)).unwrap();
        let padded = one.pad(&[[1 << 21, 0]], PadMode::Edge, None).unwrap();
        assert_same(&padded.read::<u8>().await.unwrap(), &vec![9; (1 << 21) + 1], "edge");
    }

    async fn a_failed_source_that_is_not_read_fails_nothing() {
        let gpu = gpu().await;
        let sound = gpu.from_slice(&[1u32, 2], &[2]).unwrap();
        let failed = sound.take(&gpu.from_slice(&[7i32], &[1]).unwrap(), Some(0), None).unwrap();
        let nothing = failed.slice(&[(..0).into()]).unwrap();
        assert_eq!(gpu.concat(&[&nothing, &sound], 0, None).unwrap().read::<u32>().await.unwrap(), [1, 2]);
        assert_refused(gpu.concat(&[&failed, &sound], 0, None).unwrap().read::<u32>().await, Code::OutOfBounds, "7");
    }

    async fn calls_that_differ_in_one_setting_do_not_share_a_plan() {
        let gpu = gpu().await;
        let array = line(vec![5, 9, 1, 2, 0, 7, 8, 3, 4]).reshape(&[3, 3]);
        let x = upload(&gpu, &array, DType::Uint32);
        for widths in [[[1, 0], [0, 1]], [[0, 1], [1, 0]]] {
            for mode in MODES.into_iter().chain([PadMode::Constant(Scalar::Int(8))]) {
                check_pad(&x, &array, &widths, mode).await;
            }
        }
        for (axis, greatest, least) in [(0, [2, 0, 1], [1, 1, 0]), (1, [1, 2, 0], [2, 1, 1])] {
            assert_eq!(x.argmax(Some(axis), None).unwrap().read::<i32>().await.unwrap(), greatest);
            assert_eq!(x.argmin(Some(axis), None).unwrap().read::<i32>().await.unwrap(), least);
            assert_reads(&x.take_listed(&[2, 0, 1], Some(axis), None).unwrap(), &array.pick(axis as usize, &[2, 0, 1]), "take").await;
        }
    }

    async fn take_with_each_index_dtype_from_tables_past_one_binding_too() {
        for limits in [Limits::DEFAULT, TUNED, TINY] {
            let (gpu, rng) = (gpu_with(limits).await, &mut Rng::with_seed(11));
            for round in 0..9 {
                let (dtype, index_dtype, axis) = (ONE_OF_EACH_WIDTH[round % 5], [DType::Int32, DType::Uint32, DType::Int64][round / 3], round % 3);
                let (shape, placed) = ([5, 23, 8], place(&gpu, rng, &[5, 23, 8], dtype));
                let extent = shape[axis] as i64;
                let picks: Vec<i64> = (0..6).map(|_| rng.i64(if index_dtype == DType::Uint32 { 0 } else { -extent }..extent)).collect();
                let indices = upload(&gpu, &line(picks.iter().map(|&pick| bits(pick, index_dtype)).collect()).reshape(&[2, 3]), index_dtype);
                let expected = placed.values().pick(axis, &picks.iter().map(|pick| pick.rem_euclid(extent) as usize).collect::<Vec<_>>());
                let (table, what) = (&placed.view.source, format!("{dtype} by {index_dtype} along {axis}"));
                assert_reads(&table.take_listed(&picks, Some(axis as i64), None).unwrap(), &expected, &what).await;
                assert_reads(&table.take(&indices, Some(axis as i64), None).unwrap(), &expected.reshape(&[&shape[..axis], &[2, 3], &shape[axis + 1..]].concat()), &what).await;
            }
        }
    }

    async fn an_index_out_of_range_is_an_error() {
        let gpu = gpu().await;
        let table = gpu.counting(0, 1, &[4], DType::Float32).unwrap();
        assert_refused(table.take_listed(&[0, -5], Some(0), None), Code::OutOfBounds, "-5");
        for index in [4, -5, 1 << 32, i64::MIN] {
            let taken = table.take(&gpu.from_slice(&[1, index, 2], &[3]).unwrap(), Some(0), None).unwrap();
            assert_refused(taken.add(1).unwrap().read::<f32>().await, Code::OutOfBounds, &format!("index {index} "));
        }
        let wrapped = table.take(&gpu.from_slice(&[u64::MAX], &[1]).unwrap(), Some(0), None).unwrap();
        assert_refused(wrapped.read::<f32>().await, Code::OutOfBounds, &u64::MAX.to_string());
    }
}
