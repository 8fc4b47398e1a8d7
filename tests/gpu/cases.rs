//! Seeded cases, spread over kernels, limits and devices.

use crate::allowed::{Allowed, assert_allowed};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, Placed, permutation, place, place_values, shape, typical};
use crate::trees::Grower;
use fastrand::Rng;
use restride::reference::Array;
use restride::{DType, Family, Gpu, Kernels, Lazy, Limits, Program, Result, Tensor};

pub struct Case {
    pub gpu: Gpu,
    pub rng: Rng,
    /// Counts up through a test's cases, so it can pick each of a list in turn.
    pub seed: u64,
    /// The size of tensor that its limits and a software adapter handle quickly.
    pub most_elements: usize,
    name: String,
    /// A program owns its results, so it must outlive their reads.
    programs: Vec<Program<()>>,
}

/// A context, its name in a failure, and the most elements to give it.
type Setting = (Gpu, String, usize);

const MOST_ELEMENTS: usize = if cfg!(target_arch = "wasm32") { 10_000 } else { 40_000 };
const FEW_ELEMENTS: usize = 2000;

async fn usual_settings() -> Vec<Setting> {
    vec![
        (gpu_running(Kernels::General, Limits::DEFAULT).await, "general".into(), MOST_ELEMENTS),
        (gpu_with(TUNED).await, "tuned".into(), MOST_ELEMENTS),
        (gpu_with(TINY).await, "tuned, tiny limits".into(), FEW_ELEMENTS),
        (gpu_of_128_threads(Kernels::Tuned).await, "tuned, 128 threads".into(), MOST_ELEMENTS),
        (gpu_running(Kernels::General, TINY).await, "general, tiny limits".into(), FEW_ELEMENTS),
        (gpu_of_128_threads(Kernels::General).await, "general, 128 threads".into(), MOST_ELEMENTS),
    ]
}

fn spread(settings: &[Setting], count: u64) -> impl Iterator<Item = Case> + use<> {
    let settings = settings.to_vec();
    (0..count).map(move |seed| {
        let (gpu, name, most_elements) = settings[seed as usize % settings.len()].clone();
        let name = format!("seed {seed} ({name})");
        Case { gpu, rng: Rng::with_seed(seed), seed, most_elements, name, programs: Vec::new() }
    })
}

/// So many cases natively and fewer in a browser, on each setting in turn.
pub async fn cases(native: u64) -> impl Iterator<Item = Case> {
    spread(&usual_settings().await, seeds(native))
}

/// As [`cases`], with each family forced wherever it can run. Natively, 13 cases reach every setting.
pub async fn cases_on_each_family(native: u64) -> impl Iterator<Item = Case> {
    let mut settings = usual_settings().await;
    settings.truncate(4);
    for family in Family::ALL {
        settings.push((gpu_running(Kernels::Forced(family), TUNED).await, family.name().into(), MOST_ELEMENTS));
    }
    spread(&settings, seeds(native))
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl Case {
    pub fn has_tiny_limits(&self) -> bool {
        self.most_elements == FEW_ELEMENTS
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        one_of(&mut self.rng, choices)
    }

    /// A shape and a permutation of it, which most often suit one of the tuned families.
    pub fn turned_shape(&mut self) -> (Vec<usize>, Vec<usize>) {
        let kind = self.rng.u64(..11);
        let (extents, axes) = typical(&mut self.rng, kind);
        if kind < 8 && extents.iter().product::<usize>() <= self.most_elements {
            return (extents, axes);
        }
        let extents = shape(&mut self.rng, self.most_elements);
        let axes = permutation(&mut self.rng, extents.len());
        (extents, axes)
    }

    /// A shape for a consumer: short lines, long ones, lengths around a power of two, or many axes.
    pub fn lines(&mut self) -> Vec<usize> {
        let (rng, most) = (&mut self.rng, self.most_elements);
        let length = match rng.u32(..4) {
            0 => rng.usize(1..20),
            1 => (1 << rng.u32(4..=most.ilog2())) + rng.usize(..3) - 1,
            2 => rng.usize(20..400),
            _ => rng.usize(most / 8..most),
        };
        let others = rng.usize(1..=(most / length).clamp(1, 700));
        let mut extents = match rng.u32(..8) {
            0 => vec![length],
            1..4 => vec![length, others],
            4 | 5 => vec![length, others.isqrt(), rng.usize(1..=others.isqrt())],
            6 => (0..rng.usize(4..8)).map(|_| rng.usize(1..4)).collect(),
            _ => [shape(rng, most), vec![1]].concat(),
        };
        rng.shuffle(&mut extents);
        extents
    }

    /// An axis as a call takes it: from the start or from the end.
    pub fn name_axis(&mut self, axis: usize, shape: &[usize]) -> i64 {
        axis as i64 - if self.rng.bool() { shape.len() as i64 } else { 0 }
    }

    /// A random axis and its name, or now and then none.
    pub fn axis_or_all(&mut self, shape: &[usize]) -> (Option<usize>, Option<i64>) {
        let axis = (self.rng.u32(..4) > 0).then(|| self.rng.usize(..shape.len()));
        (axis, axis.map(|axis| self.name_axis(axis, shape)))
    }

    /// A random view, or now and then a tree, since each new tree is a new shader.
    pub fn source(&mut self, shape: &[usize], dtype: DType, draw: Draw) -> Mirrored<u128, Lazy> {
        if self.rng.u32(..4) > 0 {
            return self.view(shape, dtype, draw).mirrored();
        }
        Grower { gpu: &self.gpu, rng: &mut self.rng, draw }.tree(shape, dtype, 2)
    }

    /// A random view of drawn values.
    pub fn view(&mut self, shape: &[usize], dtype: DType, draw: Draw) -> Placed {
        let values = draw.array(&mut self.rng, shape, dtype);
        place_values(&self.gpu, &mut self.rng, &values, dtype)
    }

    /// Makes a call, or now and then records it and runs the program so many times.
    pub fn perform<T>(&mut self, runs: usize, what: &str, call: impl FnOnce() -> Result<T>) -> T {
        if self.rng.u32(..4) > 0 {
            return call().unwrap_or_else(|error| panic!("{what}: {error}"));
        }
        let mut result = None;
        let recorded = self.gpu.record(|| call().map(|made| result = Some(made)));
        let program = recorded.unwrap_or_else(|error| panic!("{what}, recorded: {error}"));
        (0..runs).for_each(|_| program.run().unwrap());
        self.programs.push(program);
        result.unwrap()
    }

    /// Checks a call that makes a tensor. Half of the time it gets a random view to fill, whose neighbours must stay.
    pub async fn check(
        &mut self,
        dtype: DType,
        expected: &Array<Allowed>,
        what: &str,
        call: impl FnOnce(Option<&Tensor>) -> Result<Tensor>,
    ) -> Tensor {
        let what = format!("{self}: {what}");
        if self.rng.bool() {
            let made = self.perform(2, &what, || call(None));
            assert_eq!(made.dtype(), dtype, "{what}");
            assert_allowed(&made, expected, &what).await;
            return made;
        }
        let Placed { whole, contents, view } = place(&self.gpu, &mut self.rng, &expected.shape, dtype);
        let what = format!("{what}, into strides {:?} from {}", view.source.strides(), view.source.offset());
        self.perform(2, &what, || call(Some(&view.source)));
        let mut allowed = line(contents).map(Allowed::Bits);
        view.array.zip(expected, |position, item| allowed.items[position] = item);
        assert_allowed(&whole, &allowed, &what).await;
        view.source
    }
}
