//! What one run of a user's kernel binds.

use super::form_of;
use crate::error::{Result, error};
use crate::layout::{Layout, Space};
use crate::plan::{Dispatch, Plan, Shader, Window};
use crate::source::{Expr, Memory};
use crate::writer::{Form, Program};
use std::rc::Rc;

/// The layouts, windows and scalars of a run, in the order that [`Form`] describes.
#[derive(Default)]
pub(super) struct Bindings {
    pub forms: Vec<Form>,
    declared: Vec<(Layout, Option<Window>)>,
    hidden: Vec<(Layout, Option<Window>)>,
    textures: Vec<Option<Window>>,
    scalars: Vec<u32>,
}

impl Bindings {
    /// `params` are the words of the kernel's own parameters.
    pub fn new(params: Vec<u32>) -> Bindings {
        Bindings { scalars: params, ..Bindings::default() }
    }

    /// `walked` is the source as an index reaches it: broadcast, in the elementwise form.
    pub fn add(
        &mut self,
        plan: &Plan,
        name: &str,
        source: &Expr,
        walked: &Expr,
        position: i64,
        texture: Option<Memory>,
    ) -> Result<()> {
        let first = self.hidden.len();
        for node in &source.nodes {
            let Some(mut layout) = node.layout.clone() else { continue };
            let (width, mut window) = (node.term.dtype.width(), node.memory.map(Window::whole));
            if let Some(memory) = node.memory.filter(|_| node.term.op.is_load()) {
                let reached = if layout.size() == 0 { &Layout::flat(&[]) } else { &layout };
                let limit = plan.limits.binding_bytes;
                let fitting = plan.window(memory, width, reached, 0).ok_or_else(|| {
                    error!(
                        LimitExceeded,
                        "{name}, of {layout}, is past the device's limit of {limit} bytes in a binding"
                    )
                })?;
                layout.offset -= fitting.start / width;
                window = Some(fitting);
            }
            self.hidden.push((layout, window));
        }
        let is_stored = source.as_view().is_some();
        let own = if is_stored { self.hidden[first].clone() } else { (Layout::dense(&source.shape), None) };
        let is_packed = own.0.is_dense() && own.0.offset * source.dtype().width() % 4 == 0;
        self.declared.push(own);

        let leaves: Vec<&Layout> = walked.nodes.iter().filter_map(|node| node.layout.as_ref()).collect();
        let mut merged_axes = 0;
        if !leaves.is_empty() {
            let mut space = Space::new(&leaves);
            space.coalesce();
            merged_axes = space.axes.len();
            for leaf in 0..leaves.len() {
                self.hidden.push((Layout { offset: self.hidden[first + leaf].0.offset, ..space.layout(leaf) }, None));
            }
        }
        self.forms.push(form_of(source, merged_axes));
        self.textures.push(texture.map(Window::whole));
        self.scalars.extend([walked.size() as u32, position as u32, is_packed.into()]);
        source.push_constants(&mut self.scalars);
        Ok(())
    }

    pub fn dispatch(self, program: Rc<Program>, grid: [u32; 3]) -> Dispatch {
        let (layouts, windows) = self.declared.into_iter().chain(self.hidden).unzip();
        Dispatch {
            shader: Shader::Written(program),
            layouts,
            windows,
            textures: self.textures,
            scalars: self.scalars,
            grid,
        }
    }
}
