//! What one run of a user's kernel binds, in the order that `wgsl::user` describes.

use crate::error::{Result, ensure, error};
use crate::kernels::general::push_space;
use crate::layout::{Layout, Space};
use crate::plan::Plan;
use crate::recording::{Argument, Window};
use crate::source::{Expr, Memory, Node};
use crate::wgsl::TABLE_ROWS;

/// A tensor argument of one run.
pub(super) struct Bound {
    pub source: Expr,
    /// Of the source as it was given.
    pub position: i64,
    pub texture: Option<Memory>,
}

#[derive(Default)]
pub(super) struct Arguments {
    pub declared: Vec<Argument>,
    pub hidden: Vec<Argument>,
    pub scalars: Vec<u32>,
    pub table: Vec<i32>,
}

fn leaf(plan: &Plan, name: &str, node: &Node, mut layout: Layout) -> Result<Argument> {
    let (width, mut window) = (node.term.dtype.width(), node.memory.map(Window::whole));
    if let Some(memory) = node.memory.filter(|_| node.term.op.is_load()) {
        let reached = if layout.size() == 0 { &Layout::flat(&[]) } else { &layout };
        let limit = plan.limits.binding_bytes;
        let too_large =
            || error!(LimitExceeded, "{name}, of {layout}, is past the device's limit of {limit} bytes in a binding");
        let fitting = plan.window(memory, width, reached, 0).ok_or_else(too_large)?;
        layout.offset -= fitting.start / width;
        window = Some(fitting);
    }
    Ok(Argument { layout, window, texture: None })
}

impl Arguments {
    /// `walked` is the source as an index reaches it: broadcast, in the elementwise form.
    pub fn add(&mut self, plan: &Plan, name: &str, bound: &Bound, walked: &Expr, place_rows: usize) -> Result<()> {
        let (source, first) = (&bound.source, self.hidden.len());
        for node in &source.nodes {
            self.hidden.extend(node.layout.clone().map(|layout| leaf(plan, name, node, layout)).transpose()?);
        }
        let own = match source.as_view() {
            Some(_) => Argument { texture: bound.texture, ..self.hidden[first].clone() },
            None => Argument { layout: Layout::dense(&source.shape), window: None, texture: bound.texture },
        };
        let is_packed = own.layout.is_dense() && own.layout.offset * source.dtype().width() % 4 == 0;
        self.declared.push(own);
        self.scalars.extend([
            walked.size() as u32,
            bound.position as u32,
            is_packed.into(),
            self.table.len() as u32 / 4,
        ]);
        self.scalars.extend(source.constants());

        let layouts: Vec<&Layout> = walked.layouts().collect();
        let mut space = if layouts.is_empty() { Space::new(&[&Layout::flat(&[])]) } else { Space::new(&layouts) };
        space.coalesce();
        space.offsets.iter_mut().zip(&self.hidden[first..]).for_each(|(offset, leaf)| *offset = leaf.layout.offset);
        push_space(&mut self.table, &space, place_rows);
        let fits = self.table.len() <= 4 * TABLE_ROWS;
        ensure!(fits, LimitExceeded, "the arguments up to {name} have too many inputs and axes; call copy() on one");
        Ok(())
    }
}
