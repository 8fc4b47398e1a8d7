//! Many small copies between two buffers as one dispatch of the general kernel, as long as none depends on another.

use super::general::{grid, into_words, push_entry};
use crate::layout::Space;
use crate::limits::Limits;
use crate::source::View;
use crate::wgsl::{ENTRY_ROWS, TABLE_ROWS};

const ENTRY_WORDS: usize = 4 * ENTRY_ROWS;
/// The outer axes of a view that tell its bytes from its neighbours'.
const LEVELS: usize = 3;

/// Bytes from `start` to `end`, counted from the last multiple of `period`. A period of 0 never repeats.
#[derive(Clone, Copy, Default)]
struct Band {
    period: u32,
    start: u32,
    end: u32,
}

/// Bands that each hold all the bytes of a view. For a tile they are its rows and its columns.
#[derive(Clone, Copy)]
struct Footprint([Band; 1 + LEVELS]);

impl Footprint {
    fn new(space: &Space, operand: usize, width: i64) -> Footprint {
        let steps = || space.axes.iter().map(|axis| (axis.extent - 1, axis.strides[operand] * width));
        let first = space.offsets[operand] * width + steps().map(|(count, step)| count * step.min(0)).sum::<i64>();
        let band = |period: i64| {
            let moves = |step: i64| period == 0 || step % period != 0;
            let length =
                width + steps().filter(|axis| moves(axis.1)).map(|(count, step)| count * step.abs()).sum::<i64>();
            let start = if period == 0 { first } else { first % period };
            let fits = period == 0 || start + length <= period;
            fits.then_some(Band { period: period as u32, start: start as u32, end: (start + length) as u32 })
        };
        let mut bands = [band(0).unwrap_or_default(); 1 + LEVELS];
        let periods = steps().rev().map(|(_, step)| step.abs()).filter(|&step| step > width);
        bands[1..].iter_mut().zip(periods.filter_map(band)).for_each(|(slot, band)| *slot = band);
        Footprint(bands)
    }

    /// False only if they are sure to share no byte.
    fn may_meet(&self, other: &Footprint) -> bool {
        let is_apart = |(a, b): (&Band, &Band)| a.period == b.period && (a.end <= b.start || b.end <= a.start);
        !self.0.iter().zip(&other.0).any(is_apart)
    }
}

/// A plain move that is too small for a kernel of its own.
#[derive(Clone)]
pub(crate) struct SmallCopy {
    entry: Vec<i32>,
    units: i64,
    written: Footprint,
    /// What it reads, if that is in the destination's buffer.
    read: Option<Footprint>,
    fills_destination: bool,
}

impl SmallCopy {
    /// The views have one shape and dtype, and the destination is writable.
    pub fn new(dst: &View, src: &View, limits: &Limits) -> Option<SmallCopy> {
        let bytes = dst.layout.size() * dst.dtype.width();
        let is_bound_whole = dst.memory.capacity.max(src.memory.capacity) <= limits.binding_bytes;
        if !(1..limits.small_bytes).contains(&bytes) || !is_bound_whole || src.atomic {
            return None;
        }
        let mut space = Space::new(&[&dst.layout, &src.layout]);
        space.normalize();
        let width = into_words(&mut space, dst.dtype.width());
        let written = Footprint::new(&space, 0, width);
        let read = (src.memory.identity == dst.memory.identity).then(|| Footprint::new(&space, 1, width));
        if read.is_some_and(|read| read.may_meet(&written)) {
            return None;
        }
        let mut entry = Vec::with_capacity(ENTRY_WORDS);
        let units = push_entry(&mut entry, &space, width, read.is_some());
        grid(units, 1, limits).map(|_| SmallCopy { entry, units, written, read, fills_destination: dst.fills_memory() })
    }

    pub fn is_within_one_buffer(&self) -> bool {
        self.read.is_some()
    }
}

/// Copies that may run in any order.
#[derive(Clone)]
pub(crate) struct CopyTable {
    first: SmallCopy,
    /// What each later one writes and reads. Their entries follow the first's.
    later: Vec<(Footprint, Option<Footprint>)>,
}

impl CopyTable {
    pub fn new(first: SmallCopy) -> CopyTable {
        CopyTable { first, later: Vec::new() }
    }

    /// Adds a copy between the same buffers, if there is room and the order does not matter.
    pub fn merge(&mut self, copy: &SmallCopy, limits: &Limits) -> bool {
        let (count, first) = (1 + self.later.len(), &mut self.first);
        let has_room = count < (TABLE_ROWS / ENTRY_ROWS).min(limits.workgroups_per_axis as usize)
            && first.entry.len() <= count * ENTRY_WORDS
            && copy.entry.len() <= ENTRY_WORDS;
        let conflicts = |(written, read): &(Footprint, Option<Footprint>)| {
            written.may_meet(&copy.written)
                || read.is_some_and(|read| read.may_meet(&copy.written))
                || copy.read.is_some_and(|read| read.may_meet(written))
        };
        if !has_room || conflicts(&(first.written, first.read)) || self.later.iter().any(conflicts) {
            return false;
        }
        first.entry.resize(count * ENTRY_WORDS, 0);
        first.entry.extend_from_slice(&copy.entry);
        first.units = first.units.max(copy.units);
        self.later.push((copy.written, copy.read));
        true
    }

    pub fn fills_destination(&self) -> bool {
        self.first.fills_destination
    }

    pub fn words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.first.entry)
    }

    pub fn grid(&self, limits: &Limits) -> [u32; 3] {
        grid(self.first.units, 1 + self.later.len(), limits).expect("each copy fits a grid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Layout;
    use crate::layout::laws::random_view;
    use std::collections::HashSet;

    fn footprint(layout: &Layout, width: i64) -> Footprint {
        let mut space = Space::new(&[layout]);
        space.normalize();
        Footprint::new(&space, 0, width)
    }

    #[test]
    fn views_that_share_a_byte_always_may_meet() {
        let mut apart = 0;
        for seed in 0..20_000 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let parent = Layout::dense(&[rng.i64(1..7), rng.i64(1..7), rng.i64(1..7)]);
            let [(a, a_width), (b, b_width)] = [(); 2].map(|()| (random_view(rng, &parent), 1 << rng.u32(..2)));
            if a.size() * b.size() == 0 || footprint(&a, a_width).may_meet(&footprint(&b, b_width)) {
                continue;
            }
            let bytes = |layout: &Layout, width| -> HashSet<i64> {
                layout.positions().flat_map(|position| position * width..(position + 1) * width).collect()
            };
            assert!(bytes(&a, a_width).is_disjoint(&bytes(&b, b_width)), "{a} and {b}");
            apart += 1;
        }
        assert!(apart > 500, "{apart}");
    }

    #[test]
    fn the_tiles_of_an_atlas_are_apart() {
        let tile =
            |y: i64, x: i64| footprint(&Layout::dense(&[64, 64]).narrow(0, 8 * y, 8, 1).narrow(1, 8 * x, 8, 1), 4);
        assert!(
            !tile(1, 1).may_meet(&tile(1, 2)) && !tile(1, 1).may_meet(&tile(2, 1)) && tile(1, 1).may_meet(&tile(1, 1))
        );
    }
}
