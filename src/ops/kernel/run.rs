//! One run of a user's kernel: checks its arguments, and converts them to the storages that it names.

use super::arguments::{Arguments, Bound};
use super::{Grid, UserKernel};
use crate::error::{Result, ensure};
use crate::ops::Job;
use crate::ops::textures::{WriteTexture, texels_of};
use crate::plan::Plan;
use crate::recording::{Dispatch, Shader, Temporary, UserProgram};
use crate::source::{Expr, Memory, Node, Op, View};
use crate::texel::{Texel, TextureShape};
use crate::wgsl::{Declaration, Role, Storage, Variant};
use std::sync::Arc;

/// Its operands are the tensor arguments, in the order of their declarations.
#[derive(Hash)]
pub(crate) struct KernelRun {
    pub kernel: Arc<UserKernel>,
    /// The bits of each parameter.
    pub params: Vec<u32>,
    pub grid: Option<Grid>,
    /// For each operand that is a texture.
    pub textures: Vec<Option<TextureShape>>,
}

/// What a run does with a texture that it is given.
pub(crate) struct TextureUse {
    pub is_copied: bool,
    pub is_loaded: bool,
    pub is_stored: bool,
}

impl UserKernel {
    pub fn texture_use(&self, argument: usize) -> TextureUse {
        let has = |storage| self.arguments()[argument].storages().contains(&storage);
        let is_input = self.spec().tensors[argument].role == Role::Input;
        TextureUse {
            is_copied: is_input && has(Storage::Buffer),
            is_loaded: has(Storage::ReadTexture),
            is_stored: has(Storage::WriteTexture),
        }
    }
}

fn check_outline(Declaration { name, dtype, shape, .. }: &Declaration, given: &Expr) -> Result<()> {
    ensure!(
        given.dtype() == *dtype,
        DtypeMismatch,
        "{name} is {}, and the kernel takes {dtype}; cast it, or change its declaration",
        given.dtype()
    );
    if let Some(shape) = shape {
        let fits = shape.len() == given.shape.len()
            && shape.iter().zip(&given.shape).all(|(&wanted, &got)| wanted == -1 || wanted == got);
        ensure!(fits, InvalidDimensions, "{name} has shape {:?}, and the kernel takes {shape:?}", given.shape);
    }
    let size = given.size();
    ensure!(size < 1 << 30, LimitExceeded, "{name} has {size} elements, past the limit of 2^30 in a kernel");
    Ok(())
}

impl KernelRun {
    fn declared(&self) -> &[Declaration] {
        &self.kernel.spec().tensors
    }

    fn outputs(&self) -> impl Iterator<Item = usize> {
        (0..self.declared().len()).filter(|&k| self.declared()[k].role == Role::Output)
    }

    /// Gives the shape of the first output.
    fn check_outputs(&self, operands: &[&Expr]) -> Result<Vec<i64>> {
        let shape = self.outputs().next().map(|first| operands[first].shape.clone()).unwrap_or_default();
        for k in self.outputs() {
            let (name, storages) = (&self.declared()[k].name, self.kernel.arguments()[k].storages());
            if self.textures[k].is_some() {
                ensure!(
                    !storages.contains(&Storage::Buffer),
                    InvalidArgument,
                    "{name} must be a tensor; call copy() first"
                );
                let uses = operands.iter().filter(|other| other.reads(&operands[k].memory())).count();
                ensure!(uses == 1, InvalidArgument, "{name} shares its texture with another argument");
            } else {
                ensure!(!storages.contains(&Storage::WriteTexture), InvalidArgument, "{name} must be a texture");
                let view = operands[k].view()?;
                view.check_writable()?;
                let is_alone = !self.outputs().any(|earlier| earlier < k && operands[earlier].reads(&view.memory));
                ensure!(
                    is_alone,
                    InvalidArgument,
                    "{name} shares its buffer with another output; give each a tensor of its own"
                );
            }
            let own = &operands[k].shape;
            let agrees = !self.kernel.text.is_variable(k) || *own == shape;
            ensure!(
                agrees,
                InvalidDimensions,
                "the outputs have shapes {shape:?} and {own:?}; make them equal, or give the kernel a workgroupSize"
            );
        }
        Ok(shape)
    }

    fn bind_texture(&self, plan: &mut Plan, k: usize, given: &Expr, shape: &TextureShape) -> Result<Bound> {
        let (Declaration { name, role, .. }, texel) = (&self.declared()[k], shape.texel);
        ensure!(shape.size[0] == 1 && !shape.is_volume, InvalidDimensions, "{name} is not a 2-D texture");
        if let Some(wanted) = self.kernel.text.texels[k] {
            let fits = if *role == Role::Output { texel == wanted } else { texel.sampled_as() == wanted.sampled_as() };
            ensure!(fits, DtypeMismatch, "{name} is {}, and the kernel takes {}", texel.name(), wanted.name());
        }
        let source = match self.kernel.texture_use(k).is_copied {
            true => {
                let texels = texels_of(plan, given.memory(), (*shape).into())?;
                plan.materialize(&texels).expr()
            }
            false => Expr::outline(&given.shape, given.dtype()),
        };
        Ok(Bound { source, position: 0, texture: Some(given.memory()) })
    }

    /// Rows are the axes outside the width, and a format with several channels takes the last axis.
    fn as_texture(&self, plan: &mut Plan, name: &str, source: &Expr, texel: Texel) -> Result<Memory> {
        let mut extents = source.shape.iter().rev().copied();
        let channels = if texel.channels() > 1 { extents.next().unwrap_or(1) } else { 1 };
        let (format, most) = (texel.name(), texel.channels());
        ensure!(channels <= 4, InvalidDimensions, "{name} has {channels} channels, and {format} has {most}");
        let texels = plan.flatten(source).reshape(&[-1, extents.next().unwrap_or(1), channels])?;
        let write = WriteTexture::for_source(&texels, Some(format), false)?;
        self.kernel.device.check_texture(&write.0.shape, &plan.limits)?;
        let texture = plan.recording.add_temporary(Temporary::Texture(write.0.shape));
        write.store(plan, texture, &texels).map(|()| texture)
    }

    fn bind_source(&self, plan: &mut Plan, k: usize, given: &Expr, is_overwritten: bool) -> Result<Bound> {
        let (declared, text) = (&self.declared()[k], &self.kernel.text);
        let texture = text.texels[k].map(|texel| self.as_texture(plan, &declared.name, given, texel)).transpose()?;
        let is_tensor = given.as_view().is_some_and(|view| !view.atomic);
        let needs_copy = declared.role == Role::Input && (is_overwritten || text.needs_layout(k) && !is_tensor);
        // Nothing of size 0 can be bound, and a wrapped buffer may be that.
        let is_unbindable = given.memories().any(|memory| memory.capacity == 0);
        let source = if needs_copy || is_unbindable { plan.materialize(given).expr() } else { given.clone() };
        Ok(Bound { source, position: given.position, texture })
    }

    /// An atomic binding is writable, and a buffer can have only one of those.
    fn variant(&self, bound: &[Bound], is_tuned: bool) -> Variant {
        let all = || bound.iter().flat_map(|tensor| tensor.source.memories());
        let terms = |tensor: &Bound| {
            let mut terms = tensor.source.terms();
            for (term, node) in terms.iter_mut().zip(&tensor.source.nodes) {
                if let (Op::Load { atomic }, Some(own)) = (&mut term.op, node.memory) {
                    *atomic &= all().filter(|memory| memory.identity == own.identity).count() == 1;
                }
            }
            terms
        };
        Variant { terms: bound.iter().map(terms).collect(), is_tuned }
    }

    fn is_tuned(&self, plan: &Plan, shape: &[i64]) -> bool {
        let widest = self.declared().iter().map(|tensor| tensor.dtype.width()).max().unwrap_or(1);
        plan.tuning.allows_tuned_kernels
            && self.grid.is_none()
            && shape.iter().product::<i64>() * widest >= plan.limits.small_bytes
    }

    /// An elementwise kernel with one output, as a source that the planner can store like any other.
    fn as_assignment(&self, operands: &[&Expr], shape: &[i64]) -> Option<(View, Expr)> {
        let (text, spec, output) = (&self.kernel.text, self.kernel.spec(), self.outputs().next()?);
        if !text.is_a_function()
            || self.outputs().count() > 1
            || !text.is_variable(output)
            || self.textures.iter().any(Option::is_some)
        {
            return None;
        }
        let mut named = Vec::new();
        for k in (0..operands.len()).filter(|&k| k != output && text.is_variable(k)) {
            named.push((spec.tensors[k].name.clone(), operands[k].broadcast_to(shape).ok()?));
        }
        if text.names_index() {
            named.push(("index".into(), operands[output].index().ok()?));
        }
        for ((name, dtype), &bits) in spec.params.iter().zip(&self.params) {
            named.push((
                name.clone(),
                Expr::leaf(&[], Node { bits: [bits, 0, 0, 0], ..Node::new(Op::Constant, *dtype) }),
            ));
        }
        let statements = Op::Statements {
            header: spec.header.clone(),
            body: spec.body.clone(),
            inputs: named.iter().map(|input| input.0.clone()).zip(0..).collect(),
            params: spec.params.len(),
            output: spec.tensors[output].name.clone(),
        };
        let inputs: Vec<&Expr> = named.iter().map(|input| &input.1).collect();
        let source = Expr::combine(Node::new(statements, operands[output].dtype()), &inputs)
            .ok()
            .filter(|_| inputs.len() < 255)?;
        Some((operands[output].as_view()?, source))
    }

    fn dispatch(&self, plan: &mut Plan, bound: &[Bound], shape: &[i64]) -> Result<()> {
        let (kernel, elements) = (&self.kernel, shape.iter().product::<i64>());
        let is_tuned = self.is_tuned(plan, shape);
        let (workgroups, variant) = (kernel.workgroups(self.grid, elements, is_tuned)?, self.variant(bound, is_tuned));

        let mut arguments = Arguments { scalars: self.params.clone(), ..Arguments::default() };
        arguments.scalars.extend(workgroups.map(|count| count as u32));
        for (k, tensor) in bound.iter().enumerate() {
            let walked = if kernel.text.is_variable(k) { &tensor.source.broadcast_to(shape)? } else { &tensor.source };
            arguments.add(plan, &self.declared()[k].name, tensor, walked, variant.place_rows())?;
        }
        let program = kernel.program(variant);
        kernel.check_bindings(&program)?;
        if !workgroups.contains(&0) {
            let Arguments { declared, hidden, scalars, table } = arguments;
            let (shader, grid) = (Shader::User(UserProgram(program)), kernel.launched(workgroups)?);
            let arguments = [declared, hidden].concat();
            plan.dispatch(Dispatch { shader, arguments, scalars, table, grid, piece: None, reason: "it is yours" });
        }
        Ok(())
    }
}

impl Job for KernelRun {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        self.declared().iter().zip(operands).try_for_each(|(declared, given)| check_outline(declared, given))?;
        let shape = self.check_outputs(operands)?;
        let is_overwritten = |k: usize| {
            self.declared()[k].role == Role::Input
                && self.outputs().any(|output| operands[k].reads(&operands[output].memory()))
        };
        let fills = |k: usize| {
            self.kernel.text.is_only_a_variable(k) && operands[k].as_view().is_some_and(|view| view.fills_memory())
        };
        plan.recording.replaces = self.outputs().all(fills) && !(0..operands.len()).any(is_overwritten);
        if self.is_tuned(plan, &shape)
            && let Some((dst, source)) = self.as_assignment(operands, &shape)
        {
            return plan.set(&dst, &source);
        }
        let mut bound = Vec::new();
        for (k, given) in operands.iter().enumerate() {
            bound.push(match &self.textures[k] {
                Some(texture) => self.bind_texture(plan, k, given, texture)?,
                None => self.bind_source(plan, k, given, is_overwritten(k))?,
            });
        }
        self.dispatch(plan, &bound, &shape)
    }
}
