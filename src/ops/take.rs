//! Elements picked by a tensor of indices.

use super::indexing::{Indexing, check_on_gpu};
use super::{Operation, Outline};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::resolve_axis;
use crate::plan::Plan;
use crate::source::{Expr, View};

/// Its sources are the table and the indices.
#[derive(Hash)]
pub(crate) struct Take {
    pub indexing: Indexing,
    /// The indices are known to be in range.
    pub is_checked: bool,
}

impl Operation for Take {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        Ok(Outline { shape: self.indexing.picked_shape(&sources[0].shape, sources[1])?, dtype: sources[0].dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let (table, indices) = (sources[0], sources[1]);
        if !self.is_checked {
            check_on_gpu(plan, indices, self.indexing.extent(&table.shape)?, dst.memory)?;
        }
        if dst.layout.size() == 0 {
            return Ok(());
        }
        let (mut table, mut dst) = (plan.stored(table), dst.clone());
        // Whole rows move in the widest elements that they allow.
        if let Indexing::Axis(axis) = self.indexing
            && resolve_axis(axis, table.layout.rank())? + 1 < table.layout.rank()
        {
            for wide in [4, 8, 16].into_iter().filter(|&wide| wide > sources[0].dtype().width()).map(DType::carrier) {
                if let (Ok(wide_table), Ok(wide_dst)) = (table.reinterpret(wide), dst.reinterpret(wide)) {
                    (table, dst) = (wide_table, wide_dst);
                }
            }
        }
        // A lookup cannot wait in a bundle of inputs, so indices of several are worked out first.
        let indices = if indices.memories().count() > 1 { plan.materialize(indices).expr() } else { indices.clone() };
        let picked = self.indexing.apply(&table, &indices, false)?;
        let found = plan.look_up(&picked.base, picked.distance(), picked.reach)?;
        plan.set(&dst, &found)
    }
}
