//! Seeded plans of every consumer, checked without a GPU: their limits, and the form of their WGSL.

use super::cumsum::{Cumsum, FlatNonzero};
use super::extrema::ArgExtremum;
use super::histogram::Histogram;
use super::indexing::Indexing;
use super::put::Put;
use super::reduce::Reduce;
use super::resize::{Resize, ResizeOptions};
use super::topk::TopK;
use super::{Fill, Job, Operation, Outline};
use crate::dtype::DType;
use crate::error::Result;
use crate::plan::coverage::{TINY, TUNED, assert_is_tidy, assert_suits_safari, random_case};
use crate::plan::{Plan, Tuning};
use crate::source::{Expr, Extremum, Filter, Memory, Reduction, View};
use fastrand::Rng;
use std::collections::{BTreeSet, HashSet};

pub(super) fn tensor(id: i64, Outline { shape, dtype }: Outline) -> Expr {
    View::dense(Memory::padded(id, shape.iter().product::<i64>() * dtype.width()), dtype, &shape).expr()
}

pub(super) fn produce(plan: &mut Plan, operation: impl Operation, source: &Expr) -> Result<()> {
    let dst = tensor(100, operation.outline(&[source])?);
    Fill(operation).record(plan, &[&dst, source])
}

pub(super) fn produce_two(plan: &mut Plan, job: &dyn Job, [first, second]: [Outline; 2], source: &Expr) -> Result<()> {
    job.record(plan, &[&tensor(100, first), &tensor(101, second), source])
}

fn consume(plan: &mut Plan, seed: u64) -> Result<()> {
    let ((dst, source), rng) = (random_case(seed), &mut Rng::with_seed(seed));
    let axis = rng.i64(0..source.shape.len().max(1) as i64);
    let some_axis = rng.bool().then_some(axis);
    match seed % 8 {
        0 => {
            let (reduction, axes) = (Reduction::ALL[rng.usize(..6)], some_axis.map(|axis| vec![axis]));
            produce(plan, Reduce { reduction, axes, keep_dims: false, dtype: None }, &source)
        }
        1 => produce(plan, ArgExtremum { extremum: Extremum::Min, axis: some_axis, keep_dims: true }, &source),
        2 => produce(plan, Cumsum { axis: some_axis, dtype: None }, &source),
        3 => produce(plan, Histogram::new(rng.i64(1..50), rng.bool().then_some([-3.0, 99.5]))?, &source),
        4 => {
            let options =
                ResizeOptions { filter: Filter::ALL[rng.usize(..4)], axes: [axis, axis - 1], ..Default::default() };
            produce(plan, Resize::new([rng.i64(1..40), rng.i64(1..40)], options)?, &source)
        }
        5 => {
            let job = TopK { count: rng.i64(1..40), axis, largest: rng.bool() };
            produce_two(plan, &job, job.outlines(&source)?, &source)
        }
        6 => {
            let job = FlatNonzero { fill: -1 };
            produce_two(plan, &job, job.outlines(&source, None)?, &source)
        }
        _ => {
            let indices = tensor(100, Outline { shape: source.shape.clone(), dtype: DType::Int32 });
            Put { indexing: Indexing::AlongAxis(axis), is_checked: false }
                .record(plan, &[&dst.expr(), &indices, &source])
        }
    }
}

#[test]
fn consumers_keep_to_the_limits_in_tidy_wgsl_that_suits_safari() {
    let (mut names, mut shaders) = (BTreeSet::new(), HashSet::new());
    for seed in 0..640 {
        let is_small = random_case(seed).1.size() < 5000;
        let limits = if is_small && seed / 8 % 2 == 0 { TINY } else { TUNED };
        let mut plan = Plan::new(limits, if seed / 16 % 3 == 0 { Tuning::GENERAL } else { Tuning::TUNED });
        // A shape or a dtype that the call refuses records nothing.
        _ = consume(&mut plan, seed);
        for dispatch in plan.recording.dispatches() {
            assert!(
                dispatch.grid.iter().all(|&count| (1..=limits.workgroups_per_axis).contains(&count.into())),
                "seed {seed}"
            );
            let mut windows = dispatch.arguments.iter().flat_map(|argument| argument.window);
            assert!(windows.all(|window| window.bytes <= limits.binding_bytes), "seed {seed}");
            if dispatch.piece.is_none() && shaders.insert(dispatch.shader.clone()) {
                let program = dispatch.shader.program();
                assert!(program.bindings.len() <= limits.storage_buffers, "seed {seed}");
                assert_is_tidy(&program.wgsl);
                assert_suits_safari(&program.wgsl);
                assert_compiles(&program.wgsl);
                names.insert(dispatch.shader.name());
            }
        }
    }
    assert_eq!(names, ["claim", "compact", "count", "reduce", "resample", "scan", "scatter", "select"].into());
}

fn assert_compiles(wgsl: &str) {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
    let mut validator = naga::valid::Validator::new(Default::default(), Default::default());
    validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
}
