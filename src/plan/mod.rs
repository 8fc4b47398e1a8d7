//! Turns `destination ← source` into a recording, from layouts, limits and one [`Tuning`] alone.

mod choose;
mod count;
#[cfg(test)]
pub(crate) mod coverage;
mod lines;
mod lookup;
mod reduce;
mod resample;
mod scan;
mod scatter;
mod select;
mod split;
mod staging;

pub(crate) use choose::Tuning;
pub(crate) use reduce::{Fold, VALUES_BEFORE_WIDENING};
pub(crate) use resample::{Taps, rounded};

use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernels::Task;
use crate::layout::Layout;
use crate::limits::Limits;
use crate::recording::{Command, Dispatch, Recording, Temporary};
use crate::source::{Expr, Memory, View};
use std::borrow::Cow;

/// A view whose axes overlap can double the parts with each of them.
const MOST_COMMANDS: usize = 1 << 15;

/// A recording under way.
pub(crate) struct Plan {
    pub limits: Limits,
    pub tuning: Tuning,
    pub recording: Recording,
    /// The temporaries that are in use, the newest last; and those that later commands may have.
    taken: Vec<Memory>,
    freed: Vec<Memory>,
}

/// The source in the shape of a destination that can take it, with NumPy's broadcasting.
pub(crate) fn fit<'a>(dst: &View, source: &'a Expr) -> Result<Cow<'a, Expr>> {
    let fitted = fit_shape(source, dst.dtype, &dst.layout.shape)?;
    dst.check_writable().map(|()| fitted)
}

pub(crate) fn fit_shape<'a>(source: &'a Expr, dtype: DType, shape: &[i64]) -> Result<Cow<'a, Expr>> {
    ensure!(source.dtype() == dtype, DtypeMismatch, "cannot store {} in {dtype}; cast it first", source.dtype());
    let mut source = Cow::Borrowed(source);
    while source.shape.len() > shape.len() && source.shape[0] == 1 {
        source = Cow::Owned(source.rearrange(&|layout| layout.squeeze(Some(&[0])))?);
    }
    if source.shape != shape {
        source = Cow::Owned(source.broadcast_to(shape)?);
    }
    Ok(source)
}

impl Plan {
    pub fn new(limits: Limits, tuning: Tuning) -> Plan {
        Plan { limits, tuning, recording: Recording::default(), taken: Vec::new(), freed: Vec::new() }
    }

    pub fn dispatch(&mut self, dispatch: Dispatch) {
        self.recording.commands.push(Command::Dispatch(Box::new(dispatch)));
    }

    /// A dense view that lives until its scope or the recording ends.
    pub fn temporary(&mut self, dtype: DType, shape: &[i64]) -> View {
        let bytes = shape.iter().product::<i64>() * dtype.width();
        let memory = match self.freed.iter().position(|freed| (bytes..=2 * bytes).contains(&freed.bytes)) {
            Some(place) => self.freed.swap_remove(place),
            None => self.recording.add_temporary(Temporary::Buffer { bytes }),
        };
        self.taken.push(memory);
        View::dense(memory, dtype, shape)
    }

    /// Records work whose temporaries nothing reads afterwards, so that work in many parts needs those of one.
    fn scope(&mut self, work: impl FnOnce(&mut Plan) -> Result<()>) -> Result<()> {
        let first = self.taken.len();
        work(self)?;
        self.freed.extend(self.taken.drain(first..));
        Ok(())
    }

    /// Records each half of an axis in a scope. `half` is given its start and its count.
    fn in_halves(&mut self, extent: i64, half: &dyn Fn(&mut Plan, i64, i64) -> Result<()>) -> Result<()> {
        let is_bounded = self.recording.commands.len() < MOST_COMMANDS;
        ensure!(
            is_bounded,
            LimitExceeded,
            "the work needs more than {MOST_COMMANDS} passes on this device; copy() the source first"
        );
        self.scope(|plan| half(plan, 0, extent / 2))?;
        self.scope(|plan| half(plan, extent / 2, extent - extent / 2))
    }

    /// A line of numbers from the host, which is uploaded once for all the runs of this recording.
    pub fn table(&mut self, dtype: DType, words: Vec<u32>) -> View {
        let shape = [4 * words.len() as i64 / dtype.width()];
        View::dense(self.recording.add_temporary(Temporary::Table(words.into())), dtype, &shape)
    }

    /// A dense temporary that holds the source.
    pub fn materialize(&mut self, source: &Expr) -> View {
        let copy = self.temporary(source.dtype(), &source.shape);
        self.assign(&copy, source);
        copy
    }

    /// The source as a view, through a temporary if it is lazy.
    pub fn stored(&mut self, source: &Expr) -> View {
        source.as_view().unwrap_or_else(|| self.materialize(source))
    }

    /// The source with one axis, through a temporary if no view has that shape.
    pub fn flatten(&mut self, source: &Expr) -> Expr {
        let shape = [source.size()];
        source.reshape(&shape).unwrap_or_else(|_| self.materialize(source).with_layout(Layout::dense(&shape)).expr())
    }

    /// `dst ← source`, with NumPy's broadcasting.
    pub fn set(&mut self, dst: &View, source: &Expr) -> Result<()> {
        fit(dst, source).map(|source| self.assign(dst, &source))
    }

    /// `dst ← source`, for one shape and dtype, as if the source were read in full first.
    pub fn assign(&mut self, dst: &View, source: &Expr) {
        if source.size() == 0 {
            return;
        }
        if !self.can_work_in_place(dst, source) {
            let copy = self.materialize(source);
            return self.assign(dst, &copy.expr());
        }
        if !self.can_bind(source, 1) {
            return self.assign_through_bundle(dst, source);
        }
        if let Some(once) = self.worth_sharing(source) {
            let mut shared = self.materialize(&once);
            staging::repeat_to(&mut shared.layout, &source.shape);
            return self.assign(dst, &shared.expr());
        }
        let is_tuned = self.tuning.allows_tuned_kernels && source.bytes() >= self.limits.small_bytes;
        let simpler = if is_tuned { source.with_cast_before_clamp() } else { None };
        let (mut task, mut space) = Task::assigning(dst, simpler.as_ref().unwrap_or(source));
        space.normalize();
        if space.size() * dst.dtype.width() >= self.limits.small_bytes {
            task.widen(&mut space);
        }
        task.prefer_transposed_input(&space);
        self.split(&task, space);
    }
}
