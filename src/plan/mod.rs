//! Turns `destination ← source` into dispatches, as plain data, from layouts and limits alone.

mod blocks;
mod box_shape;
mod boxes;
mod gather;
mod reduce;
mod split;
mod task;
mod tiles;
mod walk;

use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, Space};
use crate::source::{Expr, Memory, Node, View};
use crate::writer::{Kernel, Program, Storage};
use std::rc::Rc;
pub(crate) use task::SECTOR;
use task::Task;

/// The threads in a workgroup of most planned kernels: the most that every device allows.
const THREADS: i64 = 256;

/// A temporary's traffic pays off sooner for narrow elements, which cost more to put in order.
const LEAST_REPEATS_PER_BYTE: i64 = 4;
/// Runs of fewer elements than this are worth joining before they are repeated.
const SHORT_RUN: i64 = 64;

/// What plans must fit. A context starts from its device's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The largest buffer.
    pub buffer_bytes: i64,
    /// The largest range of a buffer that one dispatch sees. At least 1,024.
    pub binding_bytes: i64,
    /// The storage buffers in one dispatch. At least 4.
    pub storage_buffers: usize,
    /// The workgroups along one axis of a grid.
    pub workgroups_per_axis: i64,
    /// The texels along one side of a 2-D texture.
    pub texture_side: i64,
    /// Copies of fewer bytes use the general kernels. Launching them costs more than running
    /// them, so fewer pipelines are worth more than faster ones.
    pub small_bytes: i64,
}

impl Limits {
    /// WebGPU's default limits.
    pub const DEFAULT: Limits = Limits {
        buffer_bytes: 256 << 20,
        binding_bytes: 128 << 20,
        storage_buffers: 8,
        workgroups_per_axis: 65535,
        texture_side: 8192,
        small_bytes: 256 << 10,
    };
}

/// The range of a memory that a dispatch binds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Window {
    pub memory: Memory,
    pub start: i64,
    pub bytes: i64,
}

impl Window {
    pub fn whole(memory: Memory) -> Window {
        Window { memory, start: 0, bytes: memory.capacity }
    }

    fn is_whole(&self) -> bool {
        self.bytes == self.memory.capacity
    }
}

#[derive(Clone)]
pub(crate) enum Shader {
    Planned(Kernel),
    Written(Rc<Program>),
}

impl Shader {
    pub fn program(&self) -> Rc<Program> {
        match self {
            Shader::Planned(kernel) => Rc::new(kernel.write()),
            Shader::Written(program) => program.clone(),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Shader::Planned(kernel) => kernel.family.name(),
            Shader::Written(_) => "user",
        }
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Shader) -> bool {
        match (self, other) {
            (Shader::Planned(a), Shader::Planned(b)) => a == b,
            (Shader::Written(a), Shader::Written(b)) => {
                Rc::ptr_eq(a, b) || a.wgsl == b.wgsl && a.uniforms == b.uniforms && a.bindings == b.bindings
            }
            _ => false,
        }
    }
}

pub(crate) struct Dispatch {
    pub shader: Shader,
    /// For each argument, with the offset counted from its window.
    pub layouts: Vec<Layout>,
    pub windows: Vec<Option<Window>>,
    /// For an argument that has a texture beside its buffer.
    pub textures: Vec<Option<Window>>,
    pub scalars: Vec<u32>,
    pub grid: [u32; 3],
}

impl Dispatch {
    pub fn window(&self, argument: usize, storage: Storage) -> Option<Window> {
        let texture = self.textures.get(argument).copied().flatten();
        texture.filter(|_| storage != Storage::Buffer).or(self.windows[argument])
    }
}

pub(crate) struct Plan {
    pub limits: Limits,
    pub dispatches: Vec<Dispatch>,
    /// The bytes of the memories with ids -1, -2, …
    pub temporaries: Vec<i64>,
}

impl Plan {
    pub fn new(limits: Limits) -> Plan {
        Plan { limits, dispatches: Vec::new(), temporaries: Vec::new() }
    }

    /// A dense view that lives as long as the plan runs.
    pub fn temporary(&mut self, dtype: DType, shape: &[i64]) -> View {
        let bytes = shape.iter().product::<i64>() * dtype.width();
        self.temporaries.push(bytes);
        View::dense(Memory::padded(-(self.temporaries.len() as i64), bytes), dtype, shape)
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
        source
            .rearrange(&|layout| layout.reshape(&shape))
            .unwrap_or_else(|_| self.materialize(source).with_layout(Layout::dense(&shape)).expr())
    }

    /// `dst ← source`, with NumPy's broadcasting.
    pub fn set(&mut self, dst: &View, source: &Expr) -> Result<()> {
        ensure!(
            source.dtype() == dst.dtype,
            DtypeMismatch,
            "cannot store {} in {}; cast it first",
            source.dtype(),
            dst.dtype
        );
        let mut source = source.clone();
        while source.shape.len() > dst.layout.rank() && source.shape[0] == 1 {
            source = source.rearrange(&|layout| layout.squeeze(Some(0)))?;
        }
        source = source.broadcast_to(&dst.layout.shape)?;
        check_writable(dst)?;
        self.assign(dst, &source);
        Ok(())
    }

    /// `dst ← source`, for one shape and dtype, as if the source were read in full first.
    pub fn assign(&mut self, dst: &View, source: &Expr) {
        if source.size() == 0 {
            return;
        }
        if source.reads(&dst.memory) {
            // One dispatch cannot bind a buffer for both reading and writing.
            let copy = self.materialize(source);
            return self.assign(dst, &copy.expr());
        }
        if !self.can_bind(source) {
            return self.assign_through_bundle(dst, source);
        }
        if let Some(once) = self.worth_sharing(source) {
            let mut shared = self.materialize(&once);
            repeat_to(&mut shared.layout, &source.shape);
            return self.assign(dst, &shared.expr());
        }
        let (mut task, mut space) = Task::new(dst, source);
        space.normalize();
        if space.size() * dst.dtype.width() >= self.limits.small_bytes {
            task.widen(&mut space);
        }
        self.split(&task, space);
    }

    /// A broadcast source without its repeats, if it is faster to put in order once and then copy.
    fn worth_sharing(&self, source: &Expr) -> Option<Expr> {
        if source.bytes() < self.limits.small_bytes {
            return None;
        }
        let once = without_repeats(source);
        let is_out_of_order = |layout: &Layout| {
            let mut space = Space::new(&[&Layout::dense(&once.shape), layout]);
            space.coalesce();
            match &space.axes[..] {
                [run, _, ..] if run.strides[1] == 1 => run.extent < SHORT_RUN,
                [run, ..] => !(0..=1).contains(&run.strides[1]),
                [] => false,
            }
        };
        let pays = source.size() >= once.bytes() * LEAST_REPEATS_PER_BYTE
            && once.bytes() <= self.limits.buffer_bytes
            && once.nodes.iter().any(|node| node.memory.is_some() && node.layout.as_ref().is_some_and(is_out_of_order));
        pays.then_some(once)
    }

    /// Whether each of the source's memories can have a binding beside the destination's.
    fn can_bind(&self, source: &Expr) -> bool {
        let mut bound: Vec<i64> = Vec::new();
        for memory in source.memories() {
            if memory.capacity > self.limits.binding_bytes || !bound.contains(&memory.identity) {
                bound.push(memory.identity);
            }
        }
        bound.len() < self.limits.storage_buffers
    }

    /// Copies the inputs that cannot have a binding of their own into one shared temporary.
    fn assign_through_bundle(&mut self, dst: &View, source: &Expr) {
        let mut source = source.clone();
        let inputs = source.nodes.iter_mut().filter(|node| node.memory.is_some());
        let extra: Vec<&mut Node> = inputs.skip(self.limits.storage_buffers - 2).collect();
        let alone = |node: &Node| without_repeats(&Expr::leaf(&dst.layout.shape, node.clone()));
        let padded = |node: &Node| Memory::padded(0, alone(node).bytes()).capacity;
        let bytes: i64 = extra.iter().map(|node| padded(node)).sum();
        if bytes > self.limits.binding_bytes {
            let shape = &dst.layout.shape;
            let axis = (0..shape.len()).find(|&axis| shape[axis] > 1).unwrap_or(0);
            let half = shape[axis] / 2;
            for (start, count) in [(0, half), (half, shape[axis] - half)] {
                let part = dst.narrow(axis, start, count, 1);
                self.assign(&part, &source.narrow(axis, start, count));
            }
            return;
        }
        let bundle = self.temporary(DType::Uint8, &[bytes]).memory;
        let mut start = 0;
        for node in extra {
            let input = alone(node);
            let mut place = View::dense(bundle, input.dtype(), &input.shape);
            place.layout.offset = start / input.dtype().width();
            start += padded(node);
            self.assign(&place, &input);
            repeat_to(&mut place.layout, &dst.layout.shape);
            *node = place.expr().nodes.remove(0);
        }
        self.assign(dst, &source);
    }
}

/// The source with each axis cut to 1 along which nothing in it moves.
fn without_repeats(source: &Expr) -> Expr {
    let mut once = source.clone();
    for axis in 0..source.shape.len() {
        if source.nodes.iter().flat_map(|node| &node.layout).all(|layout| layout.strides[axis] == 0) {
            once = once.narrow(axis, 0, 1);
        }
    }
    once
}

/// Broadcasts unit axes to a shape of the same rank.
fn repeat_to(layout: &mut Layout, shape: &[i64]) {
    for (axis, &extent) in shape.iter().enumerate() {
        layout.strides[axis] *= i64::from(layout.shape[axis] > 1);
        layout.shape[axis] = extent;
    }
}

/// Refuses a destination in which two indices share an element.
pub(crate) fn check_writable(dst: &View) -> Result<()> {
    let mut space = Space::new(&[&dst.layout]);
    space.normalize();
    ensure!(
        space.size() == 0 || !space.overlaps(),
        InvalidArgument,
        "the destination, {}, overlaps itself",
        dst.layout
    );
    Ok(())
}

/// Folds a count of workgroups into the fewest rows that fit.
pub(crate) fn grid(workgroups: i64, limits: &Limits) -> Option<[u32; 3]> {
    let rows = ceil_div(workgroups, limits.workgroups_per_axis);
    (rows <= limits.workgroups_per_axis).then(|| [ceil_div(workgroups, rows) as u32, rows as u32, 1])
}

pub(crate) fn ceil_div(a: i64, b: i64) -> i64 {
    (a + b - 1) / b
}
