//! Sources that share their destination's buffer. No chain here gives the same when it is applied twice.

use crate::cases::{Case, cases_on_each_family};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, Placed, lesser_shape, place};
use fastrand::Rng;
use restride::BinaryOp::{Add, Mul, Sub};
use restride::{DType, Kernels, Lazy, Stored};

const DTYPES: [DType; 6] = [DType::Uint8, DType::Int8, DType::Int16, DType::Float16, DType::Float32, DType::Int64];

fn drawn(case: &mut Case, shape: &[usize], dtype: DType) -> Placed {
    case.view(shape, dtype, if FLOATS.contains(&dtype) { Draw::Ties } else { Draw::Bits })
}

/// Stores a source in a part of a buffer, once, and compares all of the buffer.
async fn check_store(case: &mut Case, mut buffer: Placed, part: Mirrored<usize, Stored>, chain: Mirrored<u128, Lazy>) {
    let what = format!("{case}: {:?} at {}", chain.source, part.source.offset());
    case.perform(1, &what, || part.source.set(&chain.source));
    buffer.view = part;
    buffer.expect(&chain.array);
    buffer.assert_intact(&what).await;
}

fn values_of(buffer: &Placed, part: &Mirrored<usize, Stored>) -> Mirrored<u128, Lazy> {
    Mirrored { source: part.source.lazy(), array: part.array.map(|position| buffer.contents[position]) }
}

/// Two parts of one shape: halves, even and odd places, a shift that overlaps, or a part and its mirror image.
fn two_parts(case: &mut Case, whole: &Mirrored<usize, Stored>, axis: usize) -> [Mirrored<usize, Stored>; 2] {
    let extent = whole.array.shape[axis] as i64;
    let (half, shift) = (extent / 2, case.rng.i64(1..extent.min(6)));
    let mut parts = match case.rng.u32(..6) {
        0 | 1 => [(0, half, 1), (extent - half, extent, 1)],
        2 => [(0, 2 * half, 2), (1, 2 * half, 2)],
        3 => [(0, extent - shift, 1), (shift, extent, 1)],
        4 => [(0, half, 1), (0, 2 * half, 2)],
        _ => [(0, extent, 1), (0, extent, -1)],
    };
    case.rng.shuffle(&mut parts);
    parts.map(|(start, stop, step)| whole.slice(axis, Some(start), Some(stop), 1).slice(axis, None, None, step))
}

gpu_tests! {
    async fn a_view_is_updated_from_itself() {
        for mut case in cases_on_each_family(13).await {
            let ((shape, axes), dtype) = (case.turned_shape(), case.one_of(&DTYPES));
            let buffer = drawn(&mut case, &shape, dtype);
            let part = buffer.view.permute(&axes);
            let mut chain = values_of(&buffer, &part).with_scalar(Mul, 3.0);
            if case.rng.bool() {
                let other = lesser_shape(&mut case.rng, &part.array.shape);
                chain = chain.binary(Sub, &drawn(&mut case, &other, dtype).mirrored());
            }
            check_store(&mut case, buffer, part, chain).await;
        }
    }

    async fn one_part_of_a_buffer_is_computed_from_another() {
        for mut case in cases_on_each_family(26).await {
            let ((mut shape, _), dtype) = (case.turned_shape(), case.one_of(&DTYPES));
            let axis = case.rng.usize(..shape.len());
            shape[axis] = shape[axis].max(2);
            let buffer = drawn(&mut case, &shape, dtype);
            let [to, from] = two_parts(&mut case, &buffer.view, axis);
            let mut chain = values_of(&buffer, &from);
            if case.rng.bool() {
                chain = chain.binary(Add, &values_of(&buffer, &to));
            }
            check_store(&mut case, buffer, to, chain).await;
        }
    }

    async fn a_view_is_updated_from_its_own_transpose_or_row() {
        for mut case in cases_on_each_family(13).await {
            let (side, dtype) = (case.one_of(&[5, 16, 29, 32]), case.one_of(&DTYPES));
            let buffer = drawn(&mut case, &[2, side, side], dtype);
            let [first, second] = [0, 1].map(|half| buffer.view.slice(0, Some(half), Some(half + 1), 1));
            let from = match case.rng.u32(..3) {
                0 => first.permute(&[0, 2, 1]),
                1 => second.permute(&[0, 2, 1]),
                _ => first.slice(case.rng.usize(1..3), None, Some(1), 1),
            };
            let chain = values_of(&buffer, &first).binary(Sub, &values_of(&buffer, &from));
            check_store(&mut case, buffer, first, chain).await;
        }
    }

    async fn a_buffer_is_widened_and_narrowed_over_itself() {
        let gpu = gpu_with(TUNED).await;
        let values = Draw::Bits.array(&mut Rng::with_seed(1), &[6000], DType::Uint32);
        let words = upload(&gpu, &values, DType::Uint32);
        let bytes = words.view(DType::Uint8).unwrap().slice(&[(..6000).into()]).unwrap();
        bytes.set(&words.cast(DType::Uint8).unwrap()).unwrap();
        words.set(&bytes.cast(DType::Uint32).unwrap()).unwrap();
        assert_reads(&words, &values.map(|word| word & 0xff), "the low bytes").await;
    }

    async fn each_update_counts_once_as_a_tuned_kernel_takes_over() {
        let gpu = gpu_running(Kernels::Auto, TUNED).await;
        let mut buffer = place(&gpu, &mut Rng::with_seed(2), &[67, 131], DType::Int8);
        for calls in [1, 9, 2] {
            for _ in 0..calls {
                let chain = buffer.mirrored().with_scalar(Mul, 5.0).with_scalar(Add, 1.0);
                buffer.view.source.set(&chain.source).unwrap();
                buffer.expect(&chain.array);
            }
            buffer.assert_intact(&format!("after {calls} more")).await;
            gpu.compiled().await.unwrap();
        }
    }
}
