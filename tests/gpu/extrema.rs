//! `argmax` and `argmin`.

use crate::allowed::Allowed;
use crate::cases::cases;
use crate::draw::Draw;
use crate::harness::*;
use crate::random::place;
use fastrand::Rng;
use restride::reference::{self, Array};
use restride::{Code, DType, Limits, Source};

async fn check<Kind>(source: &Source<Kind>, values: &Array<u128>, axis: usize) {
    for greatest in [true, false] {
        let expected =
            values.fold_axes(&[axis], |line| reference::arg_extremum(line, source.dtype(), greatest) as u128);
        let found =
            if greatest { source.argmax(Some(axis as i64), None) } else { source.argmin(Some(axis as i64), None) };
        assert_reads(&found.unwrap(), &expected, &format!("{source:?} along {axis}, greatest: {greatest}")).await;
    }
}

gpu_tests! {
    async fn every_real_dtype_with_ties_nan_and_both_zeros() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(7));
        for dtype in REAL {
            let pool = [0.0, -0.0, 1.0, -1.0, 1e-45, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 3e9, -3e9];
            let values = Array::from_fn(&[300, 4], |_| reference::cast(pool[rng.usize(..10)].to_bits().into(), DType::Float64, dtype));
            check(&upload(&gpu, &values, dtype), &values, 1).await;
        }
    }

    async fn short_long_and_strided_axes() {
        for (limits, longest) in [(Limits::DEFAULT, 150_000), (TINY, 5000)] {
            let (gpu, rng) = (gpu_with(limits).await, &mut Rng::with_seed(8));
            for (shape, axis) in [(vec![9, 11, 21], 2), (vec![21, 9, 11], 0), (vec![2, longest], 1), (vec![3000, 3], 0), (vec![7, 300], 1), (vec![5, 1], 1), (vec![70], 0)] {
                for dtype in [DType::Int8, DType::Int64] {
                    let placed = place(&gpu, rng, &shape, dtype);
                    check(&placed.view.source, &placed.values(), axis).await;
                }
            }
        }
    }

    async fn any_source_into_any_view() {
        for mut case in cases(9).await {
            let (shape, dtype, greatest) = (case.lines(), REAL[case.seed as usize % 13], case.rng.bool());
            let draw = case.one_of(&[Draw::Ties, Draw::Specials, Draw::Sparse, Draw::Bits]);
            let (x, (axis, named)) = (case.source(&shape, dtype, draw), case.axis_or_all(&shape));
            let axes = axis.map_or((0..shape.len()).collect(), |axis| vec![axis]);
            let expected = x.array.fold_axes(&axes, |line| Allowed::Bits(reference::arg_extremum(line, dtype, greatest) as u128));
            let what = format!("{:?} along {named:?}, greatest: {greatest}", x.source);
            case.check(DType::Int32, &expected, &what, |out| if greatest { x.source.argmax(named, out) } else { x.source.argmin(named, out) }).await;
        }
    }

    async fn without_an_axis_the_index_is_flat() {
        let gpu = gpu().await;
        let x = gpu.from_slice(&[1f32, 9.0, 3.0, 4.0, 5.0, 0.0], &[2, 3]).unwrap().permute(&[]).unwrap();
        assert_eq!(x.argmax(None, None).unwrap().read::<i32>().await.unwrap(), [2]);
        assert_refused(gpu.zeros(&[2, 0], DType::Int8).unwrap().argmax(Some(1), None), Code::InvalidDimensions, "[2, 0]");
    }
}
