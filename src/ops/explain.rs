//! A plan, for the curious.

use crate::error::Result;
use crate::plan::Plan;
use crate::source::{Expr, View};

/// One dispatch of a plan.
#[derive(Clone)]
#[non_exhaustive]
pub struct Step {
    /// The kernel's family, such as `"blocks"`.
    pub kernel: &'static str,
    /// Why that family was chosen.
    pub reason: &'static str,
    /// Its complete source.
    pub wgsl: String,
    /// The workgroups along each axis.
    pub grid: [u32; 3],
    piece: Option<View>,
}

impl Step {
    /// Each byte of the destination's buffer that it stores. There are none if it fills a temporary.
    pub fn stored_bytes(&self) -> impl Iterator<Item = i64> {
        self.piece.iter().flat_map(View::bytes)
    }
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} on {:?} workgroups, since {}", self.kernel, self.grid, self.reason)
    }
}

pub(crate) fn explain(mut plan: Plan, dst: &Expr, source: &Expr) -> Result<Vec<Step>> {
    let dst = dst.view()?;
    plan.set(&dst, source)?;
    let steps = plan.recording.dispatches().map(|dispatch| Step {
        kernel: dispatch.shader.name(),
        reason: dispatch.reason,
        wgsl: dispatch.shader.program().wgsl.clone(),
        grid: dispatch.grid,
        piece: dispatch.piece.clone().filter(|piece| piece.memory == dst.memory),
    });
    Ok(steps.collect())
}
