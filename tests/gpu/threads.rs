//! Natively, handles cross threads and waiting blocks none of the caller's.

use crate::harness::*;
use restride::{Code, DType, Error, Gpu, Kernel, Kernels, Limits, Options, Program, Source, Tensor};
use std::task::{Context, Waker};

const fn is_send_and_sync<T: Send + Sync>() {}
const _: () = is_send_and_sync::<(Gpu, Tensor, Source, Kernel, Program<Tensor>)>();

#[pollster::test]
async fn threads_share_a_context() {
    let gpu = &gpu_running(Kernels::Auto, Limits::DEFAULT).await;
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                let x = gpu.from_slice(&[thread, 10], &[2]).unwrap();
                let program = gpu.record(|| x.set(&x.flip(0)?.add(1)?)).unwrap();
                for round in 1..50 {
                    (0..2).for_each(|_| program.run().unwrap());
                    assert_eq!(pollster::block_on(x.read::<i32>()).unwrap(), [thread + 2 * round, 10 + 2 * round]);
                }
            });
        }
    });
    assert_eq!(gpu.memory().live_bytes, 0);
}

#[pollster::test]
async fn polling_a_read_does_not_wait_for_the_gpu() {
    let gpu = gpu().await;
    let ramp = gpu.counting(0, 1, &[2048, 2048], DType::Int32).unwrap().copy().unwrap();
    let mut pending = 0;
    for _ in 0..5 {
        ramp.set(&ramp.permute(&[1, 0]).unwrap()).unwrap();
        let mut read = std::pin::pin!(ramp.read::<i32>());
        if read.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            pending += 1;
            assert_eq!(read.await.unwrap()[2049], 2049);
        }
    }
    assert!(pending > 0);
}

#[pollster::test]
async fn an_app_that_never_reads_hears_of_a_bad_index() {
    let (tell, heard) = std::sync::mpsc::channel();
    let on_error = Box::new(move |error: &Error| _ = tell.send(error.code()));
    let gpu = Gpu::with_options(Options { on_error, ..Options::default() }).await.unwrap();
    let (x, indices) = (gpu.from_slice(&[1, 2, 3], &[3]).unwrap(), gpu.from_slice(&[7], &[1]).unwrap());
    x.take(&indices, Some(0), None).unwrap();
    (0..100).for_each(|_| gpu.flush());
    assert_eq!(heard.recv_timeout(std::time::Duration::from_secs(300)), Ok(Code::OutOfBounds));
}
