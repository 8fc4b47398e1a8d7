//! Calls that are recorded once and run many times.

use crate::harness::*;
use restride::{Code, Kernels, Limits};

gpu_tests! {
    async fn each_run_reads_its_tensors_as_they_are_then() {
        let gpu = gpu().await;
        let total = gpu.from_slice(&[1, 2, 3, 4], &[2, 2]).unwrap();
        let program = gpu.record(|| total.set(&total.permute(&[1, 0])?.mul(2)?)).unwrap();
        assert_eq!(total.read::<i32>().await.unwrap(), [1, 2, 3, 4]);
        (0..3).for_each(|_| program.run().unwrap());
        assert_eq!(total.read::<i32>().await.unwrap(), [8, 24, 16, 32]);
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
