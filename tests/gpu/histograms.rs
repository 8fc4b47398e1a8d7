//! `histogram`, whose counts in a range must be NumPy's also for values on and beside an edge.

use crate::allowed::Allowed;
use crate::cases::{Case, cases};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, place_values};
use restride::reference::{self, Array};
use restride::{Code, DType, Lazy};

const BINS: [usize; 10] = [1, 2, 7, 10, 100, 256, 1000, 4096, 4097, 70_000];

/// Without a range the GPU works out the edges, so a value within rounding of an inner one may be on either side.
fn counts_within_rounding(x: &Mirrored<u128, Lazy>, bins: usize) -> Vec<Allowed> {
    let dtype = x.source.dtype();
    let mut values = x.array.map(|item| reference::to_f64(item, dtype)).items;
    values.retain(|value| value.is_finite());
    values.sort_by(f64::total_cmp);
    let edges = reference::bin_edges(bins, reference::finite_range(&values), dtype);
    let epsilon = if FLOATS.contains(&dtype) { f32::EPSILON.into() } else { f64::EPSILON };
    let slack = 4.0 * epsilon * edges[0].abs().max(edges[bins].abs()) + f64::from(f32::from_bits(1));
    let below = |edge: usize, by: f64| match edge {
        0 => 0.0,
        _ if edge == bins => values.len() as f64,
        _ => values.partition_point(|&value| value < edges[edge] + by) as f64,
    };
    let count = |bin: usize, by: f64| below(bin + 1, by) - below(bin, -by);
    (0..bins).map(|bin| Allowed::Between(count(bin, -slack), count(bin, slack))).collect()
}

async fn check(case: &mut Case, x: &Mirrored<u128, Lazy>, bins: usize, range: Option<[f64; 2]>) {
    let counts = reference::histogram(&x.array.items, x.source.dtype(), bins, range);
    let items = match range {
        Some(_) => counts.iter().map(|&count| Allowed::Bits(count.into())).collect(),
        None => counts_within_rounding(x, bins),
    };
    let (expected, what) = (Array { shape: vec![bins], items }, format!("{bins} bins of {:?} in {range:?}", x.source));
    let got = case.check(DType::Uint32, &expected, &what, |out| x.source.histogram(bins as i64, range, out)).await;
    assert_eq!(
        got.read::<u32>().await.unwrap().iter().sum::<u32>(),
        counts.iter().sum::<u32>(),
        "{case}: {what}, in all"
    );
}

/// The edges must fit one binding.
fn bins(case: &mut Case, most: usize) -> usize {
    case.one_of(&BINS).min(if case.has_tiny_limits() { 127 } else { most })
}

gpu_tests! {
    async fn any_source_in_a_range_or_in_its_own() {
        for mut case in cases(9).await {
            let (shape, dtype) = (case.lines(), case.one_of(&REAL[..12]));
            let draw = case.one_of(&[Draw::Ties, Draw::Specials, Draw::Spread]);
            let (x, bins) = (case.source(&shape, dtype, draw), bins(&mut case, usize::MAX));
            let range = case.one_of(&[[-3.0, 3.0], [0.0, 256.0], [-0.7, 2.1], [2.0, 2.0], [-3e9, 5e9], [-1e19, 2e19]]);
            let range = case.rng.bool().then_some(range);
            check(&mut case, &x, bins, range).await;
        }
    }

    async fn values_on_each_edge_and_beside_it() {
        for mut case in cases(9).await {
            let dtype = case.one_of(&[
                DType::Float32,
                DType::Float32,
                DType::Float16,
                DType::Int16,
                DType::Int32,
                DType::Int64,
            ]);
            let scale = if FLOATS.contains(&dtype) { 3.7 } else { 2f64.powi((8 * width(dtype) as i32 - 3).min(45)) };
            let ends = [-case.rng.f64(), case.rng.f64() + 0.1]
                .map(|end| reference::to_f64(rounded(end * scale, dtype), dtype));
            let (bins, is_given) = (bins(&mut case, 1000), case.rng.u32(..4) > 0);
            let on_edges = reference::bin_edges(bins, ends, dtype).into_iter().map(|edge| rounded(edge, dtype));
            let mut items: Vec<u128> = on_edges
                .flat_map(|on| [-1, 0, 1].map(|by| on.wrapping_add_signed(by) % (1 << (8 * width(dtype)))))
                .collect();
            items.retain(|&item| is_given || (ends[0]..=ends[1]).contains(&reference::to_f64(item, dtype)));
            let x = place_values(&case.gpu, &mut case.rng, &line(items), dtype).mirrored();
            check(&mut case, &x, bins, is_given.then_some(ends)).await;
        }
    }

    async fn equal_values_no_values_and_the_most_bins() {
        let mut case = cases(3).await.next().unwrap();
        for (values, bins) in [
            (&[5.0; 3][..], 4),
            (&[], 3),
            (&[f64::NAN, f64::INFINITY], 2),
            (&[f64::NAN, f64::INFINITY], 5000),
            (&[-3e38, 1.0, 3e38], 5),
            (&[0.0, 0.3, 1.0], 1 << 20),
        ] {
            let array = line(values.iter().map(|&value| rounded(value, DType::Float32)).collect());
            let x = Mirrored { source: upload(&case.gpu, &array, DType::Float32).lazy(), array };
            check(&mut case, &x, bins, None).await;
        }
    }

    async fn its_own_range_may_have_any_size() {
        let gpu = gpu().await;
        for unit in [1e-42f32, 1.2e-38, 1e-30, 0.2, 1.0, 8e37] {
            for (multiples, counts) in [([0.0, 1.0, 2.0, 4.0], [2, 1, 1]), ([-4.0, -2.0, 0.0, 1.0], [1, 1, 2])] {
                let x = gpu.from_slice(&multiples.map(|multiple| multiple * unit), &[4]).unwrap();
                assert_eq!(x.histogram(3, None, None).unwrap().read::<u32>().await.unwrap(), counts, "{unit:e}");
            }
        }
    }

    async fn a_range_may_reach_past_every_float32() {
        let gpu = gpu().await;
        let array = line([f32::MIN, 0.0, f32::MAX, f32::INFINITY].map(|value| value.to_bits().into()).into());
        let x = upload(&gpu, &array, DType::Float32);
        for (range, counts) in [
            ([0.0, 1e300], [2, 0, 0]),
            ([-1e300, 0.0], [0, 0, 2]),
            ([-1e300, 1e300], [0, 3, 0]),
            ([1e299, 1e300], [0; 3]),
            ([-1e300, -1e299], [0; 3]),
        ] {
            assert_eq!(x.histogram(3, Some(range), None).unwrap().read::<u32>().await.unwrap(), counts, "{range:?}");
        }
    }

    async fn counts_may_overwrite_their_source() {
        let x = gpu().await.from_slice(&[3u32, 3, 0, 3], &[4]).unwrap();
        x.histogram(4, Some([0.0, 4.0]), Some(&x)).unwrap();
        assert_eq!(x.read::<u32>().await.unwrap(), [1, 0, 0, 3]);
    }

    async fn bad_arguments_are_refused() {
        let gpu = gpu().await;
        let x = gpu.zeros(&[3], DType::Float32).unwrap();
        assert_refused(x.histogram(0, None, None), Code::InvalidArgument, "0");
        assert_refused(x.histogram((1 << 20) + 1, None, None), Code::LimitExceeded, "1048577");
        assert_refused(x.histogram(4, Some([2.0, 1.0]), None), Code::InvalidArgument, "2");
        assert_refused(x.histogram(4, Some([0.0, f64::NAN]), None), Code::InvalidArgument, "NaN");
        assert_refused(gpu.zeros(&[3], DType::Float64).unwrap().histogram(4, None, None), Code::Unsupported, "float64");
    }
}
