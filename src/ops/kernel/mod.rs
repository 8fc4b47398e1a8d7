//! A user's kernel: its checked declaration, and its program for each variant.

mod arguments;
mod run;

pub(crate) use run::{KernelRun, TextureUse};

use crate::error::{Result, ensure, error};
use crate::limits::{DeviceLimits, Limits, ceil_div};
use crate::source::{Op, Term};
use crate::wgsl::{KernelSpec, Program, Role, Storage, TensorArgument, UserText, Variant};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

const MOST_VARIANTS: usize = 32;
/// `compile` tries each choice of atomics among this many outputs.
const MOST_GUESSED_OUTPUTS: usize = 4;

/// How many threads a kernel of the general form runs.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Grid {
    /// This many workgroups along x, y and z.
    Workgroups([i64; 3]),
    /// At least this many threads along x, y and z.
    Threads([i64; 3]),
}

pub(crate) struct UserKernel {
    text: UserText,
    limits: Limits,
    device: DeviceLimits,
    /// Stands for all the above in a key.
    serial: u64,
    /// The program for small, plain tensors.
    pub plain: Arc<Program>,
    variants: Mutex<VecDeque<(Variant, Arc<Program>)>>,
}

impl std::hash::Hash for UserKernel {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.serial.hash(state);
    }
}

/// The variant for tensors, with atomic words where `is_atomic` says so of an argument.
fn on_tensors(spec: &KernelSpec, is_atomic: &dyn Fn(usize) -> bool) -> Variant {
    let load = |k: usize| vec![Term { op: Op::Load { atomic: is_atomic(k) }, dtype: spec.tensors[k].dtype }];
    Variant { terms: (0..spec.tensors.len()).map(load).collect(), is_tuned: false }
}

fn check_workgroup(size: [i64; 3], device: &DeviceLimits) -> Result<()> {
    let (threads, most) = (device.workgroup_threads, device.workgroup_size);
    ensure!(size.iter().all(|&count| count > 0), InvalidArgument, "the workgroup size {size:?} is not positive");
    let fits = (0..3).all(|k| size[k] <= most[k]) && size.iter().product::<i64>() <= threads;
    ensure!(
        fits,
        LimitExceeded,
        "the workgroup size {size:?} is past the device's limit of {most:?} and {threads} threads"
    );
    Ok(())
}

impl UserKernel {
    pub fn new(spec: KernelSpec, limits: Limits, device: DeviceLimits) -> Result<UserKernel> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        spec.workgroup_size.map(|size| check_workgroup(size, &device)).transpose()?;
        let text = UserText::new(spec)?;
        let variant = on_tensors(&text.spec, &|_| false);
        let plain = Arc::new(text.write(&variant));
        let (serial, variants) =
            (SERIALS.fetch_add(1, Ordering::Relaxed), Mutex::new([(variant, plain.clone())].into()));
        let kernel = UserKernel { text, limits, device, serial, plain, variants };
        kernel.check_bindings(&kernel.plain)?;
        Ok(kernel)
    }

    pub fn spec(&self) -> &KernelSpec {
        &self.text.spec
    }

    /// The declared arguments, with what the kernel asked of each.
    pub fn arguments(&self) -> &[TensorArgument] {
        &self.plain.arguments[..self.spec().tensors.len()]
    }

    /// The programs of which one must compile. A volatile output's `ptr` is atomic, and the text may count on that.
    pub fn trial_programs(&self) -> Vec<Arc<Program>> {
        let tensors = &self.spec().tensors;
        let is_open =
            |&k: &usize| tensors[k].role == Role::Output && !tensors[k].atomic && self.text.names(k, &["ptr"]);
        let open: Vec<usize> = (0..tensors.len()).filter(is_open).collect();
        let choices = 1 << open.len().min(MOST_GUESSED_OUTPUTS);
        let is_atomic = |choice: usize, k: usize| {
            let place = open.iter().position(|&output| output == k);
            place.is_some_and(|place| choice >> place.min(MOST_GUESSED_OUTPUTS - 1) & 1 == 1)
        };
        (0..choices).map(|choice| self.program(on_tensors(self.spec(), &|k| is_atomic(choice, k)))).collect()
    }

    fn program(&self, variant: Variant) -> Arc<Program> {
        let mut variants = self.variants.lock().expect("writing WGSL does not panic");
        if let Some((_, program)) = variants.iter().find(|(known, _)| *known == variant) {
            return program.clone();
        }
        let program = Arc::new(self.text.write(&variant));
        variants.truncate(MOST_VARIANTS - 1);
        variants.push_front((variant, program.clone()));
        program
    }

    fn check_bindings(&self, program: &Program) -> Result<()> {
        for (storage, limit) in [
            (Storage::Buffer, self.limits.storage_buffers),
            (Storage::ReadTexture, self.device.read_textures),
            (Storage::WriteTexture, self.device.written_textures),
        ] {
            let count = program.bindings.iter().filter(|binding| binding.1 == storage).count();
            ensure!(
                count <= limit,
                LimitExceeded,
                "the kernel needs {count} {storage} bindings, past the device's limit of {limit}"
            );
        }
        let (bytes, limit) = (program.uniform_bytes(), self.device.uniform_bytes);
        ensure!(
            bytes <= limit,
            LimitExceeded,
            "the kernel needs {bytes} bytes of uniforms, past the device's limit of {limit}"
        );
        Ok(())
    }

    /// The workgroups that the kernel sees along each axis.
    fn workgroups(&self, wanted: Option<Grid>, elements: i64, is_tuned: bool) -> Result<[i64; 3]> {
        let (counts, size) = match (self.spec().workgroup_size, wanted) {
            (None, None) => return Ok([ceil_div(elements, self.text.elements_per_workgroup(is_tuned)), 1, 1]),
            (Some(size), Some(Grid::Workgroups(counts))) => (counts, size),
            (Some(size), Some(Grid::Threads(threads))) => {
                ([0, 1, 2].map(|k| if threads[k] > 0 { (threads[k] - 1) / size[k] + 1 } else { threads[k] }), size)
            }
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "run() needs a grid such as {{ threads: n }} if the kernel has a workgroupSize, and takes none if it has not"
                ));
            }
        };
        ensure!(counts.iter().all(|&count| count >= 0), InvalidArgument, "the grid {counts:?} is negative");
        let fits = (0..3).all(|k| counts[k].saturating_mul(size[k]) <= 1 << 32);
        ensure!(fits, LimitExceeded, "{counts:?} workgroups are past the limit of 2^32 threads along an axis");
        Ok(counts)
    }

    /// The grid to launch, which is folded into rows if an axis is past the device's limit.
    fn launched(&self, workgroups: [i64; 3]) -> Result<[u32; 3]> {
        let limit = self.limits.workgroups_per_axis;
        if workgroups.iter().all(|&count| count <= limit) {
            return Ok(workgroups.map(|count| count as u32));
        }
        let all = workgroups.iter().fold(1, |all: i64, &count| all.saturating_mul(count));
        let folded = (all < 1 << 31).then(|| self.limits.grid(all)).flatten();
        let most = (limit * limit).min((1 << 31) - 1);
        folded.ok_or_else(|| error!(LimitExceeded, "{workgroups:?} workgroups are past the limit of {most} in all"))
    }
}
