//! Cuts a task into pieces that fit the device, and chooses a kernel for each.

use super::task::{Launch, Piece, Task};
use super::{Dispatch, Plan, Shader, Window, blocks, boxes, ceil_div, gather, grid, reduce, tiles};
use crate::layout::{Layout, Space};
use crate::source::{Memory, Op};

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

    pub(super) fn split(&mut self, task: &Task, space: Space) {
        let mut piece = Piece { task, space: space.clone(), windows: Vec::new() };
        for (index, operand) in task.operands.iter().enumerate() {
            let mut window = None;
            if let Some(memory) = operand.memory {
                window = match operand.op {
                    Op::Texel | Op::Pixel => Some(Window::whole(memory)),
                    _ => self.window(memory, operand.width, &space.layout(index), operand.reach),
                };
                let Some(Window { start, .. }) = window else { return self.halve(task, space, index) };
                piece.space.offsets[index] -= start / operand.width;
            }
            piece.windows.push(window);
        }
        let Launch { kernel, space: walked, threads, scalars } = match self.choose(&piece) {
            Ok(launch) => launch,
            Err(gather::Crowded { axis, classes }) => {
                let extent = space.axes[axis].extent;
                for first in 0..classes {
                    self.split_part(task, &space, axis, [first, ceil_div(extent - first, classes), classes]);
                }
                return;
            }
        };
        let Some(grid) = grid(ceil_div(threads, kernel.workgroup_size), &self.limits) else {
            return self.halve(task, space, 0);
        };
        self.dispatches.push(Dispatch {
            shader: Shader::Planned(kernel),
            layouts: (0..walked.offsets.len()).map(|operand| walked.layout(operand)).collect(),
            windows: piece.windows,
            textures: Vec::new(),
            scalars,
            grid,
        });
    }

    /// The kernels in the order of their speed. Each declines what it is not fast at.
    fn choose(&self, piece: &Piece) -> Result<Launch, gather::Crowded> {
        if piece.task.reduces {
            return Ok(reduce::launch(piece));
        }
        let whole_words = piece.width(0) >= 4;
        if piece.space.size() * piece.width(0) < self.limits.small_bytes {
            return if whole_words { Ok(blocks::small(piece)) } else { gather::small(piece) };
        }
        let launch = blocks::aligned(piece, true)
            .or_else(|| boxes::launch(piece, boxes::LONG_ROW))
            .or_else(|| tiles::launch(piece))
            .or_else(|| boxes::launch(piece, boxes::SHORT_ROW))
            .or_else(|| blocks::aligned(piece, false));
        if let Some(launch) = launch {
            return Ok(launch);
        }
        let scatters = whole_words && !gather::pays_for_whole_words(piece);
        if scatters { Ok(blocks::elements(piece)) } else { gather::launch(piece) }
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
