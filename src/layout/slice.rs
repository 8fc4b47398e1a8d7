//! NumPy's basic indexing.

use super::Layout;
use crate::error::{Error, Result, ensure, error};
use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

/// What to keep of one axis. Parse one from NumPy's text, or convert an index or a range.
///
/// ```
/// use restride::Slice;
///
/// assert_eq!("1:-1".parse::<Slice>()?, Slice::from(1..-1));
/// assert_eq!("::-2".parse::<Slice>()?, Slice::Range { start: None, stop: None, step: -2 });
/// # Ok::<(), restride::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slice {
    /// One index, which drops the axis.
    Index(i64),
    /// `start:stop:step`, clipped to the axis. Negative bounds count from the end.
    Range {
        /// The first index; by default the end that `step` leads away from.
        start: Option<i64>,
        /// The index to stop before; by default none.
        stop: Option<i64>,
        /// The distance between indices. It is not 0.
        step: i64,
    },
    /// All of every axis that the other slices leave.
    Ellipsis,
    /// NumPy's `None`, which inserts a unit axis.
    NewAxis,
}

impl Slice {
    /// The slices of a whole subscript such as `:, 1, ::2`, with or without its brackets.
    pub(crate) fn parse_subscript(text: &str) -> Result<Vec<Slice>> {
        let text = text.trim_ascii();
        let text = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).map_or(text, str::trim_ascii);
        text.strip_suffix(',').unwrap_or(text).split(',').map(str::parse).collect()
    }
}

impl std::str::FromStr for Slice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Slice> {
        let text = text.trim_ascii();
        match text {
            "..." => return Ok(Slice::Ellipsis),
            "None" => return Ok(Slice::NewAxis),
            _ => {}
        }
        let refusal = || {
            error!(
                InvalidArgument,
                "'{text}' is not a slice such as '0', '1:-1', '::2', '...' or 'None'; for a list of indices, call take()"
            )
        };
        let mut parts = [None; 3];
        let mut count = 0;
        for part in text.split(':').map(str::trim_ascii) {
            let number = parts.get_mut(count).ok_or_else(refusal)?;
            if !part.is_empty() {
                *number = Some(part.parse::<i64>().map_err(|_| refusal())?);
            }
            count += 1;
        }
        let [start, stop, step] = parts;
        if count == 1 {
            return start.map(Slice::Index).ok_or_else(refusal);
        }
        Ok(Slice::Range { start, stop, step: step.unwrap_or(1) })
    }
}

macro_rules! slice_from {
    ($($rust:ty: $value:pat => $slice:expr;)*) => {
        $(impl From<$rust> for Slice {
            fn from($value: $rust) -> Slice {
                $slice
            }
        })*
    };
}

slice_from! {
    i64: index => Slice::Index(index);
    Range<i64>: r => Slice::Range { start: Some(r.start), stop: Some(r.end), step: 1 };
    RangeFrom<i64>: r => Slice::Range { start: Some(r.start), stop: None, step: 1 };
    RangeTo<i64>: r => Slice::Range { start: None, stop: Some(r.end), step: 1 };
    RangeFull: _ => Slice::Range { start: None, stop: None, step: 1 };
}

impl Layout {
    /// Applies one slice to each leading axis, and keeps the other axes whole.
    pub fn slice(&self, slices: &[Slice]) -> Result<Layout> {
        let ellipses = slices.iter().filter(|slice| matches!(slice, Slice::Ellipsis)).count();
        let named = slices.iter().filter(|slice| matches!(slice, Slice::Index(_) | Slice::Range { .. })).count();
        ensure!(ellipses <= 1, InvalidArgument, "a slice may hold one '...', not {ellipses}");
        ensure!(
            named <= self.rank(),
            InvalidArgument,
            "{named} slices are too many for shape {:?}; give at most one for each axis",
            self.shape
        );
        let mut result = self.clone();
        let mut axis = 0;
        for slice in slices {
            match *slice {
                Slice::Ellipsis => axis += self.rank() - named,
                Slice::NewAxis => {
                    result = result.unsqueeze(axis as i64)?;
                    axis += 1;
                }
                Slice::Index(index) => {
                    let extent = result.shape[axis];
                    ensure!(
                        (-extent..extent).contains(&index),
                        OutOfBounds,
                        "index {index} is outside an axis of {extent} in shape {:?}",
                        self.shape
                    );
                    result = result.narrow(axis, index.rem_euclid(extent), 1, 1).squeeze(Some(&[axis as i64]))?;
                }
                Slice::Range { start, stop, step } => {
                    ensure!(
                        step != 0,
                        InvalidArgument,
                        "a slice's step cannot be 0; use broadcastTo() to repeat an element"
                    );
                    let (first, count) = clip(start, stop, step, result.shape[axis]);
                    result = result.narrow(axis, first, count, step);
                    axis += 1;
                }
            }
        }
        Ok(result)
    }
}

/// The first index and the number of indices that a range picks from an axis.
fn clip(start: Option<i64>, stop: Option<i64>, step: i64, extent: i64) -> (i64, i64) {
    let (low, high) = if step > 0 { (0, extent) } else { (-1, extent - 1) };
    let (from, to) = if step > 0 { (low, high) } else { (high, low) };
    let place = |bound: i64| (if bound < 0 { bound + extent } else { bound }).max(low).min(high);
    let first = start.map_or(from, place);
    let distance = (stop.map_or(to, place) - first) * step.signum();
    (first, if distance > 0 { (distance - 1) / step.saturating_abs() + 1 } else { 0 })
}
