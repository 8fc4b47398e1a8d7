//! Cuts a task into pieces that fit the device.

use super::Plan;
use super::choose::{Choice, choose};
use crate::kernels::gather::Crowded;
use crate::kernels::{Piece, Task, general};
use crate::layout::{Layout, Space};
use crate::limits::ceil_div;
use crate::recording::{Dispatch, Window};
use crate::source::Memory;

/// Every device can bind from a multiple of this.
const WINDOW_ALIGNMENT: i64 = 256;

impl Plan {
    /// The least that must be bound to reach a layout and `reach` elements more, if a binding holds it.
    pub fn window(&self, memory: Memory, width: i64, layout: &Layout, reach: i64) -> Option<Window> {
        // The whole buffer where it fits, so that its views share bind groups.
        if memory.capacity <= self.limits.binding_bytes {
            return Some(Window::whole(memory));
        }
        let (low, high) = layout.span();
        let start = (low * width).min(memory.capacity - 4).max(0) & -WINDOW_ALIGNMENT;
        let bytes = memory.capacity.min(((high + reach).max(1) * width + 15) & -16) - start;
        (bytes <= self.limits.binding_bytes).then_some(Window { memory, start, bytes })
    }

    /// The piece for a whole space, or else the operand that no binding holds.
    fn piece<'a>(&self, task: &'a Task, space: &Space) -> Result<Piece<'a>, usize> {
        let mut piece = Piece { task, limits: self.limits, space: space.clone(), windows: Vec::new() };
        for (index, operand) in task.operands.iter().enumerate() {
            let window = match operand.memory {
                Some(memory) if operand.op.reads_texture() => Some(Window::whole(memory)),
                Some(memory) => {
                    Some(self.window(memory, operand.width, &space.layout(index), operand.reach).ok_or(index)?)
                }
                None => None,
            };
            piece.space.offsets[index] -= window.map_or(0, |window| window.start / operand.width);
            piece.windows.push(window);
        }
        Ok(piece)
    }

    pub(super) fn split(&mut self, task: &Task, space: Space) {
        let piece = match self.piece(task, &space) {
            Ok(piece) => piece,
            Err(operand) => return self.halve(task, space, operand),
        };
        let dispatch = match choose(&piece, &self.tuning, &self.limits) {
            Ok(Choice { launch: Some(launch), reason }) => launch.dispatch(&piece, &self.limits, reason),
            Ok(Choice { launch: None, reason }) => general::dispatch(&piece, &self.limits, reason),
            Err(crowded) => return self.spread_out(task, &space, crowded),
        };
        match dispatch {
            Some(dispatch) => self.dispatch(dispatch),
            None => self.halve(task, space, 0),
        }
    }

    fn spread_out(&mut self, task: &Task, space: &Space, Crowded { axis, classes }: Crowded) {
        for first in 0..classes {
            let mut part = space.clone();
            part.narrow(axis, first, ceil_div(space.axes[axis].extent - first, classes), classes);
            part.normalize();
            self.split(task, part);
        }
    }

    fn halve(&mut self, task: &Task, space: Space, operand: usize) {
        for mut half in halves(&space, operand, 0) {
            half.normalize();
            self.split(task, half);
        }
    }

    /// Runs a consumer on pieces that each have all of the first `whole_axes`, which must fit a binding.
    pub(super) fn consume(
        &mut self,
        task: &Task,
        space: &Space,
        whole_axes: usize,
        launch: &dyn Fn(&Piece) -> Option<Dispatch>,
    ) {
        match self.piece(task, space).and_then(|piece| launch(&piece).ok_or(0)) {
            Ok(dispatch) => self.dispatch(dispatch),
            Err(operand) => {
                halves(space, operand, whole_axes).iter().for_each(|half| self.consume(task, half, whole_axes, launch))
            }
        }
    }
}

/// Cuts the axis, from `first` on, along which an operand reaches furthest.
fn halves(space: &Space, operand: usize, first: usize) -> [Space; 2] {
    let reach = |&k: &usize| ((space.axes[k].extent - 1) * space.axes[k].strides[operand].abs(), space.axes[k].extent);
    let axis = (first..space.axes.len())
        .max_by_key(reach)
        .filter(|&k| space.axes[k].extent > 1)
        .expect("one line fits the device");
    let extent = space.axes[axis].extent;
    // A round first part keeps both parts aligned.
    let half = if extent >= 128 { (extent / 2) & -64 } else { extent / 2 };
    [(0, half), (half, extent - half)].map(|(start, count)| {
        let mut part = space.clone();
        part.narrow(axis, start, count, 1);
        part
    })
}
