//! Sources that pass through a temporary on their way: for speed, or for lack of bindings.

use super::Plan;
use crate::dtype::DType;
use crate::layout::{Footprint, Layout, Space};
use crate::source::{Expr, Memory, Node, Op, View};

/// A temporary's traffic pays off sooner for narrow elements, which cost more to put in order.
const LEAST_REPEATS_PER_BYTE: i64 = 4;
/// Runs of fewer elements than this are worth joining before they are repeated.
const SHORT_RUN: i64 = 64;

impl Plan {
    /// A broadcast source without its repeats, if it is faster to put in order once and then copy.
    pub(super) fn worth_sharing(&self, source: &Expr) -> Option<Expr> {
        if source.bytes() < self.limits.small_bytes {
            return None;
        }
        let once = without_repeats(source);
        let is_out_of_order = |layout: &Layout| {
            let mut space = Space::new(&[&Layout::dense(&once.shape), layout]);
            space.coalesce();
            match &space.axes[..] {
                [run, _, ..] if run.strides[1] == 1 => run.extent < SHORT_RUN,
                [run, ..] => !(0..=1).contains(&run.strides[1]),
                [] => false,
            }
        };
        let pays = source.size() >= once.bytes() * LEAST_REPEATS_PER_BYTE
            && once.bytes() <= self.limits.buffer_bytes
            && once.nodes.iter().any(|node| node.memory.is_some() && node.layout.as_ref().is_some_and(is_out_of_order));
        pays.then_some(once)
    }

    /// Whether what the source reads of the destination's buffer can go through that same binding: no thread may
    /// store what another has yet to load.
    pub(super) fn can_work_in_place(&self, dst: &View, source: &Expr) -> bool {
        let is_apart = |node: &Node| {
            let read = node
                .layout
                .as_ref()
                .filter(|layout| layout.span().0 >= 0 && dst.memory.capacity <= self.limits.binding_bytes);
            read.is_some_and(|layout| {
                !Footprint::of(layout, node.term.dtype.width()).may_meet(&Footprint::of(&dst.layout, dst.dtype.width()))
            })
        };
        let mut shared =
            source.nodes.iter().filter(|node| node.memory.is_some_and(|memory| memory.identity == dst.memory.identity));
        shared.all(|node| node.term.op == (Op::Load { atomic: false }) && (dst.is_loaded_by(node) || is_apart(node)))
    }

    /// Whether each of the source's memories can have a binding beside some others.
    pub fn can_bind(&self, source: &Expr, others: usize) -> bool {
        let mut bound: Vec<i64> = Vec::new();
        for memory in source.memories() {
            if memory.capacity > self.limits.binding_bytes || !bound.contains(&memory.identity) {
                bound.push(memory.identity);
            }
        }
        bound.len() + others <= self.limits.storage_buffers
    }

    /// Copies the inputs that cannot have a binding of their own into one shared temporary.
    pub(super) fn assign_through_bundle(&mut self, dst: &View, source: &Expr) {
        let mut source = source.clone();
        let inputs = source.nodes.iter_mut().filter(|node| node.memory.is_some());
        let extra: Vec<&mut Node> = inputs.skip(self.limits.storage_buffers - 2).collect();
        let alone = |node: &Node| without_repeats(&Expr::leaf(&dst.layout.shape, node.clone()));
        let padded = |node: &Node| Memory::padded(0, alone(node).bytes()).capacity;
        let bytes: i64 = extra.iter().map(|node| padded(node)).sum();
        if bytes > self.limits.binding_bytes {
            let shape = &dst.layout.shape;
            let axis = (0..shape.len()).find(|&axis| shape[axis] > 1).unwrap_or(0);
            let half = shape[axis] / 2;
            for (start, count) in [(0, half), (half, shape[axis] - half)] {
                let part = dst.narrow(axis, start, count, 1);
                self.assign(&part, &source.narrow(axis, start, count));
            }
            return;
        }
        let bundle = self.temporary(DType::Uint8, &[bytes]).memory;
        let mut start = 0;
        for node in extra {
            let input = alone(node);
            let mut place = View::dense(bundle, input.dtype(), &input.shape);
            place.layout.offset = start / input.dtype().width();
            start += padded(node);
            self.assign(&place, &input);
            repeat_to(&mut place.layout, &dst.layout.shape);
            *node = place.expr().nodes.remove(0);
        }
        self.assign(dst, &source);
    }
}

/// The source with each axis cut to 1 along which nothing in it moves.
fn without_repeats(source: &Expr) -> Expr {
    let mut once = source.clone();
    for axis in 0..source.shape.len() {
        if source.nodes.iter().flat_map(|node| &node.layout).all(|layout| layout.strides[axis] == 0) {
            once = once.narrow(axis, 0, 1);
        }
    }
    once
}

/// Broadcasts unit axes to a shape of the same rank.
pub(super) fn repeat_to(layout: &mut Layout, shape: &[i64]) {
    for (axis, &extent) in shape.iter().enumerate() {
        layout.strides[axis] *= i64::from(layout.shape[axis] > 1);
        layout.shape[axis] = extent;
    }
}
