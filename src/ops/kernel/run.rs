//! Checks the arguments of one run of a user's kernel, and queues it.

use super::bindings::Bindings;
use super::{Argument, Grid, UserKernel, outline, texel_of};
use crate::error::{List, Result, ensure, error};
use crate::gpu::{Context, Texel, same_texture};
use crate::ops::TextureOptions;
use crate::ops::textures::texture_shape;
use crate::plan::check_writable;
use crate::source::{Expr, Memory, Op};
use crate::writer::{Declaration, Program, Role, Storage};
use std::rc::Rc;
use wgpu::TextureUsages;

/// A tensor argument of one run.
struct Bound {
    source: Expr,
    texture: Option<Memory>,
}

impl Context {
    pub(super) fn check_bindings(&self, program: &Program) -> Result<()> {
        let limits = self.device.limits();
        let allowed = [
            self.limits.storage_buffers,
            limits.max_sampled_textures_per_shader_stage as usize,
            limits.max_storage_textures_per_shader_stage as usize,
        ];
        for (storage, limit) in [Storage::Buffer, Storage::ReadTexture, Storage::WriteTexture].into_iter().zip(allowed)
        {
            let count = program.bindings.iter().filter(|binding| binding.1 == storage).count();
            ensure!(
                count <= limit,
                LimitExceeded,
                "the kernel needs {count} {storage} bindings, past the device's limit of {limit}"
            );
        }
        Ok(())
    }

    pub fn run_kernel(
        self: &Rc<Self>,
        kernel: &UserKernel,
        arguments: &[(String, Argument)],
        grid: Option<Grid>,
    ) -> Result<()> {
        let mut held = Vec::new();
        let result = self.dispatch_kernel(kernel, arguments, grid, &mut held);
        held.iter().for_each(|memory| self.release(memory.id, false));
        result
    }

    /// Gives an argument each storage that the kernel names. What that takes is added to `held`.
    fn bind_tensor(
        self: &Rc<Self>,
        declared: &Declaration,
        storages: &[Storage],
        given: &Argument,
        held: &mut Vec<Memory>,
    ) -> Result<Bound> {
        let Declaration { name, dtype, .. } = declared;
        let (is_output, needs_buffer) = (declared.role == Role::Output, storages.contains(&Storage::Buffer));
        let needs_texture = storages.len() > usize::from(needs_buffer);
        let mut texture = None;
        let source = match given {
            Argument::Source(source) if !(is_output && needs_texture) => source.clone(),
            Argument::Texture(given) if !(is_output && needs_buffer) => {
                let texel = Texel::of(given)?;
                let shape = texture_shape(given, texel);
                ensure!(
                    shape[0] == 1 && given.dimension() == wgpu::TextureDimension::D2,
                    InvalidDimensions,
                    "{name} is not a 2-D texture"
                );
                if needs_texture {
                    let wanted = texel_of(declared)?;
                    let fits =
                        if is_output { texel.name == wanted.name } else { texel.sampled_as() == wanted.sampled_as() };
                    ensure!(fits, DtypeMismatch, "{name} is {}, and the kernel takes {}", texel.name, wanted.name);
                    texture = Some(self.borrow_texture(
                        given,
                        if is_output { TextureUsages::STORAGE_BINDING } else { TextureUsages::TEXTURE_BINDING },
                    )?);
                }
                held.extend(texture);
                let source =
                    if needs_buffer { self.read_texture(given, None)? } else { outline(&shape[1..], texel.dtype) };
                held.extend(source.memories());
                source
            }
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "{name} must be a {}",
                    if is_output && needs_texture { "texture" } else { "tensor" }
                ));
            }
        };
        ensure!(source.dtype() == *dtype, DtypeMismatch, "{name} is {}, and the kernel takes {dtype}", source.dtype());
        if let Some(shape) = &declared.shape {
            let fits = shape.len() == source.shape.len()
                && shape.iter().zip(&source.shape).all(|(&wanted, &got)| wanted == -1 || wanted == got);
            ensure!(
                fits,
                InvalidDimensions,
                "{name} has shape {}, and the kernel takes {}",
                List(&source.shape),
                List(shape)
            );
        }
        ensure!(
            source.size() < 1 << 30,
            LimitExceeded,
            "{name} has {} elements, past the limit of 2^30 in a kernel",
            source.size()
        );
        if needs_texture && texture.is_none() {
            // Rows are the axes outside the width, and a format with several channels takes the last axis.
            let texel = texel_of(declared)?;
            let mut extents = source.shape.iter().rev().copied();
            let channels = if texel.channels > 1 { extents.next().unwrap_or(1) } else { 1 };
            let shape = [-1, extents.next().unwrap_or(1), channels];
            let dense = self.copy(&source, wgpu::BufferUsages::empty())?;
            held.extend(dense.memories());
            ensure!(
                channels <= 4,
                InvalidDimensions,
                "{name} has {channels} channels, and {} has {}",
                texel.name,
                texel.channels
            );
            let options = TextureOptions { format: Some(texel.name), ..Default::default() };
            texture = Some(self.new_texture(&dense.rearrange(&|layout| layout.reshape(&shape))?, options)?);
            held.extend(texture);
        }
        Ok(Bound { source, texture })
    }

    fn dispatch_kernel(
        self: &Rc<Self>,
        kernel: &UserKernel,
        arguments: &[(String, Argument)],
        grid: Option<Grid>,
        held: &mut Vec<Memory>,
    ) -> Result<()> {
        let spec = &kernel.spec;
        let given = |name: &str| {
            arguments
                .iter()
                .find(|given| given.0 == name)
                .map(|given| &given.1)
                .ok_or_else(|| error!(InvalidArgument, "the argument {name} is missing"))
        };
        for (name, _) in arguments {
            let known = spec.tensors.iter().any(|tensor| tensor.name == *name)
                || spec.params.iter().any(|param| param.0 == *name);
            ensure!(known, InvalidArgument, "the kernel has no argument {name}");
        }
        for output in spec.tensors.iter().filter(|tensor| tensor.role == Role::Output) {
            let Argument::Texture(texture) = given(&output.name)? else { continue };
            let uses = arguments
                .iter()
                .filter(|(_, other)| matches!(other, Argument::Texture(other) if same_texture(texture, other)));
            ensure!(uses.count() == 1, InvalidArgument, "{} shares its texture with another argument", output.name);
        }
        let mut scalars = Vec::new();
        for (name, dtype) in &spec.params {
            let Argument::Scalar(value) = given(name)? else {
                return Err(error!(InvalidArgument, "{name} must be a number"));
            };
            scalars.push(value.bits(*dtype)?[0]);
        }

        let (mut bound, mut written, mut shape) = (Vec::new(), Vec::<Memory>::new(), None);
        for (declared, argument) in spec.tensors.iter().zip(kernel.arguments()) {
            let tensor = self.bind_tensor(declared, argument.storages(), given(&declared.name)?, held)?;
            if declared.role == Role::Output {
                if tensor.texture.is_none() && matches!(given(&declared.name)?, Argument::Source(_)) {
                    let view = tensor.source.view()?;
                    check_writable(&view)?;
                    ensure!(
                        !written.iter().any(|memory| memory.identity == view.memory.identity),
                        InvalidArgument,
                        "{} shares its buffer with another output",
                        declared.name
                    );
                    written.push(view.memory);
                }
                let first = shape.get_or_insert_with(|| tensor.source.shape.clone());
                let agrees = !spec.walks(&declared.name) || *first == tensor.source.shape;
                ensure!(
                    agrees,
                    InvalidDimensions,
                    "the outputs have shapes {} and {}",
                    List(first),
                    List(&tensor.source.shape)
                );
            }
            bound.push(tensor);
        }
        let shape = shape.unwrap_or_default();
        let grid = kernel.grid(self, grid, shape.iter().product())?;

        let is_written = |source: &Expr| written.iter().any(|memory| source.reads(memory));
        let aliased = spec
            .tensors
            .iter()
            .zip(&bound)
            .any(|(declared, tensor)| declared.role == Role::Input && is_written(&tensor.source));
        let mut plan = self.plan();
        let mut bindings = Bindings::new(scalars);
        let mut read: Vec<Memory> = Vec::new();
        for (declared, Bound { source, texture }) in spec.tensors.iter().zip(&mut bound) {
            let position = source.position;
            if declared.role == Role::Input {
                let is_tensor = source.nodes.len() == 1 && source.nodes[0].term.op == Op::Load;
                let needs_layout = ["ptr", "stride", "offset"].iter().any(|piece| spec.names(&declared.name, piece));
                if needs_layout && !is_tensor || is_written(source) {
                    *source = plan.materialize(source).expr();
                }
                read.extend(source.memories());
            }
            // Nothing of size 0 can be bound, and a wrapped buffer may be that.
            if source.memories().any(|memory| memory.capacity == 0) {
                *source = plan.materialize(source).expr();
            }
            let walked = if spec.walks(&declared.name) { source.broadcast_to(&shape)? } else { source.clone() };
            bindings.add(&plan, &declared.name, source, &walked, position, *texture)?;
        }
        // An atomic binding is writable, and a buffer can have only one of those.
        for (form, tensor) in bindings.forms.iter_mut().zip(&bound) {
            for (term, node) in form.terms.iter_mut().zip(&tensor.source.nodes) {
                let uses =
                    read.iter().filter(|memory| Some(memory.identity) == node.memory.map(|own| own.identity)).count();
                if term.op == Op::AtomicLoad && uses > 1 {
                    term.op = Op::Load;
                }
            }
        }
        let program = kernel.program(std::mem::take(&mut bindings.forms))?;
        self.check_bindings(&program)?;
        if grid.contains(&0) {
            return Ok(());
        }
        plan.dispatches.push(bindings.dispatch(program, grid));
        let overwrites = |(declared, tensor): (&Declaration, &Bound)| {
            let fills = tensor.source.as_view().is_some_and(|view| view.fills_memory() && !aliased);
            declared.role == Role::Input || fills && spec.walks(&declared.name) && !spec.names(&declared.name, "")
        };
        self.run(plan, spec.tensors.iter().zip(&bound).all(overwrites))
    }
}
