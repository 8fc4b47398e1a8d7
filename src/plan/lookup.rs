//! Elements at distances that the GPU works out, also in a tensor that no binding holds.

use super::Plan;
use crate::error::Result;
use crate::source::BinaryOp::{Minimum, Sub};
use crate::source::{Expr, View};
use std::ops::Range;

impl Plan {
    /// The distances from 0 to `reach`, in parts that each leave half a binding for a view's own axes.
    pub(super) fn reachable_parts(&self, view: &View, reach: i64) -> impl Iterator<Item = Range<i64>> + use<> {
        let fits_whole = view.memory.capacity <= self.limits.binding_bytes;
        let length = if fits_whole { reach + 1 } else { self.limits.binding_bytes / 2 / view.dtype.width() };
        (0..=reach).step_by(length as usize).map(move |start| start..(start + length).min(reach + 1))
    }

    /// The elements that lie a uint32 `distance` past those of `base`. A distance past `reach` gives any of them.
    pub fn look_up(&mut self, base: &View, distance: &Expr, reach: i64) -> Result<Expr> {
        let mut found: Option<Expr> = None;
        for part in self.reachable_parts(base, reach) {
            let (mut layout, last) = (base.layout.clone(), part.end - part.start - 1);
            layout.offset += part.start;
            let inside = if part.start == 0 { distance.clone() } else { distance.with_scalar(Sub, part.start)? };
            let own = Expr::lookup(base.memory, base.dtype, layout, last, &inside.with_scalar(Minimum, last)?)?;
            found = Some(match found {
                Some(earlier) => {
                    let both = distance.less(&distance.scalar(part.start)?)?.choose(&earlier, &own)?;
                    match earlier.as_view() {
                        Some(kept) => self.set(&kept, &both).map(|()| earlier)?,
                        None => self.materialize(&both).expr(),
                    }
                }
                None => own,
            });
        }
        Ok(found.expect("a reach has at least one part"))
    }
}
