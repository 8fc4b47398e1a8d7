//! Each view's law, checked at every index of seeded layouts.

use super::{Layout, Slice, Space};
use fastrand::Rng;
use std::collections::BTreeSet;

const SEEDS: u64 = 3000;

/// A view inside a layout: cut, stepped, flipped and permuted.
pub(crate) fn random_view(rng: &mut Rng, parent: &Layout) -> Layout {
    let mut cut = |&extent: &i64| {
        let (start, stop) = (rng.bool().then(|| rng.i64(0..=extent)), rng.bool().then(|| rng.i64(0..=extent)));
        if rng.bool() { Slice::from(..) } else { Slice::Range { start, stop, step: [1, 1, 2, -1, -2][rng.usize(..5)] } }
    };
    let sliced = parent.slice(&parent.shape.iter().map(&mut cut).collect::<Vec<_>>()).unwrap();
    sliced.permute(&order(rng, parent.rank())).unwrap()
}

fn order(rng: &mut Rng, rank: usize) -> Vec<i64> {
    let mut axes: Vec<i64> = (0..rank as i64).collect();
    rng.shuffle(&mut axes);
    axes
}

/// Any strides, which may overlap.
fn any_layout(rng: &mut Rng, shape: &[i64]) -> Layout {
    Layout { shape: shape.into(), strides: shape.iter().map(|_| rng.i64(-9..10)).collect(), offset: 200 }
}

fn for_each_layout(check: impl Fn(&mut Rng, Layout)) {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let shape: Vec<i64> = (0..rng.usize(1..5)).map(|_| rng.i64(1..6)).collect();
        let layout = if rng.u32(..4) == 0 { any_layout(rng, &shape) } else { random_view(rng, &Layout::dense(&shape)) };
        check(rng, layout);
    }
}

fn indices(shape: &[i64]) -> Vec<Vec<i64>> {
    shape.iter().fold(vec![Vec::new()], |outer, &extent| {
        outer.iter().flat_map(|index| (0..extent).map(move |i| [&index[..], &[i]].concat())).collect()
    })
}

fn at(layout: &Layout, index: &[i64]) -> i64 {
    layout.offset + index.iter().zip(&layout.strides).map(|(i, stride)| i * stride).sum::<i64>()
}

fn walk(layout: &Layout) -> Vec<i64> {
    indices(&layout.shape).iter().map(|index| at(layout, index)).collect()
}

/// Each index of the view is at the position of the index that `source` gives for it.
#[track_caller]
fn assert_maps(view: &Layout, layout: &Layout, source: impl Fn(&[i64]) -> Vec<i64>) {
    for index in indices(&view.shape) {
        assert_eq!(at(view, &index), at(layout, &source(&index)), "{view} of {layout} at {index:?}");
    }
}

#[test]
fn permute_renames_axes() {
    for_each_layout(|rng, layout| {
        let axes = order(rng, layout.rank());
        let place = |axis: i64| axes.iter().position(|&known| known == axis).unwrap();
        let view = layout.permute(&axes).unwrap();
        assert_eq!(view.size(), layout.size());
        assert_maps(&view, &layout, |index| (0..axes.len() as i64).map(|axis| index[place(axis)]).collect());
    });
}

#[test]
fn slice_picks_what_python_picks() {
    for_each_layout(|rng, layout| {
        let (extent, step) = (layout.shape[0], [1, 2, 3, -1, -2][rng.usize(..5)]);
        let [start, stop] = [(); 2].map(|()| rng.bool().then(|| rng.i64(-7..8)));
        let placed = |bound: Option<i64>| bound.map(|bound| if bound < 0 { bound + extent } else { bound });
        let has_reached = |index: i64, bound: i64| (index - bound) * step >= 0;
        let in_order = (0..extent).map(|i| if step > 0 { i } else { extent - 1 - i });
        let inside = in_order.filter(|&i| placed(start).is_none_or(|start| has_reached(i, start)));
        let inside = inside.filter(|&i| placed(stop).is_none_or(|stop| !has_reached(i, stop)));
        let picked: Vec<i64> = inside.step_by(step.unsigned_abs() as usize).collect();

        let view = layout.slice(&[Slice::Range { start, stop, step }]).unwrap();
        assert_eq!(view.shape[0], picked.len() as i64);
        assert_maps(&view, &layout, |index| [&[picked[index[0] as usize]], &index[1..]].concat());
        if extent > 0 {
            assert_maps(&layout.slice(&[Slice::Index(-1)]).unwrap(), &layout, |index| [&[extent - 1], index].concat());
        }
    });
}

#[test]
fn flip_counts_from_the_end() {
    for_each_layout(|rng, layout| {
        let axes: Vec<i64> = order(rng, layout.rank()).into_iter().filter(|_| rng.bool()).collect();
        let flipped = |k: usize, i: i64| if axes.contains(&(k as i64)) { layout.shape[k] - 1 - i } else { i };
        let view = layout.flip(Some(&axes)).unwrap();
        assert_eq!(view.shape, layout.shape);
        assert_maps(&view, &layout, |index| index.iter().enumerate().map(|(k, &i)| flipped(k, i)).collect());
    });
}

#[test]
fn broadcast_repeats_unit_and_missing_axes() {
    for_each_layout(|rng, layout| {
        let stretched = layout.shape.iter().map(|&extent| if extent == 1 { rng.i64(0..4) } else { extent });
        let shape: Vec<i64> = [2].into_iter().chain(stretched).collect();
        let view = layout.broadcast_to(&shape).unwrap();
        assert_eq!(view.shape, shape);
        assert_maps(&view, &layout, |index| {
            index[1..].iter().zip(&layout.shape).map(|(i, extent)| i % extent).collect()
        });
    });
}

#[test]
fn squeeze_and_unsqueeze_keep_the_order() {
    for_each_layout(|rng, layout| {
        let (squeezed, wider) =
            (layout.squeeze(None).unwrap(), layout.unsqueeze(rng.i64(0..=layout.rank() as i64)).unwrap());
        assert!(!squeezed.shape.contains(&1) && wider.rank() == layout.rank() + 1);
        assert_eq!((walk(&squeezed), walk(&wider)), (walk(&layout), walk(&layout)));
    });
}

#[test]
fn reshape_keeps_the_order_and_refuses_only_where_no_strides_do() {
    for_each_layout(|rng, layout| {
        let (positions, size) = (walk(&layout), layout.size());
        let Some(first) = rng.choice((1..=size).filter(|first| size % first == 0).collect::<Vec<_>>()) else { return };
        let shape = [first, size / first];
        let step = |index: i64| positions.get(index as usize).map_or(0, |position| position - positions[0]);
        let only_candidate =
            Layout { shape: shape.into(), strides: vec![step(shape[1]), step(1)], offset: positions[0] };
        match layout.reshape(&shape) {
            Ok(view) => assert_eq!((&view.shape[..], walk(&view)), (&shape[..], positions)),
            Err(_) => assert_ne!(walk(&only_candidate), positions, "{layout} to {shape:?}"),
        }
    });
}

#[test]
fn a_new_width_keeps_every_byte() {
    for_each_layout(|rng, layout| {
        let [from, to] = [(); 2].map(|()| 1 << rng.u32(..3));
        let bytes = |layout: &Layout, width| {
            walk(layout).into_iter().flat_map(|at| at * width..(at + 1) * width).collect::<Vec<_>>()
        };
        if let Ok(view) = layout.with_width(from, to) {
            assert_eq!(bytes(&view, to), bytes(&layout, from), "{layout} from {from} to {to}");
        }
    });
}

#[test]
fn facts_agree_with_the_positions() {
    for_each_layout(|_, layout| {
        let positions = walk(&layout);
        assert_eq!(layout.positions().collect::<Vec<_>>(), positions);
        let distinct: BTreeSet<i64> = positions.iter().copied().collect();
        let (Some(&low), Some(&high)) = (distinct.first(), distinct.last()) else { return };
        assert_eq!(layout.span(), (low, high + 1));
        assert_eq!(layout.is_dense(), positions.array_windows().all(|&[a, b]| b == a + 1));
        let mut space = Space::new(&[&layout]);
        space.normalize();
        assert_eq!(space.overlaps(), distinct.len() < positions.len(), "{layout}");
    });
}

#[test]
fn a_space_keeps_its_pairs() {
    for_each_layout(|rng, dst| {
        let src = if rng.bool() { Layout::dense(&dst.shape) } else { any_layout(rng, &dst.shape) };
        let pairs = |dst: &Layout, src: &Layout| walk(dst).into_iter().zip(walk(src)).collect::<Vec<_>>();
        let (mut expected, mut space) = (pairs(&dst, &src), Space::new(&[&dst, &src]));
        space.coalesce();
        assert_eq!(pairs(&space.layout(0), &space.layout(1)), expected);
        space.normalize();
        let mut got = pairs(&space.layout(0), &space.layout(1));
        got.sort_unstable();
        expected.sort_unstable();
        assert_eq!(got, expected);
    });
}
