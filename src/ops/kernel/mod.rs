//! A user's kernel: its checked declaration, and its program for each form of arguments.

mod bindings;
mod run;

use crate::dtype::DType;
use crate::error::{List, Result, ensure, error};
use crate::gpu::{Context, Texel};
use crate::layout::{Layout, MAX_RANK};
use crate::plan::{ceil_div, grid};
use crate::scalar::Scalar;
use crate::source::{Expr, Node, Op};
use crate::tokens::{check_identifier, check_nesting};
use crate::writer::{
    Declaration, ELEMENTWISE_RUNS, ELEMENTWISE_THREADS, Form, KernelSpec, Program, Role, TensorArgument, Texture,
    Writer,
};
use std::cell::RefCell;
use std::rc::Rc;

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
        if variants.len() == MOST_VARIANTS {
            variants.remove(0);
        }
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
