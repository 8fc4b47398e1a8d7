//! `sum`, `mean`, `min`, `max`, `any`, `all` and `cumsum`.

use crate::allowed::{Allowed, assert_allowed, real, widened};
use crate::cases::{Case, cases};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, place_values};
use fastrand::Rng;
use restride::Reduction::{self, *};
use restride::reference::{self, Array};
use restride::{BinaryOp, Code, DType, Kernels, Lazy, Limits, ReduceOptions, Slice, Tensor};

/// What `add` gives for a source that is cast to `dtype`. A float may be off by a share of its terms' sizes.
fn sums(x: &Mirrored<u128, Lazy>, dtype: DType, add: impl Fn(&Array<u128>, DType) -> Array<u128>) -> Array<Allowed> {
    let terms = x.array.map(|item| reference::cast(item, x.source.dtype(), dtype));
    if !FLOATS.contains(&dtype) {
        return add(&terms, dtype).map(Allowed::Bits);
    }
    let terms = widened(&terms, dtype);
    let sizes = add(&terms.map(|term| rounded(real(term).abs(), DType::Float64)), DType::Float64);
    add(&terms, DType::Float64).zip(&sizes, |sum, size| Allowed::near(real(sum), 2e-6 * real(size) + 1e-33, dtype))
}

fn expected(reduction: Reduction, x: &Mirrored<u128, Lazy>, axes: &[usize], dtype: DType) -> Array<Allowed> {
    match reduction {
        Sum | Mean => sums(x, dtype, |terms, dtype| reference::reduce(reduction, terms, dtype, axes)),
        _ => reference::reduce(reduction, &x.array, x.source.dtype(), axes).map(|bits| Allowed::computed(bits, dtype)),
    }
}

/// A source that can be added in any order, and now and then a dtype to add it in.
fn terms(case: &mut Case, shape: &[usize], results: &[DType]) -> (Mirrored<u128, Lazy>, Option<DType>) {
    let dtype = if case.rng.bool() { case.one_of(&FLOATS) } else { case.one_of(&REAL[..12]) };
    let draw = case.one_of(&[Draw::Ties, Draw::Specials, Draw::Spread]);
    (case.source(shape, dtype, draw), (case.rng.u32(..4) == 0).then(|| case.one_of(results)))
}

/// Over all axes, one, or any few in any order.
async fn check_reduction(case: &mut Case, reduction: Reduction, x: &Mirrored<u128, Lazy>, asked: Option<DType>) {
    let (shape, kind) = (&x.array.shape, case.rng.u32(..6));
    let mut axes: Vec<usize> = (0..shape.len()).collect();
    case.rng.shuffle(&mut axes);
    axes.truncate(if kind == 0 {
        shape.len()
    } else if kind < 4 {
        1
    } else {
        case.rng.usize(..=shape.len())
    });
    let named: Option<Vec<i64>> = (kind > 0).then(|| axes.iter().map(|&axis| case.name_axis(axis, shape)).collect());
    let (keep_dims, dtype) = (case.rng.bool(), asked.unwrap_or(reference::reduced_dtype(reduction, x.source.dtype())));

    let mut expected = expected(reduction, x, &axes, dtype);
    if keep_dims {
        expected.shape = (0..shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { shape[axis] }).collect();
    }
    let what = format!("{reduction:?} of {:?} over {named:?} as {asked:?}", x.source);
    let call = |out: Option<&Tensor>| {
        x.source.reduce(reduction, named.as_deref(), ReduceOptions { keep_dims, dtype: asked, out })
    };
    case.check(dtype, &expected, &what, call).await;
}

gpu_tests! {
    async fn sums_and_means() {
        for mut case in cases(18).await {
            let (shape, reduction) = (case.lines(), case.one_of(&[Sum, Sum, Mean]));
            let (x, asked) = terms(&mut case, &shape, if reduction == Sum { &REAL[1..12] } else { &FLOATS });
            check_reduction(&mut case, reduction, &x, asked).await;
        }
    }

    async fn extremes_and_truths() {
        for mut case in cases(13).await {
            let (shape, dtype) = (case.lines(), REAL[case.seed as usize % 13]);
            let (reduction, draw) = (
                case.one_of(&[Min, Min, Max, Max, Any, All]),
                case.one_of(&[Draw::Specials, Draw::Sparse, Draw::Bits]),
            );
            let x = case.source(&shape, dtype, draw);
            check_reduction(&mut case, reduction, &x, None).await;
        }
    }

    async fn running_sums() {
        for mut case in cases(12).await {
            let shape = case.lines();
            let (x, asked) = terms(&mut case, &shape, &REAL[1..12]);
            let (axis, named) = case.axis_or_all(&shape);
            let dtype = asked.unwrap_or(reference::reduced_dtype(Sum, x.source.dtype()));
            let expected = sums(&x, dtype, |terms, dtype| match axis {
                Some(axis) => reference::cumsum(terms, dtype, axis),
                None => reference::cumsum(&line(terms.items.clone()), dtype, 0),
            });
            let what = format!("{:?} along {named:?} as {asked:?}", x.source);
            case.check(dtype, &expected, &what, |out| x.source.cumsum(named, asked, out)).await;
        }
    }

    async fn long_chains_are_added_in_smaller_batches() {
        for mut case in cases(6).await {
            let shape = case.lines();
            let halves = case.view(&shape, DType::Int8, Draw::Ties).mirrored().cast(DType::Float16);
            let x = (0..4).fold(halves, |chain, _| chain.with_scalar(BinaryOp::Add, 1.0));
            check_reduction(&mut case, Sum, &x, Some(DType::Float32)).await;
            let (axis, dtype) = (case.rng.usize(..shape.len()), DType::Int32);
            let expected = sums(&x, dtype, |terms, dtype| reference::cumsum(terms, dtype, axis));
            case.check(dtype, &expected, "cumsum", |out| x.source.cumsum(Some(axis as i64), Some(dtype), out)).await;
        }
    }

    async fn a_mean_of_32_bit_integers_adds_them_exactly() {
        let gpu = gpu().await;
        let mean = async |x: Tensor| x.reduce(Mean, None, Default::default()).unwrap().read::<f32>().await.unwrap();
        assert_eq!(mean(gpu.from_slice(&[16_777_217i32, -16_777_216], &[2]).unwrap()).await, [0.5]);
        assert_eq!(mean(gpu.from_slice(&[u32::MAX; 8192], &[8192]).unwrap()).await, [u32::MAX as f32]);
    }

    async fn minus_zero_is_below_zero_wherever_it_is() {
        let gpu = gpu().await;
        for (usual, reduction) in [(0f32, Min), (-0.0, Max)] {
            let values: Vec<f32> = (0..300 * 300).map(|i| if i % 301 == 0 { -usual } else { usual }).collect();
            let found = gpu.from_slice(&values, &[300, 300]).unwrap().reduce(reduction, Some(&[1]), Default::default());
            assert_reads(&found.unwrap(), &line(vec![(-usual).to_bits().into(); 300]), &format!("{reduction:?}")).await;
        }
    }

    async fn empty_axes_follow_numpy() {
        let gpu = gpu().await;
        let x = Mirrored {
            source: gpu.zeros(&[3, 0], DType::Float32).unwrap().lazy(),
            array: Array { shape: vec![3, 0], items: vec![] },
        };
        for (reduction, axes) in Reduction::ALL
            .into_iter()
            .flat_map(|reduction| [&[0][..], &[1], &[0, 1], &[]].map(|axes| (reduction, axes)))
        {
            let result = x.source.reduce(reduction, Some(&signed(axes)), Default::default());
            if matches!(reduction, Min | Max) && axes.contains(&1) {
                assert_refused(result, Code::InvalidDimensions, "[3, 0]");
                continue;
            }
            let expected = expected(reduction, &x, axes, reference::reduced_dtype(reduction, DType::Float32));
            assert_allowed(&result.unwrap(), &expected, &format!("{reduction:?} over {axes:?}")).await;
        }
        let out = gpu.from_slice(&[7f32; 3], &[3]).unwrap();
        x.source.sum(Some(&[1]), ReduceOptions { out: Some(&out), ..Default::default() }).unwrap();
        assert_eq!(out.read::<f32>().await.unwrap(), [0.0; 3]);
        assert_reads(&x.source.cumsum(Some(1), None, None).unwrap(), &x.array, "cumsum").await;
        assert_reads(&x.source.cumsum(None, None, None).unwrap(), &line(vec![]), "flat cumsum").await;
    }

    async fn float_sums_have_the_same_bits_on_any_kernels_and_every_run() {
        let gpus = [gpu_running(Kernels::General, TUNED).await, gpu_with(TUNED).await];
        let shapes: [(&[usize], i64); 6] =
            [(&[40_001], 0), (&[5, 4099], 1), (&[4099, 5], 0), (&[700, 24], 1), (&[64, 256], 0), (&[9, 130, 12], 1)];
        for (seed, (shape, axis)) in (0..seeds(6)).zip(shapes.into_iter().cycle()) {
            let mut results = Vec::new();
            for gpu in gpus.iter().chain(&gpus) {
                let (rng, dtype) =
                    (&mut Rng::with_seed(seed), if seed % 5 == 4 { DType::Float16 } else { DType::Float32 });
                let values = Draw::Spread.array(rng, shape, dtype);
                let x = place_values(gpu, rng, &values, dtype).view.source;
                let sum = x.sum(Some(&[axis]), Default::default()).unwrap().read_bytes().await.unwrap();
                results.push([sum, x.cumsum(Some(axis), None, None).unwrap().read_bytes().await.unwrap()].concat());
            }
            results
                .iter()
                .for_each(|result| assert_same(result, &results[0], &format!("seed {seed}, {shape:?} along {axis}")));
        }
    }

    #[cfg(not(target_arch = "wasm32"))]
    async fn sums_of_33_million_floats_are_within_a_hundred_thousandth() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(3));
        let random: Vec<f32> = (0..1 << 25).map(|_| rng.f32()).collect();
        let sources = [
            (gpu.from_slice(&random, &[1 << 25]).unwrap().lazy(), random.iter().map(|&x| f64::from(x)).sum()),
            (gpu.constant(0.1, &[1 << 25], DType::Float32).unwrap(), f64::from(0.1f32) * f64::from(1 << 25)),
        ];
        for (x, exact) in sources {
            let sum = async |x: &restride::Source, axis| {
                x.sum(Some(&[axis]), Default::default()).unwrap().read::<f32>().await.unwrap()
            };
            let (whole, columns) = (sum(&x, 0).await, sum(&x.reshape(&[-1, 2]).unwrap(), 0).await);
            let last =
                x.cumsum(None, None, None).unwrap().slice(&[Slice::Index(-1)]).unwrap().read::<f32>().await.unwrap();
            for (got, what) in [(whole[0], "sum"), (columns[0] + columns[1], "columns"), (last[0], "cumsum")] {
                assert!((f64::from(got) / exact - 1.0).abs() < 1e-5, "{what} is {got}, not {exact}");
            }
            assert_eq!(sum(&x, 0).await, whole);
        }
    }

    async fn a_softmax_sum_allocates_nothing_of_its_sources_size() {
        for (rows, columns) in [(2, 50_000), (100, 1000)] {
            let gpu = gpu().await;
            let logits: Vec<f32> = (0..rows * columns).map(|i| (i % 50) as f32 / 8.0).collect();
            let x = gpu.from_slice(&logits, &[rows, columns]).unwrap();
            let held = || gpu.memory().live_bytes + gpu.memory().cached_bytes;
            let before = held();
            let m = x.max(Some(&[-1]), ReduceOptions { keep_dims: true, ..Default::default() }).unwrap();
            let sum = x.sub(&m).unwrap().exp().unwrap().sum(Some(&[-1]), Default::default()).unwrap();
            assert!(held() - before < rows * columns / 4, "{} bytes for {x:?}", held() - before);
            let exact = (0..50).map(|below| (f64::from(-below) / 8.0).exp()).sum::<f64>() * (columns / 50) as f64;
            let expected = Array::from_fn(&[rows as usize], |_| Allowed::near(exact, 1e-5 * exact, DType::Float32));
            assert_allowed(&sum, &expected, "the sums").await;
        }
    }

    async fn a_result_may_overwrite_its_source() {
        for limits in [Limits::DEFAULT, TINY] {
            let gpu = gpu_with(limits).await;
            let mut values = random_array(&mut Rng::with_seed(4), &[3, 2500], DType::Int16);
            let (x, dtype) = (upload(&gpu, &values, DType::Int16), Some(DType::Int16));
            x.flip(1).unwrap().cumsum(Some(1), dtype, Some(&x)).unwrap();
            values = reference::cumsum(&values.pick(1, &(0..2500).rev().collect::<Vec<_>>()), DType::Int16, 1);
            assert_reads(&x, &values, "cumsum").await;

            let row = x.slice(&[Slice::Index(0)]).unwrap().flip(0).unwrap();
            x.sum(Some(&[0]), ReduceOptions { dtype, out: Some(&row), ..Default::default() }).unwrap();
            assert_reads(&row, &reference::reduce(Sum, &values, DType::Int16, &[0]), "sum").await;
        }
    }

    async fn bad_arguments_are_refused() {
        let gpu = gpu().await;
        let (of, plain) = (|dtype| gpu.zeros(&[2, 3], dtype).unwrap(), ReduceOptions::default);
        assert_refused(of(DType::Float64).sum(None, plain()), Code::Unsupported, "float64");
        assert_refused(of(DType::Complex64).mean(None, plain()), Code::Unsupported, "complex64");
        assert_refused(of(DType::Complex64).max(None, plain()), Code::Unsupported, "complex64");
        assert_refused(of(DType::Float64).cumsum(None, None, None), Code::Unsupported, "float64");
        assert_refused(of(DType::Int8).sum(Some(&[2]), plain()), Code::InvalidArgument, "2");
        assert_refused(of(DType::Int8).sum(Some(&[1, -1]), plain()), Code::InvalidArgument, "1");
        assert_refused(of(DType::Int8).cumsum(Some(1), None, Some(&of(DType::Int8))), Code::DtypeMismatch, "int64");
        assert_refused(
            of(DType::Int8).max(Some(&[1]), ReduceOptions { out: Some(&of(DType::Int8)), ..plain() }),
            Code::InvalidDimensions,
            "[2]",
        );
    }
}
