//! `take` and `put`, with indices on the GPU or on the host.

use super::{Context, Target};
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::indexing::Indexing;
use crate::ops::put::Put;
use crate::ops::take::Take;
use crate::source::Expr;
use wgpu::BufferUsages;

#[derive(Clone, Copy)]
pub(crate) enum Indices<'a> {
    Source(&'a Expr),
    /// These are checked at the call.
    Listed {
        items: &'a [i64],
        shape: &'a [i64],
    },
}

impl Context {
    /// `work` is given the indices as a source, and whether they are known to be in range.
    fn with_indices(
        &self,
        indexed: &Expr,
        indices: Indices,
        indexing: Indexing,
        work: &dyn Fn(&Expr, bool) -> Result<Expr>,
    ) -> Result<Expr> {
        match indices {
            Indices::Source(indices) => work(indices, false),
            Indices::Listed { items, shape } => {
                indexing.check_listed(&indexed.shape, items)?;
                let bytes: &[u8] = bytemuck::cast_slice(items);
                let uploaded = self.upload(&bytes, DType::Int64, shape, Default::default(), BufferUsages::empty())?;
                self.with_scratch(uploaded, |indices| work(indices, true))
            }
        }
    }

    pub fn take(&self, table: &Expr, indices: Indices, indexing: Indexing, target: Target) -> Result<Expr> {
        self.with_indices(table, indices, indexing, &|indices, is_checked| {
            self.produce(Take { indexing, is_checked }, &[table, indices], target)
        })
    }

    pub fn put(&self, dst: &Expr, indices: Indices, source: &Expr, indexing: Indexing) -> Result<()> {
        let put = |indices: &Expr, is_checked| {
            self.state().run(&Put { indexing, is_checked }, &[dst, indices, source]).map(|()| dst.clone())
        };
        self.with_indices(dst, indices, indexing, &put).map(drop)
    }
}
