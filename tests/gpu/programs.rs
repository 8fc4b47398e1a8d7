//! Calls that are recorded once and run many times.

use crate::harness::*;
use fastrand::Rng;
use restride::{Code, DType, Gpu, Kernels, Limits, Result, Tensor};

/// What each consumer makes of a square of bytes.
fn consume(gpu: &Gpu, x: &Tensor) -> Result<Vec<Tensor>> {
    let ((values, places), (positions, count)) = (x.topk(5, -1, true)?, x.gt(250)?.flatnonzero(Some(300), -1)?);
    let marks = gpu.zeros(x.shape(), DType::Uint8)?;
    marks.put_along_axis(&places, &values, -1)?;
    let shifted = gpu.from_slice(&[1f32, 0.0, 0.25, 0.0, 1.0, -2.0], &[1, 2, 3])?;
    Ok(vec![
        x.sum(Some(&[0]), Default::default())?,
        x.cumsum(None, None, None)?,
        x.histogram(16, Some([0.0, 256.0]), None)?,
        x.take_along_axis(&places, -1, None)?,
        x.resize([20, 30], Default::default(), None)?,
        x.warp(&shifted, [8, 8], Default::default(), None)?,
        marks,
        positions,
        count,
    ])
}

gpu_tests! {
    async fn each_run_reads_its_tensors_as_they_are_then() {
        let gpu = gpu().await;
        let total = gpu.from_slice(&[1, 2, 3, 4], &[2, 2]).unwrap();
        let program = gpu.record(|| total.set(&total.permute(&[1, 0])?.mul(2)?)).unwrap();
        assert_eq!(total.read::<i32>().await.unwrap(), [1, 2, 3, 4]);
        (0..3).for_each(|_| program.run().unwrap());
        assert_eq!(total.read::<i32>().await.unwrap(), [8, 24, 16, 32]);
    }

    async fn consumers_keep_nothing_between_runs_as_tuned_kernels_take_over() {
        let (gpu, plain) = (gpu_running(Kernels::Auto, TUNED).await, gpu_running(Kernels::General, TUNED).await);
        let x = gpu.zeros(&[96, 96], DType::Uint8).unwrap();
        let program = gpu.record(|| consume(&gpu, &x)).unwrap();
        for (seed, runs) in [(0, 1), (1, 9), (2, 1)] {
            let bytes = random_bytes(&mut Rng::with_seed(seed), 96 * 96);
            x.write(&bytes).unwrap();
            (0..runs).for_each(|_| program.run().unwrap());
            let expected = consume(&plain, &plain.from_slice(&bytes, x.shape()).unwrap()).unwrap();
            for (got, expected) in program.result().iter().zip(expected) {
                assert_same(
                    &got.read_bytes().await.unwrap(),
                    &expected.read_bytes().await.unwrap(),
                    &format!("{got:?}, seed {seed}"),
                );
            }
            gpu.compiled().await.unwrap();
        }
    }

    async fn a_program_owns_what_it_made() {
        let gpu = gpu().await;
        let x = gpu.from_slice(&[1, 2, 3], &[3]).unwrap();
        let before = gpu.memory().live_bytes;
        let program = gpu.record(|| x.flip(0)?.copy()).unwrap();
        program.run().unwrap();
        assert_eq!(program.result().read::<i32>().await.unwrap(), [3, 2, 1]);
        program.dispose();
        assert_refused(program.run(), Code::Disposed, "disposed");
        assert_eq!(gpu.memory().live_bytes, before);
    }

    async fn a_bad_index_in_an_encoded_program_reaches_what_is_computed_from_it() {
        let (gpu, queue) = gpu_and_queue(Kernels::Auto, Limits::DEFAULT).await;
        let (x, indices) = (gpu.from_slice(&[1, 2, 3], &[3]).unwrap(), gpu.from_slice(&[7], &[1]).unwrap());
        let program = gpu.record(|| x.take(&indices, Some(0), None)).unwrap();
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        program.encode(&mut encoder).unwrap();
        queue.submit([encoder.finish()]);
        assert_refused(program.result().mul(2).unwrap().read::<i32>().await, Code::OutOfBounds, "7");

        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        program.encode(&mut encoder).unwrap();
        queue.submit([encoder.finish()]);
        program.result().write(&[5]).unwrap();
        assert_eq!(program.result().read::<i32>().await.unwrap(), [5]);
    }

    async fn a_failed_recording_changes_nothing() {
        let gpu = gpu().await;
        let x = gpu.from_slice(&[1, 2, 3], &[3]).unwrap();
        let failed = gpu.record(|| x.set(&x.flip(0)?).and_then(|()| x.write(&[7, 8, 9])));
        assert_refused(failed, Code::InvalidArgument, "write");
        assert_eq!(x.read::<i32>().await.unwrap(), [1, 2, 3]);
    }
}
