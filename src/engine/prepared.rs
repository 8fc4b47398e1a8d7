//! A recording with its pipelines found, its uniforms filled in, and its memories as numbered slots.

use super::compile::Pipeline;
use super::device::Device;
use super::pipelines::Pipelines;
use crate::recording::{Command, Dispatch, IndexedAxis, Recording, Temporary};
use crate::source::Memory;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub slot: usize,
    pub start: i64,
    pub bytes: i64,
    pub is_written: bool,
}

pub(super) enum PreparedCommand {
    Dispatch { pipeline: Arc<Pipeline>, bindings: Vec<Binding>, uniforms: Vec<u32>, grid: [u32; 3] },
    CopyTexture { texture: usize, rows: usize, row_bytes: i64, into_texture: bool },
}

/// Its slots are the call's memories, and then its temporaries.
pub(super) struct Prepared {
    pub temporaries: Vec<Temporary>,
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
                Command::CopyTexture { texture, rows, row_bytes, into_texture } => {
                    let (texture, rows) = (slots.of(&texture, into_texture), slots.of(&rows, !into_texture));
                    commands.push(PreparedCommand::CopyTexture { texture, rows, row_bytes, into_texture });
                }
                Command::CheckIndex { status, axis, result } => {
                    slots.of(&result, true);
                    index_checks.push((slots.of(&status, false), axis));
                }
            }
        }
        let (temporaries, writes) = (recording.temporaries.clone(), slots.writes);
        Arc::new(Prepared { temporaries, commands, writes, replaces: recording.replaces, index_checks })
    }

    pub fn pipelines(&self) -> impl Iterator<Item = &Arc<Pipeline>> {
        self.commands.iter().filter_map(|command| match command {
            PreparedCommand::Dispatch { pipeline, .. } => Some(pipeline),
            PreparedCommand::CopyTexture { .. } => None,
        })
    }
}
