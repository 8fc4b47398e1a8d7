//! Rows that end inside a thread's block, in dense tensors whose neighbours must stay as they are.

use crate::draw::Draw;
use crate::harness::*;
use crate::random::Mirrored;
use fastrand::Rng;
use restride::BinaryOp::{Add, Mul};
use restride::reference::{self, Array};
use restride::{DType, Gpu, ReduceOptions, Reduction, Stored, Strided, Tensor};

const WIDTHS: [DType; 3] = [DType::Uint8, DType::Int16, DType::Int32];

fn dense(gpu: &Gpu, rng: &mut Rng, shape: &[usize], dtype: DType) -> Mirrored<u128, Stored> {
    let array = Draw::Bits.array(rng, shape, dtype);
    Mirrored { source: upload(gpu, &array, dtype), array }
}

/// Has a call fill rows that lie `pitch` apart among random bits, and checks all of the buffer.
async fn check_rows(gpu: &Gpu, expected: &Array<u128>, dtype: DType, pitch: usize, call: impl FnOnce(&Tensor)) {
    let [rows, length] = expected.shape[..] else { panic!("rows have two axes") };
    let mut whole = dense(gpu, &mut Rng::with_seed(0), &[(rows + 8) * pitch], dtype);
    let strided = Strided { strides: Some(&[pitch as i64, 1]), offset: None };
    call(&whole.source.as_strided(&signed(&expected.shape), strided).unwrap());
    for (row, items) in expected.items.chunks(length).enumerate() {
        whole.array.items[row * pitch..][..length].copy_from_slice(items);
    }
    assert_reads(&whole.source, &whole.array, &format!("{rows} rows of {length} {dtype}, {pitch} apart")).await;
}

gpu_tests! {
    async fn inputs_in_both_orders_with_an_odd_count_of_rows() {
        let (gpu, rng) = (gpu_with(TUNED).await, &mut Rng::with_seed(1));
        for (dtype, [rows, length]) in WIDTHS.into_iter().zip([[77, 100], [35, 66], [21, 55]]) {
            let turned = dense(&gpu, rng, &[length, rows], dtype).permute(&[1, 0]);
            let sum = dense(&gpu, rng, &[rows, length], dtype).binary(Add, &turned);
            check_rows(&gpu, &sum.array, dtype, length, |out| {
                assert_eq!(gpu.explain(out, &sum.source).unwrap()[0].kernel, "blocks");
                out.set(&sum.source).unwrap();
            })
            .await;
        }
    }

    async fn odd_rows_with_a_scale_for_each_and_a_bias_along_them() {
        let (gpu, rng) = (gpu_with(TUNED).await, &mut Rng::with_seed(2));
        for (dtype, pitch) in WIDTHS.into_iter().zip([77, 80, 77]) {
            let [x, scale, bias] = [[45, 77], [45, 1], [1, 77]].map(|shape| dense(&gpu, rng, &shape, dtype));
            let chain = x.binary(Mul, &scale).binary(Add, &bias);
            check_rows(&gpu, &chain.array, dtype, pitch, |out| {
                assert_eq!(gpu.explain(out, &chain.source).unwrap()[0].kernel, "gather-runs");
                out.set(&chain.source).unwrap();
            })
            .await;
        }
    }

    async fn reductions_into_rows_that_end_or_start_inside_a_word() {
        let (gpu, rng) = (gpu_with(TUNED).await, &mut Rng::with_seed(3));
        for dtype in WIDTHS {
            let x = dense(&gpu, rng, &[5, 3, 37], dtype);
            let greatest = reference::reduce(Reduction::Max, &x.array, dtype, &[1]);
            for pitch in [39, 40, 48] {
                check_rows(&gpu, &greatest, dtype, pitch, |out| {
                    let options = ReduceOptions { out: Some(out), ..Default::default() };
                    x.source.reduce(Reduction::Max, Some(&[1]), options).unwrap();
                })
                .await;
            }
        }
    }

    async fn rows_are_put_with_repeats_in_a_count_that_is_odd() {
        let (gpu, rng) = (gpu_with(TUNED).await, &mut Rng::with_seed(4));
        // Few indices into many rows share the slots of a hash table, and many into few each have their own.
        for (dtype, [count, rows, pitch]) in WIDTHS.into_iter().zip([[23, 9, 48], [7, 200, 37], [23, 9, 40]]) {
            let [table, source] = [rows, count].map(|rows| dense(&gpu, rng, &[rows, 37], dtype));
            let picks = Array::from_fn(&[count], |_| rng.i64(0..5) * (rows as i64 / 5));
            let indices = upload(&gpu, &picks.map(|pick| pick as u128), DType::Int32);
            let mut expected = table.array.clone();
            reference::put(&mut expected, &picks, &source.array, Some(0));
            check_rows(&gpu, &expected, dtype, pitch, |out| {
                out.set(&table.source).unwrap();
                out.put(&indices, &source.source, Some(0)).unwrap();
            })
            .await;
        }
    }
}
