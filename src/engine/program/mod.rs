//! Programs: calls that were recorded once, and are then queued or encoded any number of times.

mod baked;
mod recorder;

use super::allocation::Allocation;
use super::call::Call;
use super::encode::Encoder;
use super::failures::{Flows, Outcome};
use super::{State, lock};
use crate::error::{Result, ensure, error};
use crate::source::Memory;
use baked::Baked;
use recorder::Recorder;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::thread::{self, ThreadId};

pub(crate) type ProgramId = i64;

struct Program {
    calls: Vec<Call>,
    /// The ids of the tensors that it owns.
    made: Vec<i64>,
    /// The tensors from outside, on each of which it has a hold.
    inputs: Vec<Memory>,
    /// Every tensor that its calls name.
    used: Vec<Memory>,
    baked: Option<Arc<Baked>>,
    /// The forms that are in the app's encoders, which may be submitted at any time.
    encoded: Vec<Arc<Baked>>,
    /// What those name and no tensor holds: temporaries, uniforms and freed results.
    lent: Vec<Arc<Allocation>>,
}

impl Program {
    /// Lets the memory that only it holds be destroyed again.
    fn take_back(&self) {
        self.lent.iter().for_each(|allocation| _ = allocation.outlives_us.set(false));
    }
}

#[derive(Default)]
pub(super) struct Programs {
    by_id: FxHashMap<ProgramId, Program>,
    /// Each takes the calls of its own thread alone.
    recorders: Vec<(ThreadId, Recorder)>,
}

impl Programs {
    fn place_of_recorder(&self) -> Option<usize> {
        self.recorders.iter().position(|(thread, _)| *thread == thread::current().id())
    }

    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        self.place_of_recorder().map(|place| &mut self.recorders[place].1)
    }

    fn take_recorder(&mut self) -> Option<(ThreadId, Recorder)> {
        self.place_of_recorder().map(|place| self.recorders.remove(place))
    }

    pub fn dispose_all(&mut self) {
        self.by_id.drain().for_each(|(_, program)| program.take_back());
    }
}

impl State {
    /// Refuses a call that needs the host on each run.
    pub fn refuse_in_program(&self, call: &str) -> Result<()> {
        let is_allowed = self.programs.place_of_recorder().is_none();
        ensure!(is_allowed, InvalidArgument, "{call} cannot be part of a program; call it before or after a run");
        Ok(())
    }

    /// Does work at once, also while a program is being recorded.
    pub(super) fn outside_programs<T>(&mut self, work: impl FnOnce(&mut State) -> T) -> T {
        let paused = self.programs.take_recorder();
        let result = work(self);
        self.programs.recorders.extend(paused);
        result
    }

    pub fn begin_program(&mut self) -> Result<()> {
        self.device.check_alive()?;
        self.refuse_in_program("record")?;
        self.programs.recorders.push((thread::current().id(), Recorder::default()));
        Ok(())
    }

    pub fn end_program(&mut self) -> ProgramId {
        let (_, recorder) = self.programs.take_recorder().expect("a program ends once, on the thread that began it");
        let id = self.device.next_serial();
        self.programs.by_id.insert(id, recorder.finish());
        id
    }

    /// With `disposing` it frees the tensors that the program made. Otherwise their handles do.
    pub fn release_program(&mut self, id: ProgramId, disposing: bool) {
        let Some(program) = self.programs.by_id.remove(&id) else { return };
        program.inputs.iter().for_each(|input| self.release(input.id, false));
        if disposing {
            program.made.iter().for_each(|&id| self.release(id, true));
            program.take_back();
        }
    }

    fn program(&self, id: ProgramId) -> Result<&Program> {
        self.device.check_alive()?;
        let program = self
            .programs
            .by_id
            .get(&id)
            .ok_or_else(|| error!(Disposed, "the program was disposed; record it again"))?;
        let is_whole = program.inputs.iter().all(|input| self.tensors.get(input.id).is_ok());
        ensure!(
            is_whole,
            Disposed,
            "a tensor that the program uses was disposed; keep its inputs for as long as it runs"
        );
        Ok(program)
    }

    /// Its commands, on the best kernels that are ready.
    fn bake(&mut self, id: ProgramId, is_urgent: bool) -> Result<Arc<Baked>> {
        let mut baked = self.program(id)?.baked.clone();
        for tiers in baked.take_if(|baked| !baked.waiting.is_empty()).iter().flat_map(|waiting| &waiting.waiting) {
            lock(tiers).improve(&self.device, &mut self.pipelines, is_urgent);
        }
        if let Some(baked) = baked {
            return Ok(baked);
        }
        self.plans.forget_evicted(&mut self.pipelines);
        let program = self.programs.by_id.get_mut(&id).expect("it was just found");
        program.baked.take_if(|baked| baked.waiting.iter().any(|tiers| lock(tiers).is_final()));
        let baked = program.baked.take().map_or_else(|| Baked::new(&program.calls, &self.device).map(Arc::new), Ok)?;
        Ok(program.baked.insert(baked).clone())
    }

    pub fn run_program(&mut self, id: ProgramId) -> Result<()> {
        if self.programs.place_of_recorder().is_some() {
            let Program { calls, used, .. } = self.program(id)?;
            let (calls, mut used) = (calls.clone(), used.clone());
            used.retain(|memory| self.tensors.get(memory.id).is_ok());
            return calls.into_iter().try_for_each(|call| self.issue(call, &used));
        }
        let baked = self.bake(id, false)?;
        self.enqueue(baked.step(), &baked.index_checks);
        Ok(())
    }

    pub fn encode_program(&mut self, id: ProgramId, commands: &mut wgpu::CommandEncoder) -> Result<()> {
        self.refuse_in_program("encode")?;
        let baked = self.bake(id, false)?;
        // One invalid command would void the app's own work too.
        baked.known_failure().map_or(Ok(()), Err)?;
        if !self.program(id)?.encoded.iter().any(|known| Arc::ptr_eq(known, &baked)) {
            self.hand_over(id, &baked)?;
        }
        self.flush();
        let mut encoder = Encoder::new(commands);
        baked.commands.iter().for_each(|command| encoder.encode(command));
        self.device.log.add(vec![Flows::Many(baked.flows.clone())], Outcome::good());
        Ok(())
    }

    /// From now on the app may run these commands at any time.
    fn hand_over(&mut self, id: ProgramId, baked: &Arc<Baked>) -> Result<()> {
        for memory in self.program(id)?.used.clone() {
            if self.tensors.get(memory.id).is_ok() {
                self.share(&memory)?;
            }
        }
        if !baked.index_checks.is_empty() {
            self.index_checks.encoded.push(Arc::downgrade(&baked.index_checks));
        }
        let program = self.programs.by_id.get_mut(&id).expect("it was just found");
        program.lent.extend(baked.share());
        program.encoded.push(baked.clone());
        Ok(())
    }

    /// Starts to compile its tuned kernels. It fails with a mistake in the user's WGSL.
    pub fn compile_program(&mut self, id: ProgramId) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.bake(id, true)?;
        let baked = self.bake(id, true)?;
        for cause in baked.flows.iter().flat_map(|flow| &flow.causes) {
            self.device.log.add(Vec::new(), cause.outcome.clone());
        }
        let (compiled, waited) = (self.compiled()?, self.wait(false)?);
        Ok(async move {
            compiled.await?;
            waited.await?;
            baked.known_failure().map_or(Ok(()), Err)
        })
    }
}
