//! One pass of a resize: lays out its weights as `shaders/resample.wgsl` reads them.

use super::Plan;
use super::lines::{in_source_order, source_step, take_last_axis, total};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernels::Task;
use crate::kernels::consumers::resample::{TAPS_PER_STEP, Weights, launch};
use crate::limits::ceil_div;
use crate::source::BinaryOp::{Add, Maximum, Minimum, ShiftRight};
use crate::source::{Expr, View};

/// Pillow's fixed point.
const FRACTION_BITS: i32 = 22;
/// One thread walks these, and drivers cut much longer loops short.
const MOST_TAPS: i64 = 1 << 17;

/// The neighbours that make one output.
pub(crate) struct Taps {
    pub first: i64,
    pub weights: Vec<f64>,
}

impl Taps {
    pub fn end(&self) -> i64 {
        self.first + self.weights.len() as i64
    }
}

/// Blended values in a dtype. Bytes are rounded half up.
pub(crate) fn rounded(values: &Expr, dtype: DType) -> Result<Expr> {
    let is_level = dtype == DType::Uint8 && values.dtype() != dtype;
    if is_level { values.with_scalar(Add, 0.5)?.cast(dtype) } else { values.cast(dtype) }
}

/// A total as an element of the destination.
fn finish(values: DType, dst: DType) -> Result<Expr> {
    if values == DType::Uint8 {
        let level =
            total(DType::Int32).with_scalar(Add, 1 << (FRACTION_BITS - 1))?.with_scalar(ShiftRight, FRACTION_BITS)?;
        return level.with_scalar(Maximum, 0)?.with_scalar(Minimum, 255)?.cast(dst);
    }
    rounded(&total(values), dst)
}

fn table_of(outputs: &[Taps], weights: Weights, are_bytes: bool) -> Vec<u32> {
    let (pitch, step) = (weights.pitch as usize, TAPS_PER_STEP as usize);
    let mut table = vec![0; step * pitch * (1 + weights.most_steps as usize)];
    for (output, taps) in outputs.iter().enumerate() {
        let lead = (taps.first % weights.alignment) as usize;
        table[step * output] = taps.first as u32 - lead as u32;
        table[step * output + 1] = (lead + taps.weights.len()).div_ceil(step) as u32;
        for (tap, &weight) in (lead..).zip(&taps.weights) {
            let fixed = weight * f64::from(1 << FRACTION_BITS) + 0.5f64.copysign(weight);
            table[step * (output + pitch * (1 + tap / step)) + tap % step] =
                if are_bytes { fixed as i32 as u32 } else { (weight as f32).to_bits() };
        }
    }
    table
}

impl Plan {
    /// Resamples the last axis of uint8 in fixed point, or of float32. Bytes from floats are rounded half up.
    pub fn resample(&mut self, dst: &View, source: &Expr, outputs: &[Taps]) -> Result<()> {
        let (last, limit) = (source.shape.len() - 1, self.limits.binding_bytes);
        let (start, end) =
            outputs.iter().fold((i64::MAX, 0), |(start, end), taps| (taps.first.min(start), taps.end().max(end)));
        let most_taps = outputs.iter().map(|taps| taps.weights.len() as i64).max().unwrap_or(0);
        let (pitch, bindable) = (outputs.len() as i64, self.bindable_length(source, last));
        let is_too_long = |taps: i64| 4 * (taps + 3 * TAPS_PER_STEP) > limit / 2;
        ensure!(
            !is_too_long(most_taps) && most_taps <= MOST_TAPS,
            LimitExceeded,
            "{most_taps} pixels are past the limit for one result; resize in two steps"
        );
        if 2 * most_taps > bindable
            && end - start > bindable
            && source.layouts().any(|layout| layout.strides[last].abs() > 1)
        {
            let rows = self.materialize(source).expr();
            return self.resample(dst, &rows, outputs);
        }
        if pitch > 1 && (end - start > bindable || is_too_long((most_taps + 3 * TAPS_PER_STEP) * pitch)) {
            return self.in_halves(pitch, &|plan, start, count| {
                plan.resample(&dst.narrow(last, start, count, 1), source, &outputs[start as usize..][..count as usize])
            });
        }

        let source = self.bindable(source, 2);
        // Both as `[…, outputs, taps]`.
        let spread = source.rearrange(&|layout| {
            let mut spread = layout.clone();
            (spread.shape[last], spread.strides[last]) = (pitch, 0);
            spread.push_axis(end, layout.strides[last]);
            Ok(spread)
        })?;
        let mut repeated = dst.clone();
        repeated.layout.push_axis(end, 0);
        let (mut task, mut space) = Task::new(&repeated, &spread);
        let mut taps = take_last_axis(&mut space, &spread.shape);
        let output = take_last_axis(&mut space, &dst.layout.shape);
        let mut lines = in_source_order(&task, &space, &space.axes);
        let output_axis = if source_step(&task, &lines[0]) < source_step(&task, &taps) { 2 } else { 1 };
        lines.insert(output_axis - 1, output);

        // Taps that lie side by side load in whole vectors, if weights of zero make up the difference.
        let alignment =
            if source_step(&task, &taps) < 16 && end - start + TAPS_PER_STEP <= bindable { TAPS_PER_STEP } else { 1 };
        let weights = Weights { pitch, most_steps: ceil_div(most_taps + alignment - 1, TAPS_PER_STEP), alignment };
        let mut words = table_of(outputs, weights, source.dtype() == DType::Uint8);
        let start = start - start % alignment;
        words.iter_mut().step_by(TAPS_PER_STEP as usize).take(outputs.len()).for_each(|first| *first -= start as u32);
        let table = self.table(DType::Complex128, words);
        taps.extent = end;
        space.axes = [vec![taps], lines].concat();
        space.narrow(0, start, end - start, 1);
        let operand = task.add_counter(&mut space, output_axis, 1);
        (task.operands[operand].memory, task.operands[operand].width) = (Some(table.memory), 16);
        task.add_counter(&mut space, 3 - output_axis, 1);
        let work = self.work(&source, Add, finish(source.dtype(), dst.dtype)?);
        self.consume(&task, &space, 1, &|piece| launch(piece, &work, output_axis, weights));
        Ok(())
    }
}
