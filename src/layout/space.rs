//! Several layouts of one shape, walked together.

use super::Layout;

/// One axis, with its stride in each operand.
#[derive(Clone)]
pub(crate) struct Axis {
    pub extent: i64,
    pub strides: Vec<i64>,
}

impl Axis {
    /// The axis that takes `extent` steps, each `step` of this one's.
    pub fn stepped(&self, extent: i64, step: i64) -> Axis {
        let mut axis = Axis { extent, strides: self.strides.clone() };
        for stride in &mut axis.strides {
            *stride *= step;
        }
        axis
    }

    /// Whether `outer` goes on where this axis ends, in every operand from `first` on.
    pub fn continues_in(&self, outer: &Axis, first: usize) -> bool {
        (first..self.strides.len()).all(|i| self.strides[i] * self.extent == outer.strides[i])
    }
}

/// An index space, innermost axis first. Operand 0 is the destination.
#[derive(Clone)]
pub(crate) struct Space {
    pub axes: Vec<Axis>,
    pub offsets: Vec<i64>,
}

impl Space {
    /// Leaves out unit axes.
    pub fn new(layouts: &[&Layout]) -> Space {
        let mut space = Space { axes: Vec::new(), offsets: Vec::new() };
        for (axis, &extent) in layouts[0].shape.iter().enumerate().rev() {
            if extent != 1 {
                let strides = layouts.iter().map(|layout| layout.strides[axis]).collect();
                space.axes.push(Axis { extent, strides });
            }
        }
        for layout in layouts {
            space.offsets.push(layout.offset);
        }
        space
    }

    /// One operand's layout, outermost axis first again.
    pub fn layout(&self, operand: usize) -> Layout {
        let rank = self.axes.len();
        let mut layout = Layout { shape: vec![0; rank], strides: vec![0; rank], offset: self.offsets[operand] };
        for (k, axis) in self.axes.iter().rev().enumerate() {
            (layout.shape[k], layout.strides[k]) = (axis.extent, axis.strides[operand]);
        }
        layout
    }

    pub fn size(&self) -> i64 {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    /// Keeps `count` indices of an axis, from `start` in steps of `step`.
    pub fn narrow(&mut self, axis: usize, start: i64, count: i64, step: i64) {
        for (offset, stride) in self.offsets.iter_mut().zip(&self.axes[axis].strides) {
            *offset += start * stride;
        }
        self.axes[axis] = self.axes[axis].stepped(count, step);
    }

    /// Adds an operand that stays at `offset`, and returns its number.
    pub fn add_operand(&mut self, offset: i64) -> usize {
        for axis in &mut self.axes {
            axis.strides.push(0);
        }
        self.offsets.push(offset);
        self.offsets.len() - 1
    }

    /// Adds two operands that stay below zero, until a ragged axis counts one up to it. Returns the first's number.
    pub fn add_edges(&mut self) -> usize {
        [self.add_operand(-1), self.add_operand(-1)][0]
    }

    /// Changes every offset, and the strides of the axes from `first` on.
    pub fn rescale(&mut self, first: usize, change: impl Fn(i64) -> i64) {
        let strides = self.axes[first..].iter_mut().flat_map(|axis| &mut axis.strides);
        strides.chain(&mut self.offsets).for_each(|value| *value = change(*value));
    }

    /// The most neighbours, a power of two, that always stay together and aligned in every operand.
    pub fn common_run(&self) -> i64 {
        let Some(run) = self.axes.first().filter(|run| run.strides.iter().all(|&stride| stride == 1)) else { return 1 };
        let outer = self.axes[1..].iter().flat_map(|axis| &axis.strides).chain(&self.offsets);
        outer.fold(run.extent, |bits, value| bits | value).isolate_lowest_one()
    }

    /// An axis that moves no operand.
    pub fn still_axis(&self, extent: i64) -> Axis {
        Axis { extent, strides: vec![0; self.offsets.len()] }
    }

    /// Drops unit axes and merges neighbours that are contiguous in every operand.
    /// The same positions are visited in the same order.
    pub fn coalesce(&mut self) {
        let mut k = 0;
        while k < self.axes.len() {
            if self.axes[k].extent == 1 {
                self.axes.remove(k);
            } else if k > 0 && self.axes[k - 1].continues_in(&self.axes[k], 0) {
                self.axes[k - 1].extent *= self.axes.remove(k).extent;
            } else {
                k += 1;
            }
        }
    }

    /// Walks the destination upwards with the fewest axes. The same positions stay paired.
    pub fn normalize(&mut self) {
        for k in 0..self.axes.len() {
            let extent = self.axes[k].extent;
            if self.axes[k].strides[0] < 0 {
                self.narrow(k, extent - 1, extent, -1);
            }
        }
        self.axes.sort_unstable_by_key(|axis| axis.strides[0]);
        self.coalesce();
    }

    /// The distance from the destination's first position to its last, along the given axes.
    pub fn reach(&self, axes: std::ops::Range<usize>) -> i64 {
        self.axes[axes].iter().map(|axis| (axis.extent - 1) * axis.strides[0]).sum()
    }

    /// Whether two indices of a normalized space share a destination position. The answer is exact.
    pub fn overlaps(&self) -> bool {
        // An axis that steps over all those inside it cannot cause an overlap.
        let interleaved = |&k: &usize| self.axes[k].strides[0] <= self.reach(0..k);
        let Some(outermost) = (0..self.axes.len()).rfind(interleaved) else {
            return false;
        };
        let inner = Space { axes: self.axes[..=outermost].to_vec(), offsets: vec![0] }.layout(0);
        let (positions, count) = (inner.span().1, inner.size());
        if count > positions {
            return true;
        }
        let mut visited = inner.positions();
        // A sorted list or a bitmap, whichever is smaller, so that memory grows with the elements alone.
        if positions > 64 * count {
            let mut sorted: Vec<i64> = visited.collect();
            sorted.sort_unstable();
            return sorted.array_windows().any(|[a, b]| a == b);
        }
        let mut seen = vec![0u8; (positions / 8 + 1) as usize];
        visited.any(|position| {
            let (byte, bit) = (&mut seen[(position / 8) as usize], 1 << (position % 8));
            *byte ^= bit;
            *byte & bit == 0
        })
    }
}

#[test]
fn a_few_far_elements_are_checked_for_overlap_without_a_bitmap() {
    let overlaps = |shape: &[i64], strides: &[i64]| {
        let mut space = Space::new(&[&Layout::new(shape, Some(strides), 0).unwrap()]);
        space.normalize();
        space.overlaps()
    };
    assert!(!overlaps(&[3, 2], &[2 << 40, 3 << 40]));
    assert!(overlaps(&[3, 2], &[1 << 40, 2 << 40]));
}
