//! Tells cheaply, and never wrongly, that two views of one buffer share no byte.

use super::{Layout, Space};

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
pub(crate) struct Footprint([Band; 1 + LEVELS]);

impl Footprint {
    /// Of a layout that is not empty, within 4 GiB of its buffer's start.
    pub fn of(layout: &Layout, width: i64) -> Footprint {
        let mut space = Space::new(&[layout]);
        space.normalize();
        Footprint::new(&space, 0, width)
    }

    pub fn new(space: &Space, operand: usize, width: i64) -> Footprint {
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
    pub fn may_meet(&self, other: &Footprint) -> bool {
        let is_apart = |(a, b): (&Band, &Band)| a.period == b.period && (a.end <= b.start || b.end <= a.start);
        !self.0.iter().zip(&other.0).any(is_apart)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::laws::random_view;
    use std::collections::HashSet;

    #[test]
    fn views_that_share_a_byte_always_may_meet() {
        let mut apart = 0;
        for seed in 0..20_000 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let parent = Layout::dense(&[rng.i64(1..7), rng.i64(1..7), rng.i64(1..7)]);
            let [(a, a_width), (b, b_width)] = [(); 2].map(|()| (random_view(rng, &parent), 1 << rng.u32(..2)));
            if a.size() * b.size() == 0 || Footprint::of(&a, a_width).may_meet(&Footprint::of(&b, b_width)) {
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
            |y: i64, x: i64| Footprint::of(&Layout::dense(&[64, 64]).narrow(0, 8 * y, 8, 1).narrow(1, 8 * x, 8, 1), 4);
        assert!(
            !tile(1, 1).may_meet(&tile(1, 2)) && !tile(1, 1).may_meet(&tile(2, 1)) && tile(1, 1).may_meet(&tile(1, 1))
        );
    }
}
