//! Two axes of a source at another size: a horizontal pass, and then a vertical one.

use super::assembly::side_by_side;
use super::filters::AxisResize;
use super::indexing::Indexing;
use super::take::Take;
use super::{Operation, Outline};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, resolve_axes};
use crate::plan::{Plan, Taps, rounded};
use crate::scalar::Scalar;
use crate::source::{Expr, Filter, View};

/// Float32 holds every side up to this, and the host works out a weight for each pixel along it.
const LONGEST_SIDE: i64 = 1 << 22;

/// How a source is resized.
#[derive(Clone, Copy, Debug)]
pub struct ResizeOptions {
    /// The axes of the height and the width. By default the last two.
    pub axes: [i64; 2],
    /// Bilinear by default.
    pub filter: Filter,
    /// Widens the filter to shrink, as Pillow does. It is on by default.
    pub antialias: bool,
    /// The left, top, right and bottom of the part to resize, in the source's pixels.
    pub region: Option<[f64; 4]>,
}

impl Default for ResizeOptions {
    fn default() -> ResizeOptions {
        ResizeOptions { axes: [-2, -1], filter: Filter::Bilinear, antialias: true, region: None }
    }
}

/// The options that `fromImage` shares.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Sampler {
    pub filter: Filter,
    pub antialias: bool,
    /// The bits of the box's four float32s.
    region: Option<[u32; 4]>,
}

pub(super) fn check_sides(sides: [i64; 2]) -> Result<()> {
    ensure!(sides[0] > 0 && sides[1] > 0, InvalidDimensions, "an image of {sides:?} pixels is empty");
    let fits = sides[0].max(sides[1]) <= LONGEST_SIDE;
    ensure!(fits, LimitExceeded, "an image of {sides:?} pixels is past the limit of {LONGEST_SIDE} a side");
    Ok(())
}

/// The axes of the height and the width, in a source whose dtype suits the filter.
pub(super) fn image_axes(source: &Expr, axes: [i64; 2], filter: Filter) -> Result<[usize; 2]> {
    let (dtype, axes) = (source.dtype(), resolve_axes(&axes, source.shape.len())?);
    let can_blend = filter == Filter::Nearest || dtype == DType::Uint8 || dtype.is_computable_float();
    ensure!(
        can_blend,
        Unsupported,
        "{} cannot blend {dtype}; cast to float32, or use the filter 'nearest'",
        filter.name()
    );
    check_sides([source.shape[axes[0]], source.shape[axes[1]]])?;
    Ok([axes[0], axes[1]])
}

/// A temporary with its axes in the order of a source's largest input. Rows start on vectors.
fn temporary_like(plan: &mut Plan, source: &Expr, dtype: DType, shape: &[i64], row_axis: usize) -> View {
    let inputs = source.nodes.iter().filter(|node| node.memory.is_some()).filter_map(|node| node.layout.as_ref());
    let moving = |layout: &&Layout| layout.strides.iter().filter(|&&stride| stride != 0).count();
    let like = inputs.max_by_key(moving).cloned().unwrap_or(Layout::dense(shape));
    let (mut layout, mut length, mut left) = (Layout::flat(shape), 1, (0..shape.len()).rev().collect::<Vec<_>>());
    while let Some(place) = (0..left.len()).min_by_key(|&k| like.strides[left[k]].abs()) {
        let axis = left.remove(place);
        if axis == row_axis && length >= 16 {
            length = (length + 15) & -16;
        }
        (layout.strides[axis], length) = (length, length * shape[axis]);
    }
    plan.temporary(dtype, &[length]).with_layout(layout)
}

impl Sampler {
    pub fn new(options: &ResizeOptions) -> Sampler {
        let region = options.region.map(|region| region.map(|side| (side as f32).to_bits()));
        Sampler { filter: options.filter, antialias: options.antialias, region }
    }

    /// The part of the rows, and of the columns, that is resized.
    pub fn spans(&self, [height, width]: [i64; 2]) -> Result<[[f32; 2]; 2]> {
        let region = self.region.map_or([0.0, 0.0, width as f32, height as f32], |bits| bits.map(f32::from_bits));
        let [left, top, right, bottom] = region;
        let is_inside =
            0.0 <= left.min(top) && left < right && top < bottom && right <= width as f32 && bottom <= height as f32;
        let [a, b, c, d] = region.map(Scalar::from);
        ensure!(
            is_inside,
            OutOfBounds,
            "the box [{a}, {b}, {c}, {d}] is not [left, top, right, bottom] inside {width} by {height} pixels"
        );
        Ok([[top, bottom], [left, right]])
    }

    /// The dtype that elements are blended in.
    pub fn working_dtype(&self, dtype: DType) -> DType {
        if self.filter == Filter::Nearest || self.antialias && dtype == DType::Uint8 { dtype } else { DType::Float32 }
    }

    /// Resizes an image that comes in bands of rows. Gives the result, which is in `dst` if a pass could end there.
    pub fn resize(
        &self,
        plan: &mut Plan,
        dst: Option<&View>,
        bands: &[Expr],
        axes: [usize; 2],
        [rows, columns]: &[AxisResize; 2],
    ) -> Result<Expr> {
        // Pillow shortens a very tall image first, and the order shows in the bytes.
        if rows.extent <= 100 * columns.extent || rows.resized >= rows.extent {
            return self.in_two_passes(plan, dst, bands, axes, [rows, columns]);
        }
        let mut image = bands[0].clone();
        if bands.len() > 1 {
            image.shape[axes[0]] = rows.extent;
            let whole = plan.temporary(image.dtype(), &image.shape);
            side_by_side(plan, &whole, &bands.iter().collect::<Vec<_>>(), axes[0]);
            image = whole.expr();
        }
        self.in_two_passes(plan, dst, &[image], [axes[1], axes[0]], [columns, rows])
    }

    fn in_two_passes(
        &self,
        plan: &mut Plan,
        dst: Option<&View>,
        bands: &[Expr],
        axes: [usize; 2],
        [rows, columns]: [&AxisResize; 2],
    ) -> Result<Expr> {
        let ([vertical, horizontal], dtype) = (axes, self.working_dtype(bands[0].dtype()));
        let count = |axis: &AxisResize| axis.kept.end - axis.kept.start;
        let (mut row_pass, column_pass) = (self.pass(rows), self.pass(columns));
        let (top, bottom) = row_pass.needed(count(rows));
        let mut shape = bands[0].shape.clone();
        (shape[vertical], shape[horizontal]) = (bottom - top, count(columns));

        let narrowed = match (&column_pass, bands) {
            (&Pass::Slice(left), [image]) => {
                image.narrow(vertical, top, bottom - top).narrow(horizontal, left, count(columns))
            }
            _ => {
                let last = dst.filter(|_| matches!(row_pass, Pass::Slice(_))).cloned();
                let narrowed = last.unwrap_or_else(|| temporary_like(plan, &bands[0], dtype, &shape, vertical));
                let mut start = 0;
                for band in bands {
                    let (first, end) = (top.max(start), bottom.min(start + band.shape[vertical]));
                    if first < end {
                        let part = band.narrow(vertical, first - start, end - first).cast(dtype)?;
                        column_pass.run(
                            plan,
                            &narrowed.narrow(vertical, first - top, end - first, 1),
                            &part,
                            horizontal,
                        )?;
                    }
                    start += band.shape[vertical];
                }
                narrowed.expr()
            }
        };
        if matches!(row_pass, Pass::Slice(_)) {
            return Ok(narrowed);
        }
        shape[vertical] = count(rows);
        let result = dst.cloned().unwrap_or_else(|| temporary_like(plan, &narrowed, dtype, &shape, vertical));
        row_pass.run(plan, &result, &narrowed.cast(dtype)?, vertical)?;
        Ok(result.expr())
    }

    fn pass(&self, axis: &AxisResize) -> Pass {
        match (axis.as_slice(), self.filter) {
            (Some(first), _) => Pass::Slice(first),
            (_, Filter::Nearest) => Pass::Pick(axis.nearest()),
            (_, filter) => Pass::Blend(axis.taps(filter, self.antialias)),
        }
    }
}

/// What becomes of one axis.
enum Pass {
    /// The pixels from this one on.
    Slice(i64),
    Pick(Vec<u32>),
    Blend(Vec<Taps>),
}

impl Pass {
    /// The first pixel that it reads and the one after the last. From now on it counts from that first one.
    fn needed(&mut self, count: i64) -> (i64, i64) {
        match self {
            Pass::Slice(first) => (*first, *first + count),
            Pass::Pick(pixels) => {
                let (first, last) = (pixels[0], pixels[pixels.len() - 1]);
                pixels.iter_mut().for_each(|pixel| *pixel -= first);
                (first.into(), i64::from(last) + 1)
            }
            Pass::Blend(outputs) => {
                let (first, end) = (outputs[0].first, outputs.iter().map(Taps::end).max().unwrap_or(0));
                outputs.iter_mut().for_each(|taps| taps.first -= first);
                (first, end)
            }
        }
    }

    fn run(&self, plan: &mut Plan, dst: &View, source: &Expr, axis: usize) -> Result<()> {
        match self {
            Pass::Slice(first) => {
                plan.set(dst, &rounded(&source.narrow(axis, *first, dst.layout.shape[axis]), dst.dtype)?)
            }
            Pass::Pick(pixels) => {
                let pixels = plan.table(DType::Uint32, pixels.clone()).expr();
                Take { indexing: Indexing::Axis(axis as i64), is_checked: true }.fill(plan, dst, &[source, &pixels])
            }
            Pass::Blend(outputs) => {
                plan.resample(&dst.expr().with_axis_last(axis)?.view()?, &source.with_axis_last(axis)?, outputs)
            }
        }
    }
}

#[derive(Hash)]
pub(crate) struct Resize {
    size: [i64; 2],
    axes: [i64; 2],
    sampler: Sampler,
}

impl Resize {
    pub fn new(size: [i64; 2], options: ResizeOptions) -> Result<Resize> {
        check_sides(size)?;
        Ok(Resize { size, axes: options.axes, sampler: Sampler::new(&options) })
    }
}

impl Operation for Resize {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let (mut shape, axes) = (sources[0].shape.clone(), image_axes(sources[0], self.axes, self.sampler.filter)?);
        self.sampler.spans([0, 1].map(|k| std::mem::replace(&mut shape[axes[k]], self.size[k])))?;
        Ok(Outline { shape, dtype: sources[0].dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        if dst.layout.size() == 0 {
            return Ok(());
        }
        let axes = image_axes(sources[0], self.axes, self.sampler.filter)?;
        let sides = axes.map(|axis| sources[0].shape[axis]);
        let spans = self.sampler.spans(sides)?;
        let passes = [0, 1].map(|k| AxisResize {
            extent: sides[k],
            span: spans[k],
            resized: self.size[k],
            kept: 0..self.size[k],
        });
        let result = self.sampler.resize(plan, Some(dst), &[sources[0].clone()], axes, &passes)?;
        if result.reads(&dst.memory) { Ok(()) } else { plan.set(dst, &result) }
    }
}
