//! Cuts a task into pieces that fit the device.

use super::Plan;
use super::choose::{Choice, choose};
use crate::kernels::gather::Crowded;
use crate::kernels::{Piece, Task, general};
use crate::layout::{Layout, Space};
use crate::limits::ceil_div;
use crate::recording::Window;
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
        let mut piece = Piece { task, space: space.clone(), windows: Vec::new() };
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
            self.split_part(task, space, axis, [first, ceil_div(space.axes[axis].extent - first, classes), classes]);
        }
    }

    /// Cuts the axis along which an operand reaches furthest.
    fn halve(&mut self, task: &Task, space: Space, operand: usize) {
        let reach = |&k: &usize| (space.axes[k].extent - 1) * space.axes[k].strides[operand].abs();
        let axis = (usize::from(task.reduces)..space.axes.len()).max_by_key(reach).unwrap_or(0);
        let extent = space.axes[axis].extent;
        // A round first part keeps both parts aligned.
        let half = if extent >= 128 { (extent / 2) & -64 } else { extent / 2 };
        self.split_part(task, &space, axis, [0, half, 1]);
        self.split_part(task, &space, axis, [half, extent - half, 1]);
    }

    fn split_part(&mut self, task: &Task, space: &Space, axis: usize, [start, count, step]: [i64; 3]) {
        let mut part = space.clone();
        part.narrow(axis, start, count, step);
        if !task.reduces {
            part.normalize();
        }
        self.split(task, part);
    }
}
