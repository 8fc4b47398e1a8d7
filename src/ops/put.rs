//! Elements stored where a tensor of indices says: the inverse of `take`.

use super::Job;
use super::indexing::{Indexing, check_on_gpu};
use crate::error::Result;
use crate::plan::{Plan, fit_shape};
use crate::source::{BinaryOp, Expr};

/// Its operands are the destination, the indices and the source.
#[derive(Hash)]
pub(crate) struct Put {
    pub indexing: Indexing,
    /// The indices are known to be in range.
    pub is_checked: bool,
}

impl Job for Put {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        let dst = operands[0].view()?;
        dst.check_writable()?;
        let shape = self.indexing.picked_shape(&dst.layout.shape, operands[1])?;
        fit_shape(operands[2], dst.dtype, &shape)?;
        let [indices, source] = [operands[1], operands[2]]
            .map(|given| if given.reads(&dst.memory) { plan.materialize(given).expr() } else { given.clone() });
        let extent = self.indexing.extent(&dst.layout.shape)?;
        let bad_index = if self.is_checked { None } else { check_on_gpu(plan, &indices, extent, dst.memory)? };
        if shape.contains(&0) {
            return Ok(());
        }
        let picked = self.indexing.apply(&dst, &indices, true)?;
        let mut distance = picked.distance().clone();
        if let Some(bad_index) = bad_index {
            distance = bad_index.with_scalar(BinaryOp::Eq, 0)?.choose(&distance, &distance.scalar(u32::MAX)?)?;
        }
        plan.scatter(
            &picked.base,
            &*fit_shape(&source, dst.dtype, &shape)?,
            &distance,
            picked.reach,
            picked.grain.max(1),
        )
    }
}
