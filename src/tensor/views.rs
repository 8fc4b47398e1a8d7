//! The same elements in another arrangement. A view copies nothing, and a view of a tensor is a tensor.

use super::Source;
use crate::error::Result;
use crate::layout::{Cut, Layout, Slice};

impl<Kind> Source<Kind> {
    fn rearrange(&self, view: impl Fn(&Layout) -> Result<Layout>) -> Result<Self> {
        Ok(self.derive(self.live()?.rearrange(&view)?))
    }

    /// Axis `k` of the result is axis `axes[k]`. No axes reverses them all.
    pub fn permute(&self, axes: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.permute(axes))
    }

    /// Swaps two axes.
    pub fn transpose(&self, a: i64, b: i64) -> Result<Self> {
        self.rearrange(|layout| layout.transpose(a, b))
    }

    /// NumPy's basic indexing.
    pub fn slice(&self, slices: &[Slice]) -> Result<Self> {
        self.rearrange(|layout| layout.slice(slices))
    }

    /// As [`slice`](Source::slice), from NumPy's text such as `":, None, ::2"`.
    pub fn subscript(&self, text: &str) -> Result<Self> {
        self.slice(&Slice::parse_subscript(text)?)
    }

    /// Reverses an axis.
    pub fn flip(&self, axis: i64) -> Result<Self> {
        self.flip_axes(Some(&[axis]))
    }

    /// Reverses some axes, or all of them.
    pub fn flip_axes(&self, axes: Option<&[i64]>) -> Result<Self> {
        self.rearrange(|layout| layout.flip(axes))
    }

    /// The same elements in another shape, with one extent -1 if you like. It never copies.
    pub fn reshape(&self, shape: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.reshape(shape))
    }

    /// Joins the axes from one to another, both included. It never copies.
    pub fn flatten(&self, from: i64, to: i64) -> Result<Self> {
        self.rearrange(|layout| layout.flatten(from, to))
    }

    /// Repeats unit and missing axes.
    pub fn broadcast_to(&self, shape: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.broadcast_to(shape))
    }

    /// Drops one unit axis, or all of them.
    pub fn squeeze(&self, axis: Option<i64>) -> Result<Self> {
        self.rearrange(|layout| layout.squeeze(axis.as_ref().map(std::slice::from_ref)))
    }

    /// Drops some unit axes.
    pub fn squeeze_axes(&self, axes: &[i64]) -> Result<Self> {
        self.rearrange(|layout| layout.squeeze(Some(axes)))
    }

    /// Inserts a unit axis.
    pub fn unsqueeze(&self, axis: i64) -> Result<Self> {
        self.rearrange(|layout| layout.unsqueeze(axis))
    }

    /// Moves the start of a 1-D source, forwards or back towards where it began.
    pub fn advance(&self, steps: i64) -> Result<Self> {
        Ok(self.derive(self.live()?.advance(steps)?))
    }

    /// This many equal parts along an axis.
    pub fn split(&self, count: i64, axis: i64) -> Result<Vec<Self>> {
        self.cut(Cut::Equal(count), axis)
    }

    /// Parts of these sizes along an axis, which they must fill.
    pub fn split_sizes(&self, sizes: &[i64], axis: i64) -> Result<Vec<Self>> {
        self.cut(Cut::Sizes(sizes), axis)
    }

    /// One view for each index of an axis, without that axis.
    pub fn unbind(&self, axis: i64) -> Result<Vec<Self>> {
        self.cut(Cut::Each, axis)
    }

    fn cut(&self, cut: Cut, axis: i64) -> Result<Vec<Self>> {
        let (whole, mut parts) = (self.live()?, Vec::new());
        cut.for_each(&whole.shape, axis, &mut |part| whole.rearrange(part).map(|part| parts.push(self.derive(part))))?;
        Ok(parts)
    }
}
