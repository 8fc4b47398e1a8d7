//! Many small copies between two buffers as one dispatch of the general kernel, as long as none depends on another.

use super::general::{grid, into_words, push_entry};
use crate::layout::{Footprint, Space};
use crate::limits::Limits;
use crate::source::View;
use crate::wgsl::{ENTRY_ROWS, TABLE_ROWS};

const ENTRY_WORDS: usize = 4 * ENTRY_ROWS;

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
