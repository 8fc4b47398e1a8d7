//! Launches of `shaders/boxes.wgsl`: the three walks of its workgroup.

use super::box_shape::{BoxShape, IMAGE_BYTES, MOST_ROWS};
use super::launch::Divisor;
use super::walk::push_padded;
use super::{Family, Launch, Piece, THREADS, shader_values};
use crate::layout::{Axis, Space};
use crate::limits::ceil_div;
use crate::source::is_plain_move;
use crate::wgsl::{Spread, Template, shader};

/// The block's two axes, and the step from one of its runs to the next.
const LEADING_AXES: usize = 3;

static BOXES: Template = Template {
    name: Family::Boxes.name(),
    shaders: &[shader!("boxes")],
    extras: &[("image", None), ("row_start", None), ("step", None), ("last", None)],
    loads_exactly: true,
};

shader_values! {
    struct Constants {
        row_axes,
        block_axes,
        walk_axes,
        most_rows,
        per_unit,
        /// The units of the image that each thread stores.
        stores,
        /// 1 for a spare word after every 32 of the image.
        skew,
        /// The elements in a run of a block, and its runs.
        run,
        runs,
        /// The destination's stride along a run.
        spacing,
        run_words,
        /// The words of the image that a run may touch.
        touched_words,
        /// 1 if rows hold bytes that are not ours.
        gaps,
    }
}

shader_values! {
    struct Parameters {
        row_bytes,
        row_count,
        block_count,
        pitch_inverse,
    }
}

/// The numbers of the template's counters among the operands.
#[derive(Clone, Copy)]
struct Counters {
    image: usize,
    row_start: usize,
    step: usize,
    last: usize,
}

impl Counters {
    /// The digit that cuts `extent` indices of an axis into parts of `size`, the last of which steps back.
    fn digit(self, axis: &Axis, extent: i64, size: i64) -> Axis {
        let mut digit = axis.stepped(ceil_div(extent, size), 1);
        (digit.strides[self.step], digit.strides[self.last]) = (size, extent - size);
        digit
    }
}

pub(crate) struct Boxes<'a> {
    piece: &'a Piece<'a>,
    shape: BoxShape<'a>,
    /// Of a row of a box, from its first element to its last.
    pub row_bytes: i64,
    row_axes: usize,
    pub has_gaps: bool,
}

impl<'a> Boxes<'a> {
    /// It needs an input, and a destination of close elements of at most 8 bytes whose axes nest.
    pub fn new(piece: &'a Piece) -> Option<Boxes<'a>> {
        let (axes, width) = (&piece.space.axes, piece.width(0));
        let interleaves = (1..axes.len()).any(|k| axes[k].strides[0] <= piece.space.reach(0..k));
        if axes.len() < 2 || piece.task.main == 0 || width > 8 || axes[0].strides[0] * width > 16 || interleaves {
            return None;
        }
        let shape =
            BoxShape::new(piece).filter(|_| piece.limits.workgroup_threads >= THREADS && !piece.task.is_in_place)?;
        let (row_bytes, row_axes) = shape.row();
        let has_gaps = shape.sizes[..row_axes].iter().product::<i64>() * width < row_bytes;
        (row_bytes >= 8).then_some(Boxes { piece, shape, row_bytes, row_axes, has_gaps })
    }

    /// The digits that pick a box.
    fn box_digits(&self, space: &Space, counters: Counters) -> Vec<Axis> {
        let digit = |k: usize| {
            let mut axis = space.axes[k].clone();
            axis.strides[counters.row_start] = axis.strides[0];
            counters.digit(&axis, axis.extent, self.shape.sizes[k])
        };
        self.shape.visiting_order().into_iter().map(digit).collect()
    }

    /// Inside a box, a step along a row moves through the image, and any other moves to another row.
    fn map_to_image(&self, space: &mut Space, Counters { image, row_start, .. }: Counters) {
        let mut below = self.shape.pitch();
        for (k, axis) in space.axes.iter_mut().enumerate() {
            axis.strides[image] = axis.strides[0] * self.piece.width(0);
            if k >= self.row_axes {
                (axis.strides[image], axis.strides[row_start]) = (below, axis.strides[0]);
                below *= self.shape.sizes[k];
            }
        }
    }

    /// The digits that pick a part of a box, along the axes in `order`.
    fn inner_digits(&self, space: &Space, counters: Counters, order: &[usize], part: &[i64]) -> Vec<Axis> {
        let cut = order.iter().filter(|&&k| self.shape.sizes[k] > part[k]);
        cut.map(|&k| counters.digit(&space.axes[k], self.shape.sizes[k], part[k])).collect()
    }

    pub fn launch(self) -> Launch {
        let (piece, shape, width) = (self.piece, &self.shape, self.piece.width(0));
        let mut inner = piece.space.clone();
        let [image, row_start, step, last] = [0, inner.offsets[0], 0, 0].map(|offset| inner.add_operand(offset));
        let counters = Counters { image, row_start, step, last };
        let boxes = self.box_digits(&inner, counters);
        self.map_to_image(&mut inner, counters);
        let rows = self.inner_digits(&inner, counters, &shape.dst.order[self.row_axes..], &vec![1; inner.axes.len()]);
        let blocks = self.inner_digits(&inner, counters, &shape.src.order, &shape.block);

        let (second, spacing) = (&inner.axes[shape.second], inner.axes[0].strides[0]);
        let (mut run, mut runs) = (shape.block[0], shape.block[shape.second]);
        let leading = vec![inner.axes[0].stepped(run, 1), second.stepped(runs, 1), second.stepped(1, 1)];
        if second.strides[image] == run * spacing * width && shape.second < self.row_axes {
            (run, runs) = (run * runs, 1);
        }
        let mut space = Space { axes: leading, offsets: inner.offsets.clone() };
        let (unit_bytes, run_bytes) = (width.max(4), ((run - 1) * spacing + 1) * width);
        let constants = Constants {
            row_axes: push_padded(&mut space, &rows),
            block_axes: push_padded(&mut space, &blocks),
            walk_axes: push_padded(&mut space, &boxes),
            most_rows: MOST_ROWS,
            per_unit: piece.per_unit(),
            stores: ceil_div(IMAGE_BYTES, unit_bytes * THREADS),
            skew: skew_pays(&blocks, counters).into(),
            run,
            runs,
            spacing,
            run_words: ceil_div(run_bytes, 4),
            touched_words: ceil_div(run_bytes + unit_bytes - width, 4),
            gaps: self.has_gaps.into(),
        };
        // A plain move gains nothing from wider loads, which would add pipelines.
        let starts = shape.block_starts();
        let outer = (!is_plain_move(&piece.task.terms)).then_some(&starts[..]);
        let mut launch =
            Launch::in_units(piece, &BOXES, space, outer, boxes.iter().map(|axis| axis.extent).product(), true);
        for axis in LEADING_AXES..LEADING_AXES + (constants.row_axes + constants.block_axes) as usize {
            launch.divisors[axis] = Divisor::small(launch.space.axes[axis].extent);
        }
        launch.kernel.spread = Some(Spread { run, spacing });
        // Unrolled, a plain move with no gaps runs no faster, and takes half as long again to compile.
        launch.kernel.keeps_loops = !self.has_gaps && is_plain_move(&launch.kernel.terms);
        launch.add_constants(constants.named());
        launch.add_parameters(self.parameters(unit_bytes).named());
        launch
    }

    fn parameters(&self, unit_bytes: i64) -> Parameters {
        Parameters {
            row_bytes: self.row_bytes,
            row_count: self.shape.rows(),
            block_count: self.shape.blocks(),
            pitch_inverse: (1 << 32) / MOST_ROWS / (self.shape.pitch() / unit_bytes) + 1,
        }
    }
}

/// Whether a spare word after every 32 spreads a warp's blocks over clearly more banks.
fn skew_pays(blocks: &[Axis], Counters { image, step, .. }: Counters) -> bool {
    let (mut plain, mut skewed) = (0u32, 0u32);
    for mut lane in 0..32 {
        let mut byte = 0;
        for digit in blocks {
            byte += lane % digit.extent * digit.strides[step] * digit.strides[image];
            lane /= digit.extent;
        }
        plain |= 1 << (byte / 4 % 32);
        skewed |= 1 << ((byte / 4 + byte / 128) % 32);
    }
    skewed.count_ones() > plain.count_ones() + 4
}
