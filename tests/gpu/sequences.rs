//! Random sequences of allocate, view, set, write, dispose and read, with aliasing and small limits.

use crate::harness::*;
use crate::random::{Mirrored, place};
use fastrand::Rng;
use restride::reference::Array;
use restride::{Code, DType, Kernels, Limits, Stored, Strided};
use std::pin::Pin;

type View = (usize, Mirrored<usize, Stored>);

/// A view of the same shape as `like`, cut from the start of another if it has room.
fn fitted(view: &Mirrored<usize, Stored>, like: &[usize]) -> Option<Mirrored<usize, Stored>> {
    let fits =
        view.array.shape.len() == like.len() && view.array.shape.iter().zip(like).all(|(own, wanted)| own >= wanted);
    let whole = Mirrored { source: view.source.clone(), array: view.array.clone() };
    fits.then(|| {
        like.iter().enumerate().fold(whole, |view, (axis, &extent)| view.slice(axis, None, Some(extent as i64), 1))
    })
}

async fn check(kernels: Kernels, dtype: DType, seed: u64, operations: u64) {
    let gpu = gpu_running(kernels, Limits { binding_bytes: 1024, small_bytes: 900, ..TINY }).await;
    let rng = &mut Rng::with_seed(seed);
    // What each buffer holds, until it is disposed.
    let mut buffers: Vec<Option<Vec<u128>>> = Vec::new();
    let mut views: Vec<View> = Vec::new();
    let mut reads: Vec<Pin<Box<dyn Future<Output = ()>>>> = Vec::new();
    let mut aliased = 0;
    for step in 0..operations {
        if views.len() < 4 || rng.u32(..12) == 0 {
            let shape = [rng.usize(1..24), rng.usize(1..24)];
            let mut placed = place(&gpu, rng, &shape, dtype);
            if rng.bool() {
                let size = shape[0] * shape[1];
                placed.view = Mirrored {
                    source: gpu.zeros(&signed(&shape), dtype).unwrap(),
                    array: Array { shape: shape.into(), items: (0..size).collect() },
                };
                placed.contents = vec![0; size];
            }
            views.push((buffers.len(), placed.view));
            buffers.push(Some(placed.contents));
        }
        let (picked, other) = (rng.usize(..views.len()), rng.usize(..views.len()));
        let ((owner, view), (other_owner, other)) = (&views[picked], &views[other]);
        let Some(contents) = &buffers[*owner] else {
            assert_refused(view.source.copy(), Code::Disposed, "disposed");
            views.swap_remove(picked);
            continue;
        };
        let values = view.array.map(|position| contents[position]);
        match rng.u32(..20) {
            0..4 => views.push((*owner, view.rearrange(rng, false))),
            4..12 => {
                let Some(contents) = &mut buffers[*other_owner] else { continue };
                let Some(dst) = fitted(other, &values.shape) else { continue };
                dst.source.set(&view.source).unwrap();
                dst.array.items.iter().zip(values.items).for_each(|(&position, value)| contents[position] = value);
                aliased += u64::from(owner == other_owner);
            }
            12..14 => {
                let bytes = random_bytes(rng, values.items.len() * width(dtype));
                view.source.write_bytes(&bytes, Strided::default()).unwrap();
                let contents = buffers[*owner].as_mut().unwrap();
                view.array
                    .items
                    .iter()
                    .zip(elements(&bytes, dtype))
                    .for_each(|(&position, value)| contents[position] = value);
            }
            14 => {
                view.source.dispose();
                buffers[*owner] = None;
            }
            _ => {
                let read = view.source.read_bytes();
                reads.push(Box::pin(async move {
                    assert_same(
                        &elements(&read.await.unwrap(), dtype),
                        &values.items,
                        &format!("{dtype}, seed {seed}, step {step}"),
                    )
                }));
            }
        }
        if views.len() > 12 {
            views.swap_remove(rng.usize(..views.len()));
        }
        if reads.len() == 100 {
            for read in reads.drain(..) {
                read.await;
            }
        }
    }
    for read in reads {
        read.await;
    }
    gpu.synchronize().await.unwrap();
    assert!(aliased > operations / 50);
    drop(views);
    assert_eq!(gpu.memory().live_bytes, 0);
}

gpu_tests! {
    async fn a_few_thousand_operations() {
        for dtype in ONE_OF_EACH_WIDTH {
            check(Kernels::Tuned, dtype, 1, 1000).await;
        }
    }

    async fn a_few_thousand_operations_as_kernels_compile() {
        for dtype in ONE_OF_EACH_WIDTH {
            check(Kernels::Auto, dtype, 3, 1000).await;
        }
    }
}

/// A million operations, in parts that run side by side.
mod a_million_operations {
    use super::*;

    macro_rules! fifths {
        ($($name:ident: $dtype:ident),*) => {
            gpu_tests! {
                $(#[ignore = "takes minutes"]
                async fn $name() {
                    check(Kernels::Auto, DType::$dtype, 2, 200_000).await;
                })*
            }
        };
    }

    fifths!(one_byte: Int8, two_bytes: Float16, four_bytes: Float32, eight_bytes: Int64, sixteen_bytes: Complex128);
}
