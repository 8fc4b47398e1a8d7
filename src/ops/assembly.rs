//! Several sources side by side.

use super::{Operation, Outline};
use crate::error::{Result, ensure};
use crate::kernels::SECTOR;
use crate::layout::resolve_axis;
use crate::plan::Plan;
use crate::source::{Expr, View};

const SHORT_ROW_BYTES: i64 = 1024;
/// In a joined row this long, a few sectors written twice cost less than loading from every source.
const LONG_ROW_BYTES: i64 = 64 << 10;
/// One pass loads from every source for every element, which pays only for a few.
const MOST_FUSED: usize = 4;

#[derive(Hash)]
pub(crate) struct Concat {
    pub axis: i64,
}

impl Operation for Concat {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        ensure!(!sources.is_empty(), InvalidArgument, "there are no sources to join");
        let (first, dtype) = (&sources[0].shape, sources[0].dtype());
        let axis = resolve_axis(self.axis, first.len())?;
        let mut shape = first.clone();
        shape[axis] = 0;
        for source in sources {
            let own = &source.shape;
            let fits = own.len() == first.len() && (0..first.len()).all(|k| k == axis || own[k] == first[k]);
            ensure!(
                fits,
                InvalidDimensions,
                "cannot join shapes {first:?} and {own:?} along axis {axis}: their other axes must be equal"
            );
            ensure!(
                source.dtype() == dtype,
                DtypeMismatch,
                "cannot join {dtype} and {}; cast one of them",
                source.dtype()
            );
            shape[axis] += own[axis];
        }
        Ok(Outline { shape, dtype })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        side_by_side(plan, dst, sources, resolve_axis(self.axis, dst.layout.rank())?);
        Ok(())
    }
}

/// Fills `dst` with sources that lie end to end along an axis.
pub(super) fn side_by_side(plan: &mut Plan, dst: &View, sources: &[&Expr], axis: usize) {
    let shape = &dst.layout.shape;
    let row_bytes = |shape: &[i64]| shape[axis..].iter().product::<i64>() * dst.dtype.width();
    // Written one by one, short rows that start inside sectors would write each sector twice.
    let is_ragged =
        |source: &&Expr| matches!(row_bytes(&source.shape), bytes @ ..SHORT_ROW_BYTES if bytes % SECTOR != 0);
    if sources.iter().any(is_ragged)
        && sources.len() <= MOST_FUSED
        && row_bytes(shape) < LONG_ROW_BYTES
        && dst.expr().bytes() >= plan.limits.small_bytes.max(1)
        && let Ok(joined) = Expr::join(sources, shape, axis)
    {
        return plan.assign(dst, &joined);
    }
    let mut start = 0;
    for source in sources {
        plan.assign(&dst.narrow(axis, start, source.shape[axis], 1), source);
        start += source.shape[axis];
    }
}
