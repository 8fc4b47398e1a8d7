//! Compiled kernels, kept by structure so that new extents and scalars compile nothing.

use super::compile::{Background, Compiling, Pipeline, compile};
use super::device::Device;
use crate::recording::{Recording, Shader};
use crate::wgsl::{GeneralKernel, Program};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

const MOST_PIPELINES: usize = 256;
const MOST_WANTED: usize = 1024;
/// A tuned kernel takes as long to compile as thousands of runs save, so a few calls must show that more will come.
const CALLS_BEFORE_COMPILING: i64 = 8;
/// Each time that a call writes this much, it counts as one more.
const BYTES_WORTH_A_CALL: i64 = 16 << 20;
const MOVES: Shader = Shader::General(GeneralKernel::Moves);

enum Wanted {
    Counting { calls: i64, last_call: u64 },
    Compiling(Compiling),
}

/// How far the kernels of a recording are.
#[derive(PartialEq)]
pub(super) enum Readiness {
    Ready,
    NotYet,
    Never,
}

pub(super) struct Pipelines {
    ready: FxHashMap<Shader, Arc<Pipeline>>,
    wanted: FxHashMap<Shader, Wanted>,
    /// Every plain move starts on this kernel, so it compiles as the engine opens, and is never evicted.
    moves: Option<Arc<Pipeline>>,
    compiling_moves: (Arc<Program>, Compiling),
    pub background: Background,
    clock: u64,
    /// The serials of those that have left the cache, for other caches to let go of.
    pub evicted: Vec<i64>,
}

impl Pipelines {
    pub fn new(device: &Device) -> Pipelines {
        let (background, program) = (Background::default(), MOVES.program());
        let compiling_moves = (program.clone(), background.compile(device, program, MOVES.name()));
        let (ready, wanted, evicted) = Default::default();
        Pipelines { ready, wanted, moves: None, compiling_moves, background, clock: 0, evicted }
    }

    pub fn count(&self) -> usize {
        self.ready.len()
    }

    pub fn clear(&mut self) {
        (self.ready, self.wanted, self.moves, self.compiling_moves.1) = Default::default();
    }

    pub fn moves(&mut self, device: &Device) -> Arc<Pipeline> {
        let (program, compiling) = &self.compiling_moves;
        let first_use =
            || compiling.get().cloned().flatten().unwrap_or_else(|| compile(device, program.clone(), MOVES.name()));
        self.moves.take_if(|moves| moves.outcome.failure().is_some());
        self.moves.get_or_insert_with(first_use).clone()
    }

    /// Compiles it now if it must.
    pub fn get(&mut self, device: &Device, shader: &Shader) -> Arc<Pipeline> {
        if *shader == MOVES {
            return self.moves(device);
        }
        if let Some(pipeline) = self.ready.get(shader) {
            return pipeline.clone();
        }
        let pipeline = compile(device, shader.program(), shader.name());
        self.insert(shader, pipeline.clone());
        pipeline
    }

    pub fn touch(&mut self, pipeline: &Pipeline) {
        self.clock += 1;
        pipeline.last_used.store(self.clock, Relaxed);
    }

    fn insert(&mut self, shader: &Shader, pipeline: Arc<Pipeline>) {
        if self.ready.len() == MOST_PIPELINES {
            let oldest =
                self.ready.values().min_by_key(|known| known.last_used.load(Relaxed)).map(|known| known.serial);
            self.ready.retain(|_, known| Some(known.serial) != oldest);
            self.evicted.extend(oldest);
        }
        self.touch(&pipeline);
        self.wanted.remove(shader);
        self.ready.insert(shader.clone(), pipeline);
    }

    pub fn readiness(&mut self, recording: &Recording) -> Readiness {
        let mut readiness = Readiness::Ready;
        for shader in tuned_shaders(recording) {
            let ended = match self.wanted.get(shader) {
                Some(Wanted::Compiling(compiling)) => compiling.get().cloned(),
                _ => None,
            };
            match ended {
                Some(Some(pipeline)) => self.insert(shader, pipeline),
                Some(None) => return Readiness::Never,
                None if self.ready.contains_key(shader) => {}
                None => readiness = Readiness::NotYet,
            }
        }
        readiness
    }

    /// Counts a call that would have used a recording's kernels, and starts to compile those that have earned it.
    pub fn want(&mut self, device: &Device, recording: &Recording, is_urgent: bool) {
        self.clock += 1;
        if self.wanted.len() >= MOST_WANTED {
            self.wanted.retain(|_, wanted| matches!(wanted, Wanted::Compiling(compiling) if compiling.get().is_none()));
        }
        let pieces = recording.dispatches().filter_map(|dispatch| dispatch.piece.as_ref());
        let weight =
            1 + pieces.map(|piece| piece.layout.size() * piece.dtype.width()).sum::<i64>() / BYTES_WORTH_A_CALL;
        for shader in tuned_shaders(recording).filter(|shader| !self.ready.contains_key(shader)) {
            let wanted = self.wanted.entry(shader.clone()).or_insert(Wanted::Counting { calls: 0, last_call: 0 });
            let Wanted::Counting { calls, last_call } = wanted else { continue };
            *calls += weight * i64::from(std::mem::replace(last_call, self.clock) != self.clock);
            if is_urgent || *calls >= CALLS_BEFORE_COMPILING {
                *wanted = Wanted::Compiling(self.background.compile(device, shader.program(), shader.name()));
            }
        }
    }
}

/// Those that another recording of the same work might do without.
fn tuned_shaders(recording: &Recording) -> impl Iterator<Item = &Shader> {
    recording.dispatches().map(|dispatch| &dispatch.shader).filter(|shader| !matches!(shader, Shader::General(_)))
}
