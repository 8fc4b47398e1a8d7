//! Plans of consumers at the ends of the limits, checked without a GPU: they exist, and their memory is bounded.

use super::coverage::{produce, produce_two, tensor};
use super::cumsum::{Cumsum, FlatNonzero};
use super::histogram::Histogram;
use super::indexing::Indexing;
use super::put::Put;
use super::reduce::Reduce;
use super::resize::{Resize, ResizeOptions};
use super::topk::TopK;
use super::{Job, Outline};
use crate::dtype::DType::{self, Float32, Int32, Uint8};
use crate::error::{Code, Result};
use crate::layout::Layout;
use crate::limits::Limits;
use crate::plan::{Plan, Tuning};
use crate::recording::{Recording, Temporary};
use crate::source::{BinaryOp, Expr, Reduction};

fn stored(dtype: DType, shape: &[i64]) -> Expr {
    tensor(1, Outline { shape: shape.into(), dtype })
}

fn transposed(source: &Expr) -> Expr {
    source.with_axis_last(source.shape.len() - 2).unwrap()
}

fn record(work: &dyn Fn(&mut Plan) -> Result<()>) -> Result<Recording> {
    let mut plan = Plan::new(Limits::DEFAULT, Tuning::TUNED);
    work(&mut plan).map(|()| plan.recording)
}

#[track_caller]
fn assert_needs_at_most(mebibytes: i64, work: &dyn Fn(&mut Plan) -> Result<()>) {
    let recording = record(work).unwrap();
    let bytes =
        || recording.temporaries.iter().map(|own| if let Temporary::Buffer { bytes } = own { *bytes } else { 0 });
    assert!(bytes().all(|bytes| bytes <= Limits::DEFAULT.buffer_bytes));
    assert!(bytes().sum::<i64>() <= mebibytes << 20, "{} MiB", bytes().sum::<i64>() >> 20);
}

fn topk(plan: &mut Plan, source: &Expr, count: i64, axis: i64) -> Result<()> {
    let job = TopK { count, axis, largest: true };
    produce_two(plan, &job, job.outlines(source)?, source)
}

fn flatnonzero(plan: &mut Plan, source: &Expr) -> Result<()> {
    let job = FlatNonzero { fill: 0 };
    produce_two(plan, &job, job.outlines(source, Some(5))?, source)
}

#[test]
fn work_in_turns_needs_the_memory_of_one() {
    assert_needs_at_most(100, &|plan| topk(plan, &stored(Float32, &[1 << 24]), 8192, 0));
    let (indices, one) =
        (Expr::constant(0.into(), &[1 << 30], Int32).unwrap(), Expr::constant(1.into(), &[], Float32).unwrap());
    let put = Put { indexing: Indexing::Flat, is_checked: false };
    assert_needs_at_most(100, &|plan| put.record(plan, &[&stored(Float32, &[8]), &indices, &one]));
}

#[test]
fn no_temporary_passes_a_buffer_for_a_tensor_that_fits_one() {
    let max = || Reduce { reduction: Reduction::Max, axes: Some(vec![0]), keep_dims: false, dtype: None };
    assert_needs_at_most(200, &|plan| produce(plan, max(), &stored(Uint8, &[3, 8000, 8000])));
    assert_needs_at_most(200, &|plan| topk(plan, &stored(Float32, &[1024, 40_000]), 1, 0));
    assert_needs_at_most(100, &|plan| topk(plan, &stored(Uint8, &[1 << 28]), 200, 0));
    let cumsum = || Cumsum { axis: Some(0), dtype: Some(Uint8) };
    assert_needs_at_most(300, &|plan| produce(plan, cumsum(), &stored(Uint8, &[4, 64_000_000])));
    assert_needs_at_most(260, &|plan| flatnonzero(plan, &transposed(&stored(Uint8, &[2, 128_000_000]))));
}

#[test]
fn a_plans_own_axes_may_pass_the_highest_rank() {
    let source = transposed(&stored(Float32, &[&[1; 30][..], &[2, 3]].concat()));
    assert_needs_at_most(1, &|plan| topk(plan, &source, 2, -1));
    assert_needs_at_most(1, &|plan| flatnonzero(plan, &source));
    assert_needs_at_most(1, &|plan| produce(plan, Cumsum { axis: None, dtype: None }, &source));
}

#[test]
fn no_dispatch_counts_past_an_int32() {
    let ones = Expr::constant(1.into(), &[(1 << 31) + (1 << 22)], Uint8).unwrap();
    let recording = record(&|plan| produce(plan, Histogram::new(2, Some([0.0, 4.0]))?, &ones)).unwrap();
    assert_eq!(recording.dispatches().filter(|dispatch| dispatch.shader.name() == "count").count(), 4);
}

#[test]
fn a_resize_keeps_each_input_in_a_binding_and_each_loop_short() {
    let far = transposed(&stored(Uint8, &[4, 1 << 26])).narrow(0, 0, 2);
    let both = tensor(2, Outline { shape: vec![2, 4], dtype: Uint8 }).binary(BinaryOp::Add, &far).unwrap();
    let options = ResizeOptions { region: Some([3.5, 0.0, 4.0, 2.0]), ..Default::default() };
    assert_needs_at_most(1, &|plan| produce(plan, Resize::new([2, 3], options)?, &both));
    let refusal =
        record(&|plan| produce(plan, Resize::new([1, 1], Default::default())?, &stored(Float32, &[1, 300_000])));
    assert_eq!(refusal.err().map(|error| error.code()), Some(Code::LimitExceeded));
}

#[test]
fn a_view_that_would_take_endless_passes_is_refused() {
    let whole = stored(Uint8, &[1 << 28]).view().unwrap();
    let overlapping = whole.as_strided(Layout::new(&[2; 26], Some(&[10_000_000; 26]), 0).unwrap()).unwrap().expr();
    let sum = || Reduce { reduction: Reduction::Sum, axes: None, keep_dims: false, dtype: None };
    assert_eq!(
        record(&|plan| produce(plan, sum(), &overlapping)).err().map(|error| error.code()),
        Some(Code::LimitExceeded)
    );
}
