//! Seeded plans, checked without a GPU: their pieces, their limits, and the form of their WGSL.

use super::{Plan, Tuning};
use crate::dtype::DType;
use crate::kernels::Family;
use crate::layout::Layout;
use crate::layout::laws::random_view;
use crate::limits::Limits;
use crate::recording::Recording;
use crate::source::{BinaryOp, Expr, Memory, View};
use crate::tokens::Tokens;
use fastrand::Rng;
use std::collections::BTreeSet;

pub(crate) const TUNED: Limits = Limits { small_bytes: 0, ..Limits::DEFAULT };
pub(crate) const TINY: Limits = Limits { binding_bytes: 1024, storage_buffers: 4, workgroups_per_axis: 2, ..TUNED };

/// A view of this shape, in a buffer of its own with another order of axes, gaps and flips.
fn random_tensor(rng: &mut Rng, id: i64, shape: &[i64], dtype: DType) -> View {
    let mut order: Vec<usize> = (0..shape.len()).collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let (mut layout, mut stride) = (Layout { offset: [0, 0, 3][rng.usize(..3)], ..Layout::flat(shape) }, 1);
    for &axis in order.iter().rev() {
        stride *= [1, 1, 1, 1, 1, 2][rng.usize(..6)];
        layout.strides[axis] = stride;
        stride = stride * shape[axis] + [0, 0, 0, 5][rng.usize(..4)];
    }
    let layout = layout.flip(Some(&[0][..usize::from(rng.u32(..5) == 0)])).unwrap();
    View { memory: Memory::padded(id, (3 + stride) * dtype.width()), dtype, layout, atomic: false }
}

pub(crate) fn random_case(seed: u64) -> (View, Expr) {
    let rng = &mut Rng::with_seed(seed);
    let extents: &[i64] = [&[16, 32, 48][..], &[3, 4, 32, 64], &[2, 5, 7, 31, 67]][rng.usize(..3)];
    let parent: Vec<i64> = (0..rng.usize(1..4)).map(|_| extents[rng.usize(..extents.len())]).collect();
    let shape = if rng.u32(..4) == 0 { random_view(rng, &Layout::dense(&parent)).shape } else { parent };
    let dtype = [DType::Uint8, DType::Int16, DType::Float32, DType::Int64][rng.usize(..4)];
    let mut source = random_tensor(rng, 1, &shape, dtype).expr();
    for id in 2..[2, 2, 3, 7][rng.usize(..4)] {
        source = source.binary(BinaryOp::Add, &random_tensor(rng, id, &shape, dtype).expr()).unwrap();
    }
    // One destination in four shares a buffer with the source.
    let id = i64::from(rng.u32(..4) == 0);
    (random_tensor(rng, id, &shape, dtype), source)
}

fn record(dst: &View, source: &Expr, limits: Limits, tuning: Tuning) -> Recording {
    let mut plan = Plan::new(limits, tuning);
    plan.set(dst, source).unwrap();
    plan.recording
}

fn tunings() -> impl Iterator<Item = Tuning> {
    [Tuning::TUNED, Tuning::GENERAL].into_iter().chain(Family::ALL.map(Tuning::forcing))
}

#[test]
fn pieces_cover_each_destination_element_once_within_the_limits() {
    for (seed, tuning) in (0..1100).zip(tunings().collect::<Vec<_>>().into_iter().cycle()) {
        let (dst, source) = random_case(seed);
        let mut expected: Vec<i64> = dst.bytes().collect();
        expected.sort_unstable();
        for limits in
            [Limits::DEFAULT, TUNED, TINY].into_iter().filter(|limits| *limits != TINY || expected.len() < 20_000)
        {
            let recording = record(&dst, &source, limits, tuning);
            let pieces = recording.dispatches().filter_map(|dispatch| dispatch.piece.as_ref());
            let mut stored: Vec<i64> =
                pieces.filter(|piece| piece.memory == dst.memory).flat_map(View::bytes).collect();
            stored.sort_unstable();
            assert!(stored == expected, "seed {seed}: {}", dst.layout);
            for dispatch in recording.dispatches() {
                assert!(dispatch.grid.iter().all(|&count| (1..=limits.workgroups_per_axis).contains(&count.into())));
                assert!(
                    dispatch
                        .arguments
                        .iter()
                        .flat_map(|argument| argument.window)
                        .all(|window| window.bytes <= limits.binding_bytes)
                );
            }
        }
    }
}

/// The bytes of a type that a shader declares, or of one of WGSL's.
fn bytes_of(name: &str, tokens: &[&str]) -> usize {
    let after = |keyword| tokens.windows(2).position(|pair| pair == [keyword, name]).map(|at| &tokens[at + 3..]);
    if let Some(members) = after("struct") {
        let members = members.split(|&token| token == "}").next().unwrap();
        return members.windows(2).filter(|pair| pair[0] == ":").map(|pair| bytes_of(pair[1], tokens)).sum();
    }
    match after("alias") {
        Some(["array", "<", item, ",", count, ..]) => {
            let named = || tokens.windows(4).find(|four| four[..2] == ["const", count]).unwrap()[3].parse().unwrap();
            count.parse::<usize>().unwrap_or_else(|_| named()) * bytes_of(item, tokens)
        }
        Some([other, ..]) => bytes_of(other, tokens),
        _ => name.strip_prefix("vec").map_or(4, |rest| 4 * rest[..1].parse::<usize>().unwrap()),
    }
}

/// WebKit has miscompiled constructors called through an alias (its pull request 73375), large
/// returned values (73518), and `vec3` in buffers.
pub(crate) fn assert_suits_safari(wgsl: &str) {
    let tokens: Vec<&str> = Tokens::new(wgsl).map(|(_, token)| token).collect();
    for (at, three) in tokens.windows(3).enumerate() {
        match three {
            ["alias", name, _] => {
                assert!(!tokens.windows(2).any(|pair| pair == [name, "("]), "{name} is called in\n{wgsl}")
            }
            ["-", ">", name] => assert!(bytes_of(name, &tokens) < 128, "{name} is returned in\n{wgsl}"),
            ["array", "<", item] => assert!(!item.starts_with("vec3"), "at token {at} of\n{wgsl}"),
            _ => {}
        }
    }
}

pub(crate) fn assert_is_tidy(wgsl: &str) {
    assert!(wgsl.lines().all(|line| line.len() <= 120) && wgsl.contains("\n    "), "{wgsl}");
    let tokens: Vec<&str> = Tokens::new(wgsl).map(|(_, token)| token).collect();
    for pair in tokens.windows(2).filter(|pair| pair[0] == "fn" && pair[1] != "main") {
        assert!(tokens.iter().filter(|&&token| token == pair[1]).count() > 1, "{} is unused in\n{wgsl}", pair[1]);
    }
}

#[test]
fn every_familys_wgsl_is_tidy_and_suits_safari() {
    let mut seen = BTreeSet::new();
    let mut check = |recording: Recording| {
        for dispatch in recording.dispatches().take(2) {
            let program = dispatch.shader.program();
            assert_is_tidy(&program.wgsl);
            assert_suits_safari(&program.wgsl);
            seen.insert(dispatch.shader.name());
        }
    };
    for (seed, tuning) in (0..900).zip(tunings().collect::<Vec<_>>().into_iter().cycle()) {
        let (dst, source) = random_case(seed);
        check(record(&dst, &source, TUNED, tuning));
    }
    let families = Family::ALL.map(Family::name).into_iter().chain(["general"]);
    assert_eq!(seen, families.collect());
}
