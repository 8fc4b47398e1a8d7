//! Seeded random views and source trees.

use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, check_batches, place, shape, typical};
use crate::trees::Grower;
use fastrand::Rng;
use restride::reference::Array;
use restride::{Code, DType, Family, Gpu, Kernels, Limits, Strided};
use std::collections::BTreeSet;

/// Under `Auto` the first batch is general, the second asks for the tuned kernel, and the third takes it up.
fn batches(kernels: Kernels) -> &'static [usize] {
    if kernels == Kernels::Auto { &[1, 9, 1] } else { &[1] }
}

async fn check_views(kernels: Kernels, limits: Limits, dtype: DType, most_bytes: usize, count: u64, wanted: &[&str]) {
    check_views_on(&gpu_running(kernels, limits).await, batches(kernels), dtype, most_bytes, count, wanted).await;
}

/// Checks `count` chains of views, after a typical case for each of the families in `wanted`.
async fn check_views_on(gpu: &Gpu, batches: &[usize], dtype: DType, most_bytes: usize, count: u64, wanted: &[&str]) {
    let mut seen = BTreeSet::new();
    for seed in (0..rounds(8)).filter(|_| !wanted.is_empty()) {
        let rng = &mut Rng::with_seed(seed);
        let (shape, axes) = typical(rng, seed % 8);
        let array = random_array(rng, &shape, dtype);
        let turned = Mirrored { source: upload(gpu, &array, dtype), array }.permute(&axes);
        let copy = turned.source.copy().unwrap();
        seen.insert(gpu.explain(&copy, &turned.source).unwrap()[0].kernel);
        assert_reads(&copy, &turned.array, &format!("{shape:?} by {axes:?}")).await;
    }
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed * 16 + dtype as u64);
        let shape = shape(rng, most_bytes / width(dtype).min(4));
        let mut placed = place(gpu, rng, &shape, dtype);
        for _ in 0..rng.usize(..4) {
            placed.view = placed.view.rearrange(rng, true);
        }
        let what = format!("seed {seed}, strides {:?}", placed.view.source.strides());
        let mirrored = Mirrored { array: placed.values(), source: placed.view.source };
        seen.extend(check_batches(gpu, rng, &mirrored, batches, &what).await);
    }
    assert!(wanted.iter().all(|family| seen.contains(family)), "{dtype} reached only {seen:?}");
}

async fn check_trees(kernels: Kernels, limits: Limits, most_elements: usize, count: u64) {
    let gpu = gpu_running(kernels, limits).await;
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let (shape, dtype) = (shape(rng, most_elements), one_of(rng, &REAL));
        let mut source = Grower { gpu: &gpu, rng, draw: Draw::Bits }.tree(&shape, dtype, 3);
        for _ in 0..rng.usize(..3) {
            source = source.rearrange(rng, true);
        }
        check_batches(&gpu, rng, &source, batches(kernels), &format!("seed {seed}")).await;
    }
}

const NARROW: [&str; 8] =
    ["runs", "blocks", "short-axis", "staged", "tiles", "boxes", "gather-runs", "gather-elements"];
const WIDE: [&str; 8] = ["runs", "blocks", "tiles", "boxes", "gather-runs", "elements", "short-axis", "staged"];

gpu_tests! {
    async fn views_of_one_byte() {
        check_views(Kernels::Tuned, TUNED, DType::Int8, 40_000, seeds(60), &NARROW).await;
    }

    async fn views_of_two_bytes() {
        check_views(Kernels::Tuned, TUNED, DType::Float16, 80_000, seeds(60), &NARROW).await;
    }

    async fn views_of_four_bytes() {
        check_views(Kernels::Tuned, TUNED, DType::Float32, 160_000, seeds(60), &WIDE).await;
    }

    async fn views_of_eight_bytes() {
        check_views(Kernels::Tuned, TUNED, DType::Int64, 160_000, rounds(40), &WIDE[..6]).await;
    }

    async fn views_of_sixteen_bytes() {
        check_views(Kernels::Tuned, TUNED, DType::Complex128, 80_000, seeds(30), &["runs", "blocks", "tiles"]).await;
    }

    async fn small_views_use_the_general_kernels() {
        for dtype in ONE_OF_EACH_WIDTH {
            check_views(Kernels::Tuned, Limits::DEFAULT, dtype, 8000, seeds(40), &[]).await;
        }
    }

    async fn views_split_to_fit_tiny_limits() {
        for dtype in ONE_OF_EACH_WIDTH {
            check_views(Kernels::Tuned, TINY, dtype, 8000, seeds(10), &[]).await;
        }
    }

    async fn views_and_trees_on_general_kernels() {
        for (limits, count) in [(TUNED, 30), (TINY, 6)] {
            for dtype in ONE_OF_EACH_WIDTH {
                check_views(Kernels::General, limits, dtype, 40_000.min(limits.binding_bytes as usize * 4), seeds(count), &[]).await;
            }
        }
        check_trees(Kernels::General, TUNED, 10_000, seeds(45)).await;
    }

    async fn views_and_trees_as_tuned_kernels_take_over() {
        for dtype in ONE_OF_EACH_WIDTH {
            check_views(Kernels::Auto, TUNED, dtype, 80_000, seeds(12), &[]).await;
        }
        check_trees(Kernels::Auto, TUNED, 10_000, seeds(15)).await;
    }

    async fn views_on_each_family_wherever_it_can_run() {
        for (family, dtype) in Family::ALL.into_iter().zip(ONE_OF_EACH_WIDTH[..3].iter().cycle()) {
            check_views(Kernels::Forced(family), TUNED, *dtype, 20_000, seeds(9), &[]).await;
        }
    }

    async fn views_on_a_device_of_128_threads() {
        for (kernels, dtype) in [(Kernels::Tuned, DType::Float16), (Kernels::General, DType::Int8)] {
            let wanted = if kernels == Kernels::Tuned { &["blocks", "staged"][..] } else { &[] };
            check_views_on(&gpu_of_128_threads(kernels).await, &[1], dtype, 80_000, seeds(6), wanted).await;
        }
    }

    async fn source_trees() {
        check_trees(Kernels::Tuned, TUNED, 10_000, seeds(60)).await;
    }

    async fn source_trees_split_to_fit_tiny_limits() {
        check_trees(Kernels::Tuned, Limits { small_bytes: 1 << 20, ..TINY }, 1500, seeds(25)).await;
    }

    async fn any_strides_are_written_exactly_or_refused_as_overlapping() {
        for limits in [Limits::DEFAULT, TUNED] {
            let gpu = gpu_with(limits).await;
            let mut written = 0;
            for seed in 0..rounds(150) {
                let rng = &mut Rng::with_seed(seed);
                let dtype = ONE_OF_EACH_WIDTH[rng.usize(..3)];
                let shape: Vec<usize> = (0..rng.usize(1..4)).map(|_| rng.usize(1..6)).collect();
                let strides: Vec<i64> = shape.iter().map(|_| rng.i64(-24..25)).collect();
                let positions = Array::from_fn(&shape, |index| 300 + index.iter().zip(&strides).map(|(&i, stride)| i as i64 * stride).sum::<i64>());
                let (whole, bytes) = random_tensor(&gpu, rng, dtype, 600);
                let (mut contents, values) = (elements(&bytes, dtype), random_array(rng, &shape, dtype));
                let result = whole.as_strided(&signed(&shape), Strided::new(&strides, 300)).unwrap().set(&upload(&gpu, &values, dtype));
                if positions.items.iter().collect::<BTreeSet<_>>().len() < values.items.len() {
                    assert_refused(result, Code::InvalidArgument, "overlaps itself");
                } else {
                    result.unwrap();
                    positions.items.iter().zip(&values.items).for_each(|(&position, &value)| contents[position as usize] = value);
                    written += 1;
                }
                assert_reads(&whole, &line(contents), &format!("{dtype} {shape:?} {strides:?}")).await;
            }
            assert!(written > 50);
        }
    }
}
