//! A recording with its pipelines found, its uniforms filled in, and its memories as numbered slots.

use super::allocation::{Allocation, Request};
use super::compile::Pipeline;
use super::device::Device;
use super::lock;
use super::pipelines::Pipelines;
use super::pool::Pool;
use crate::error::Result;
use crate::recording::{Command, Dispatch, IndexedAxis, Recording, Temporary, TextureCopy};
use crate::source::Memory;
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub slot: usize,
    pub start: i64,
    pub bytes: i64,
    pub is_written: bool,
}

pub(super) enum PreparedCommand {
    Dispatch { pipeline: Arc<Pipeline>, bindings: Vec<Binding>, uniforms: Vec<u32>, grid: [u32; 3] },
    CopyTexture { texture: usize, rows: usize, copy: TextureCopy },
}

/// Its slots are the call's memories, and then its temporaries.
pub(super) struct Prepared {
    pub temporaries: Vec<Temporary>,
    /// For each temporary that is a table, the buffer of the last run.
    tables: Mutex<Vec<Option<Arc<Allocation>>>>,
    pub commands: Vec<PreparedCommand>,
    /// Whether each memory is written, if it is used at all.
    pub writes: Vec<Option<bool>>,
    pub replaces: bool,
    /// The slot of each status that tells of a bad index.
    pub index_checks: Vec<(usize, IndexedAxis)>,
}

struct Slots<'a> {
    identities: &'a [i64],
    writes: Vec<Option<bool>>,
}

impl Slots<'_> {
    fn of(&mut self, memory: &Memory, is_written: bool) -> usize {
        if memory.id < 0 {
            return self.identities.len() + (-1 - memory.id) as usize;
        }
        let slot = self.identities.iter().position(|&identity| identity == memory.identity);
        let slot = slot.expect("a recording names only its operands' memories");
        self.writes[slot] = self.writes[slot].max(Some(is_written));
        slot
    }

    fn dispatch(&mut self, dispatch: &Dispatch, pipeline: Arc<Pipeline>) -> PreparedCommand {
        let mut bindings = Vec::new();
        for &(argument, storage) in &pipeline.program.bindings {
            let (window, is_written) =
                (dispatch.window(argument, storage), pipeline.program.arguments[argument].writable);
            let slot = self.of(&window.memory, is_written);
            bindings.push(Binding { slot, start: window.start, bytes: window.bytes, is_written });
        }
        PreparedCommand::Dispatch {
            uniforms: dispatch.uniforms(&pipeline.program),
            pipeline,
            bindings,
            grid: dispatch.grid,
        }
    }
}

impl Prepared {
    /// `identities` are those of the memories that it was recorded for.
    pub fn new(recording: &Recording, identities: &[i64], device: &Device, pipelines: &mut Pipelines) -> Arc<Prepared> {
        let mut slots = Slots { identities, writes: vec![None; identities.len()] };
        let (mut commands, mut index_checks) = (Vec::new(), Vec::new());
        for command in &recording.commands {
            match *command {
                Command::Dispatch(ref dispatch) => {
                    commands.push(slots.dispatch(dispatch, pipelines.get(device, &dispatch.shader)))
                }
                Command::CopyTexture { texture, rows, copy } => {
                    let (texture, rows) = (slots.of(&texture, copy.into_texture), slots.of(&rows, !copy.into_texture));
                    commands.push(PreparedCommand::CopyTexture { texture, rows, copy });
                }
                Command::CheckIndex { status, axis, result } => {
                    slots.of(&result, true);
                    index_checks.push((slots.of(&status, false), axis));
                }
            }
        }
        let (temporaries, writes) = (recording.temporaries.clone(), slots.writes);
        let tables = Mutex::new(vec![None; temporaries.len()]);
        Arc::new(Prepared { temporaries, tables, commands, writes, replaces: recording.replaces, index_checks })
    }

    /// The memory for one run. A program's tables are its own, since an app's encoder may come to hold them.
    pub fn allocate(&self, device: &Device, pool: &mut Pool, is_for_program: bool) -> Result<Vec<Arc<Allocation>>> {
        let requests: Vec<Request> =
            self.temporaries.iter().map(|temporary| Request::temporary(device, temporary)).collect::<Result<_>>()?;
        let mut tables = lock(&self.tables);
        let allocate = |(k, request)| match &self.temporaries[k] {
            Temporary::Table(words) if is_for_program => Allocation::table(device, request, words),
            Temporary::Table(words) => {
                let known: &mut Option<Arc<Allocation>> = &mut tables[k];
                known.take_if(|known| known.outcome.failure().is_some());
                known.get_or_insert_with(|| Allocation::table(device, request, words)).clone()
            }
            _ => pool.take(device, request),
        };
        Ok(requests.into_iter().enumerate().map(allocate).collect())
    }

    pub fn table_bytes(&self) -> usize {
        self.temporaries
            .iter()
            .map(|temporary| if let Temporary::Table(words) = temporary { 4 * words.len() } else { 0 })
            .sum()
    }

    pub fn pipelines(&self) -> impl Iterator<Item = &Arc<Pipeline>> {
        self.commands.iter().filter_map(|command| match command {
            PreparedCommand::Dispatch { pipeline, .. } => Some(pipeline),
            PreparedCommand::CopyTexture { .. } => None,
        })
    }
}
