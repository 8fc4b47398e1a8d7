//! Checks the arguments of a user's kernel, and binds them.

use super::TextureOptions;
use super::textures::texture_shape;
use crate::dtype::DType;
use crate::error::{List, Result, ensure, error};
use crate::gpu::{Context, Texel};
use crate::layout::{Layout, MAX_RANK, Space};
use crate::plan::{Dispatch, Plan, Shader, Window, ceil_div, check_writable, grid};
use crate::prelude::*;
use crate::scalar::Scalar;
use crate::source::{Expr, Memory, Node, Op};
use crate::tokens::{check_identifier, check_nesting};
use crate::writer::{
    Declaration, ELEMENTWISE_RUNS, ELEMENTWISE_THREADS, Form, KernelSpec, Program, Role, Storage, TensorArgument,
    Texture, Writer,
};
use alloc::rc::Rc;
use core::cell::RefCell;
use wgpu::TextureUsages;

/// Sources of up to this many merged axes share a pipeline.
const FLAT_RANK_STEP: usize = 8;
const MOST_VARIANTS: usize = 32;

/// How many threads a kernel of the general form runs.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// This many workgroups along x, y and z.
    Workgroups([i64; 3]),
    /// At least this many threads along x, y and z.
    Threads([i64; 3]),
}

pub(crate) enum Argument {
    Source(Expr),
    Texture(wgpu::Texture),
    Scalar(Scalar),
}

pub(crate) struct UserKernel {
    spec: KernelSpec,
    /// The program for plain tensors.
    pub plain: Rc<Program>,
    variants: RefCell<Vec<(Vec<Form>, Rc<Program>)>>,
}

fn texel_of(declared: &Declaration) -> Result<Texel> {
    let (name, dtype) = (&declared.name, declared.dtype);
    let texel = match &declared.format {
        Some(format) => Texel::named(format)?,
        None => Texel::find(&|texel| texel.dtype == dtype)
            .ok_or_else(|| error!(Unsupported, "no texture format holds {name}'s {dtype}"))?,
    };
    ensure!(texel.dtype == dtype, DtypeMismatch, "{} holds {}, not {name}'s {dtype}", texel.name, texel.dtype);
    Ok(texel)
}

fn write(spec: &KernelSpec, forms: &[Form]) -> Result<Rc<Program>> {
    let mut writer = Writer::default();
    for declared in &spec.tensors {
        let mut argument = TensorArgument::of_any_shape(declared.name.clone(), declared.dtype);
        (argument.shape, argument.by_value) = (declared.shape.clone(), spec.dimensions_by_value);
        argument.writable = declared.role == Role::Output;
        if spec.names(&declared.name, "img2d") {
            let texel = texel_of(declared)?;
            argument.texture =
                if argument.writable { Texture::Write(texel.name) } else { Texture::Read(texel.sampled_as()) };
        }
        writer.arguments.push(argument);
    }
    Ok(Rc::new(spec.write(forms, writer)))
}

/// A stand-in that has only a shape and a dtype.
fn outline(shape: &[i64], dtype: DType) -> Expr {
    Expr::leaf(shape, Node { layout: Some(Layout::dense(shape)), ..Node::new(Op::Load, dtype) })
}

fn form_of(source: &Expr, merged_axes: usize) -> Form {
    Form {
        terms: source.nodes.iter().map(|node| node.term.clone()).collect(),
        flat_rank: merged_axes.max(1).next_multiple_of(FLAT_RANK_STEP),
    }
}

impl UserKernel {
    pub fn new(context: &Context, spec: KernelSpec) -> Result<UserKernel> {
        context.check_alive()?;
        let mut names = vec!["uniforms", "index"];
        for name in spec.tensors.iter().map(|tensor| &tensor.name).chain(spec.params.iter().map(|param| &param.0)) {
            check_identifier(name, &names)?;
            names.push(name);
        }
        for (name, dtype) in &spec.params {
            ensure!(dtype.width() == 4, DtypeMismatch, "the parameter {name} is {dtype}, not int32, uint32 or float32");
        }
        let mut forms = Vec::new();
        for Declaration { name, shape, dtype, .. } in &spec.tensors {
            let extents = shape.as_deref().unwrap_or(&[]);
            let valid = extents.len() <= MAX_RANK && extents.iter().all(|extent| (-1..1 << 31).contains(extent));
            ensure!(valid, InvalidArgument, "{name} cannot have the shape {}", List(extents));
            let by_coordinates = spec.names(name, "load_at") || spec.names(name, "store_at");
            ensure!(
                shape.is_some() || !by_coordinates,
                InvalidArgument,
                "{name} needs a declared shape to be reached by coordinates"
            );
            forms.push(form_of(&outline(&[], *dtype), 0));
        }
        ensure!(
            spec.tensors.iter().any(|tensor| tensor.role == Role::Output),
            InvalidArgument,
            "a kernel needs an output"
        );
        if let Some(size @ [x, y, z]) = spec.workgroup_size {
            let limits = context.device.limits();
            let (threads, depth) =
                (limits.max_compute_invocations_per_workgroup.into(), limits.max_compute_workgroup_size_z.into());
            ensure!(x > 0 && y > 0 && z > 0, InvalidArgument, "the workgroup size {} is not positive", List(&size));
            let fits = x.saturating_mul(y).saturating_mul(z) <= threads && z <= depth;
            ensure!(
                fits,
                LimitExceeded,
                "the workgroup size {} is past the device's limit of {threads} threads and a depth of {depth}",
                List(&size)
            );
        }
        check_nesting(&spec.header)?;
        check_nesting(&spec.body)?;
        let plain = write(&spec, &forms)?;
        context.check_bindings(&plain)?;
        Ok(UserKernel { spec, variants: RefCell::new(vec![(forms, plain.clone())]), plain })
    }

    /// The declared arguments, with what the kernel asked of each.
    pub fn arguments(&self) -> &[TensorArgument] {
        &self.plain.arguments[..self.spec.tensors.len()]
    }

    fn program(&self, forms: Vec<Form>) -> Result<Rc<Program>> {
        let mut variants = self.variants.borrow_mut();
        if let Some((_, program)) = variants.iter().find(|(known, _)| *known == forms) {
            return Ok(program.clone());
        }
        let program = write(&self.spec, &forms)?;
        variants.truncate(MOST_VARIANTS - 1);
        variants.push((forms, program.clone()));
        Ok(program)
    }

    fn grid(&self, context: &Context, wanted: Option<Grid>, elements: i64) -> Result<[u32; 3]> {
        let limit = context.limits.workgroups_per_axis;
        let counts = match (self.spec.workgroup_size, wanted) {
            (None, None) => {
                let workgroups = ceil_div(elements, ELEMENTWISE_THREADS * ELEMENTWISE_RUNS * self.spec.run_length());
                if workgroups == 0 {
                    [0; 3]
                } else {
                    grid(workgroups, &context.limits).map_or([workgroups, 1, 1], |grid| grid.map(i64::from))
                }
            }
            (Some(_), Some(Grid::Workgroups(counts))) => counts,
            (Some(size), Some(Grid::Threads(threads))) => {
                [0, 1, 2].map(|k| if threads[k] > 0 { (threads[k] - 1) / size[k] + 1 } else { threads[k] })
            }
            _ => return Err(error!(InvalidArgument, "a kernel takes a grid if, and only if, it has a workgroup size")),
        };
        ensure!(counts.iter().all(|&count| count >= 0), InvalidArgument, "the grid {} is negative", List(&counts));
        ensure!(
            counts.iter().all(|&count| count <= limit),
            LimitExceeded,
            "{} workgroups are past the device's limit of {limit} an axis",
            List(&counts)
        );
        Ok(counts.map(|count| count as u32))
    }
}

/// A tensor argument of one run.
struct Bound {
    source: Expr,
    texture: Option<Memory>,
}

impl Context {
    fn check_bindings(&self, program: &Program) -> Result<()> {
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

        let mut plan = self.plan();
        let mut bindings = Bindings { scalars, ..Bindings::default() };
        let mut read: Vec<Memory> = Vec::new();
        for (declared, Bound { source, texture }) in spec.tensors.iter().zip(&mut bound) {
            let position = source.position;
            if declared.role == Role::Input {
                let is_tensor = source.nodes.len() == 1 && source.nodes[0].term.op == Op::Load;
                let needs_layout = ["ptr", "stride", "offset"].iter().any(|piece| spec.names(&declared.name, piece));
                if needs_layout && !is_tensor || written.iter().any(|memory| source.reads(memory)) {
                    *source = plan.materialize(source).expr();
                }
                read.extend(source.memories());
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
        let program = kernel.program(core::mem::take(&mut bindings.forms))?;
        self.check_bindings(&program)?;
        if grid.contains(&0) {
            return Ok(());
        }
        plan.dispatches.push(bindings.dispatch(program, grid));
        self.run(plan, false)
    }
}

/// The layouts, windows and scalars of a run, in the order that [`Form`] describes.
#[derive(Default)]
struct Bindings {
    forms: Vec<Form>,
    declared: Vec<(Layout, Option<Window>)>,
    hidden: Vec<(Layout, Option<Window>)>,
    textures: Vec<Option<Window>>,
    scalars: Vec<u32>,
}

impl Bindings {
    /// `walked` is the source as an index reaches it: broadcast, in the elementwise form.
    fn add(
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
        let is_stored = source.nodes.len() == 1 && source.nodes[0].term.op.is_load();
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

    fn dispatch(self, program: Rc<Program>, grid: [u32; 3]) -> Dispatch {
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
