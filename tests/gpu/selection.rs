//! `topk` and `flatnonzero`.

use crate::allowed::{Allowed, assert_allowed};
use crate::cases::{Case, cases};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::Mirrored;
use restride::reference;
use restride::{Code, DType, Lazy};

async fn check_topk(case: &mut Case, x: &Mirrored<u128, Lazy>, k: usize, axis: usize) {
    let (dtype, largest, named) = (x.source.dtype(), case.rng.u32(..3) > 0, case.name_axis(axis, &x.array.shape));
    let what = format!("{case}: top {k} of {:?} along {named}, largest: {largest}", x.source);
    let (values, indices) = case.perform(2, &what, || x.source.topk(k as i64, named, largest));
    let expected = reference::topk(&x.array, dtype, k, axis, largest);
    assert_eq!((values.dtype(), indices.dtype()), (dtype, DType::Int32));
    assert_allowed(&indices, &expected.1.map(|index| Allowed::Bits(index as u128)), &format!("{what}, indices")).await;
    assert_allowed(&values, &expected.0.map(|bits| Allowed::computed(bits, dtype)), &what).await;
}

gpu_tests! {
    async fn the_top_of_any_axis_with_ties_and_nan() {
        for mut case in cases(13).await {
            let (shape, dtype) = (case.lines(), REAL[case.seed as usize % 13]);
            let draw = case.one_of(&[Draw::Ties, Draw::Specials, Draw::Sparse, Draw::Spread, Draw::Bits]);
            let (x, axis) = (case.source(&shape, dtype, draw), case.rng.usize(..shape.len()));
            let k = case.one_of(&[1, 2, 5, 40, 64, 100, 257, 1024]).min(shape[axis]);
            check_topk(&mut case, &x, k, axis).await;
        }
    }

    async fn the_top_of_rising_and_falling_lines_up_to_the_greatest_k() {
        for mut case in cases(3).await {
            let (length, k) = [(9000, 8192), (1500, 1500), (9999, 1025)][(case.seed + case.seed / 6) as usize % 3];
            let rising = line((0..length).map(|i| bits(i / 3 - 400, DType::Float32)).collect());
            let x = Mirrored { source: upload(&case.gpu, &rising, DType::Float32).lazy(), array: rising };
            check_topk(&mut case, &x, k, 0).await;
        }
    }

    async fn k_is_from_zero_to_the_axis_and_the_limit() {
        let gpu = gpu().await;
        let of = |shape: &[i64]| gpu.zeros(shape, DType::Float32).unwrap();
        for (shape, k, expected) in [([2, 3], 0, [2, 0]), ([0, 3], 2, [0, 2]), ([2, 0], 0, [2, 0])] {
            let (values, indices) = of(&shape).topk(k, -1, true).unwrap();
            assert_eq!([values.shape(), indices.shape()], [expected; 2]);
            assert!(indices.read::<i32>().await.unwrap().is_empty());
        }
        assert_refused(of(&[2, 3]).topk(4, -1, true), Code::InvalidArgument, "4");
        assert_refused(of(&[2, 3]).topk(-1, -1, true), Code::InvalidArgument, "-1");
        assert_refused(of(&[9000]).topk(8193, 0, true), Code::LimitExceeded, "8192");
        assert_refused(gpu.zeros(&[3], DType::Complex64).unwrap().topk(1, 0, true), Code::Unsupported, "complex64");
    }

    async fn positions_that_are_not_zero_are_cut_or_filled_to_size() {
        for mut case in cases(13).await {
            let (shape, dtype) = (case.lines(), REAL[case.seed as usize % 13]);
            let draw = case.one_of(&[Draw::Specials, Draw::Sparse]);
            let (x, fill) = (case.source(&shape, dtype, draw), case.one_of(&[0, -1, i32::MIN]));
            let (length, count) = (x.array.items.len(), reference::flatnonzero(&x.array.items, dtype, 0, 0).1);
            let size =
                case.one_of(&[None, None, Some(0), Some(count / 2), Some(count), Some(count + 1), Some(length + 700)]);
            let what = format!("{case}: {size:?} of {:?}", x.source);
            let found = case.perform(2, &what, || x.source.flatnonzero(size.map(|size| size as i64), fill));
            let positions = reference::flatnonzero(&x.array.items, dtype, size.unwrap_or(length), fill.into()).0;
            assert_reads(
                &found.0,
                &line(positions.iter().map(|&position| bits(position, DType::Int32)).collect()),
                &what,
            )
            .await;
            assert_reads(&found.1, &line(vec![count as u128]).reshape(&[]), &format!("{what}, count")).await;
        }
    }

    async fn an_empty_source_has_no_positions() {
        let (indices, count) = gpu().await.zeros(&[3, 0], DType::Bool).unwrap().flatnonzero(Some(2), -1).unwrap();
        assert_eq!((indices.read::<i32>().await.unwrap(), count.read::<i32>().await.unwrap()), (vec![-1; 2], vec![0]));
    }
}
