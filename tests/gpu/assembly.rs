//! `concat`, `stack`, `pad` and `take`.

use crate::harness::*;
use crate::random::place;
use fastrand::Rng;
use restride::{Code, DType, Limits, PadMode, Scalar};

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
                let (dtype, mode) = (ONE_OF_EACH_WIDTH[round % 3], [PadMode::Constant(Scalar::Int(7)), PadMode::Edge, PadMode::Reflect, PadMode::Wrap][round % 4]);
                let shape: Vec<usize> = (0..rng.usize(1..4)).map(|_| [1, 2, 3, 5, 20][rng.usize(..5)]).collect();
                let widths: Vec<[i64; 2]> = shape.iter().map(|_| [(); 2].map(|()| [0, 1, 2, 13][rng.usize(..4)])).collect();
                let placed = place(&gpu, rng, &shape, dtype);
                let mut expected = placed.values();
                for (axis, [before, after]) in widths.iter().enumerate() {
                    let (extent, border) = (shape[axis] as i64, expected.pick(axis, &[0]).map(|_| bits(7, dtype)));
                    expected = expected.join(&border, axis).pick(axis, &(-before..extent + after).map(|i| padded_index(i, extent, mode)).collect::<Vec<_>>());
                }
                assert_reads(&placed.view.source.pad(&widths, mode, None).unwrap(), &expected, &format!("{dtype} {shape:?} {widths:?} {mode:?}")).await;
            }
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
