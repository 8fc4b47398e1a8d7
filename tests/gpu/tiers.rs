//! Which kernel runs: general ones first, tuned ones later, a forced family, and tables of small copies.

use crate::harness::*;
use fastrand::Rng;
use restride::{Code, DType, Family, Gpu, Kernels, Limits, Strided, Tensor};

fn turned(gpu: &Gpu) -> Tensor {
    gpu.counting(0, 1, &[256, 128], DType::Int32).unwrap().copy().unwrap().permute(&[1, 0]).unwrap()
}

/// Ten calls have asked for the tuned kernel.
fn repeat(source: &Tensor) -> Tensor {
    let out = source.copy().unwrap();
    (0..9).for_each(|_| out.set(source).unwrap());
    out
}

async fn assert_turned(out: &Tensor) {
    let expected: Vec<i32> = (0..128 * 256).map(|i| i % 256 * 128 + i / 256).collect();
    assert_same(&out.read::<i32>().await.unwrap(), &expected, "the transpose");
}

gpu_tests! {
    async fn a_move_compiles_nothing_until_it_repeats() {
        let gpu = gpu_running(Kernels::Auto, TUNED).await;
        let source = turned(&gpu);
        let before = gpu.memory().pipelines;
        assert_turned(&source.copy().unwrap()).await;
        gpu.compiled().await.unwrap();
        assert_eq!(gpu.memory().pipelines, before);

        let out = repeat(&source);
        gpu.compiled().await.unwrap();
        out.set(&source).unwrap();
        assert_eq!(gpu.memory().pipelines, before + 1);
        assert_turned(&out).await;
    }

    async fn large_work_asks_for_its_tuned_kernel_sooner() {
        let gpu = gpu_running(Kernels::Auto, Limits::DEFAULT).await;
        // A program counts its calls as it records them, and runs nothing.
        let source = gpu.zeros(&[7 << 10, 1 << 12], DType::Int32).unwrap();
        for pipelines in 0..2 {
            gpu.record(|| source.permute(&[1, 0])?.copy()).unwrap().dispose();
            assert_eq!(gpu.memory().pipelines, pipelines);
            gpu.compiled().await.unwrap();
        }
    }

    async fn disposal_during_a_compile_leaves_nothing() {
        let gpu = gpu_running(Kernels::Auto, TUNED).await;
        let out = repeat(&turned(&gpu));
        gpu.dispose();
        assert_refused(gpu.compiled().await, Code::Disposed, "disposed");
        assert_refused(out.copy(), Code::Disposed, "disposed");
        assert_eq!((gpu.memory().pipelines, gpu.memory().live_bytes), (0, 0));
    }

    async fn a_forced_family_runs_and_says_why() {
        for family in [Family::Blocks, Family::Elements, Family::Tiles, Family::Boxes, Family::GatherRuns] {
            let gpu = gpu_running(Kernels::Forced(family), TUNED).await;
            let source = turned(&gpu);
            let out = source.copy().unwrap();
            let step = gpu.explain(&out, &source).unwrap().remove(0);
            assert_eq!((step.kernel, step.reason), (family.name(), "it was asked for"));
            assert_turned(&out).await;
        }
    }

    async fn small_copies_and_writes_keep_their_order_when_merged() {
        let gpu = gpu_running(Kernels::Auto, Limits::DEFAULT).await;
        for (seed, dtype) in (0..30).zip(ONE_OF_EACH_WIDTH.into_iter().cycle()) {
            let rng = &mut Rng::with_seed(seed);
            let side = [8, 40, 200][rng.usize(..3)];
            let made = [(); 2].map(|()| random_tensor(&gpu, rng, dtype, side * side));
            let mut contents = made.each_ref().map(|(_, bytes)| elements(bytes, dtype));
            for _ in 0..400 {
                let (rows, columns) = (rng.usize(1..8), rng.usize(1..8));
                let mut tile = |which: usize| {
                    let corner = rng.usize(..=side - rows) * side + rng.usize(..=side - columns);
                    let (shape, strides) = (signed(&[rows, columns]), [side as i64, 1]);
                    let view = made[which].0.as_strided(&shape, Strided::new(&strides, corner as i64)).unwrap();
                    (view, (0..rows * columns).map(move |i| corner + i / columns * side + i % columns))
                };
                let from = usize::from(seed % 2 == 1);
                let ((dst, places), (src, taken)) = (tile(0), tile(from));
                let values = if seed % 4 > 1 && rng.u32(..4) > 0 {
                    let bytes = random_bytes(rng, rows * columns * width(dtype));
                    dst.write_bytes(&bytes, Strided::default()).unwrap();
                    elements(&bytes, dtype)
                } else {
                    dst.set(&src).unwrap();
                    taken.map(|position| contents[from][position]).collect()
                };
                places.zip(values).for_each(|(position, value)| contents[0][position] = value);
            }
            assert_reads(&made[0].0, &line(contents[0].clone()), &format!("seed {seed}")).await;
        }
    }
}
