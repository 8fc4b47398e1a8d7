//! The consumers that `produce` cannot run as they are.

use super::{Context, Target};
use crate::error::Result;
use crate::ops::cumsum::FlatNonzero;
use crate::ops::topk::TopK;
use crate::ops::warp::{Warp, WarpOptions};
use crate::ops::{Job, Outline};
use crate::source::Expr;
use std::cell::OnceCell;

impl Context {
    /// Runs a job that fills two new tensors from a source.
    fn produce_two(&self, [first, second]: [Outline; 2], job: &dyn Job, source: &Expr) -> Result<[Expr; 2]> {
        let made = OnceCell::new();
        let first = self.fill(&first.shape, first.dtype, None.into(), &|first| {
            let run = |second: &Expr| self.state().run(job, &[first, second, source]);
            self.fill(&second.shape, second.dtype, None.into(), &run).map(|second| _ = made.set(second))
        })?;
        Ok([first, made.into_inner().expect("the first is made only if the second is")])
    }

    /// The values and their indices.
    pub fn topk(&self, source: &Expr, count: i64, axis: i64, largest: bool) -> Result<[Expr; 2]> {
        let job = TopK { count, axis, largest };
        self.produce_two(job.outlines(source)?, &job, source)
    }

    /// The indices and their count.
    pub fn flatnonzero(&self, source: &Expr, size: Option<i64>, fill: i64) -> Result<[Expr; 2]> {
        let job = FlatNonzero { fill };
        self.produce_two(job.outlines(source, size)?, &job, source)
    }

    pub fn warp(
        &self,
        source: &Expr,
        matrices: &Expr,
        size: [i64; 2],
        options: WarpOptions,
        target: Target,
    ) -> Result<Expr> {
        let WarpOptions { axes, filter, fill } = options;
        self.produce(Warp { size, axes, filter }, &[source, matrices, &source.scalar(fill)?], target)
    }
}
