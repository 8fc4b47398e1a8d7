//! Several sources side by side.

use super::{Operation, Product};
use crate::error::{List, Result, ensure};
use crate::gpu::Context;
use crate::layout::resolve_axis;
use crate::plan::SECTOR;
use crate::prelude::*;
use crate::source::Expr;
use alloc::rc::Rc;

const SHORT_ROW_BYTES: i64 = 1024;
/// One pass loads from every source for every element, which pays only for a few.
const MOST_FUSED: usize = 4;

impl Context {
    pub fn concat(self: &Rc<Self>, sources: &[&Expr], axis: i64, out: Option<&Expr>) -> Result<Expr> {
        ensure!(!sources.is_empty(), InvalidArgument, "there are no sources to join");
        let (first, dtype) = (&sources[0].shape, sources[0].dtype());
        let axis = resolve_axis(axis, first.len())?;
        let mut shape = first.clone();
        shape[axis] = 0;
        for source in sources {
            let fits =
                source.shape.len() == first.len() && (0..first.len()).all(|k| k == axis || source.shape[k] == first[k]);
            ensure!(
                fits,
                InvalidDimensions,
                "cannot join shapes {} and {} along axis {axis}",
                List(first),
                List(&source.shape)
            );
            ensure!(
                source.dtype() == dtype,
                DtypeMismatch,
                "cannot join {dtype} and {}; cast one of them",
                source.dtype()
            );
            shape[axis] += source.shape[axis];
        }
        self.produce(
            Product { shape: &shape, dtype, out },
            sources,
            &[Operation::Concat as i64, axis as i64],
            &|plan, dst| {
                // Written one by one, short rows that start inside sectors would write each sector twice.
                let row_bytes = |source: &Expr| source.shape[axis..].iter().product::<i64>() * dtype.width();
                let is_ragged = shape[..axis].iter().product::<i64>() > 1
                    && sources
                        .iter()
                        .any(|source| row_bytes(source) % SECTOR != 0 && row_bytes(source) < SHORT_ROW_BYTES);
                if is_ragged
                    && sources.len() <= MOST_FUSED
                    && dst.expr().bytes() >= plan.limits.small_bytes.max(1)
                    && let Ok(joined) =
                        Expr::join(&sources.iter().map(|&source| source.clone()).collect::<Vec<_>>(), axis)
                {
                    plan.assign(dst, &joined);
                    return Ok(());
                }
                let mut start = 0;
                for source in sources {
                    plan.assign(&dst.narrow(axis, start, source.shape[axis], 1), source);
                    start += source.shape[axis];
                }
                Ok(())
            },
        )
    }

    pub fn stack(self: &Rc<Self>, sources: &[&Expr], axis: i64, out: Option<&Expr>) -> Result<Expr> {
        let mut slabs = Vec::new();
        for source in sources {
            slabs.push(source.rearrange(&|layout| layout.unsqueeze(axis))?);
        }
        self.concat(&slabs.iter().collect::<Vec<_>>(), axis, out)
    }
}
