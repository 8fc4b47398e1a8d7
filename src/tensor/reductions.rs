//! The calls that read a whole source in place, and give an answer.

use super::{Source, Tensor};
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::cumsum::Cumsum;
use crate::ops::extrema::ArgExtremum;
use crate::ops::histogram::Histogram;
use crate::ops::reduce::Reduce;
use crate::source::{Extremum, Reduction};

/// The options of [`Source::reduce`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ReduceOptions<'a> {
    /// Leaves each reduced axis as a unit one, so that the result broadcasts with the source.
    pub keep_dims: bool,
    /// For a sum or a mean, the dtype to add in and to give.
    pub dtype: Option<DType>,
    /// A tensor to fill in place of a new one.
    pub out: Option<&'a Tensor>,
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident => $reduction:ident;)*) => {
        $($(#[$doc])*
        pub fn $name(&self, axes: Option<&[i64]>, options: ReduceOptions) -> Result<Tensor> {
            self.reduce(Reduction::$reduction, axes, options)
        })*
    };
}

impl<Kind> Source<Kind> {
    /// Any of the reductions below, over some axes or all of them.
    ///
    /// ```
    /// use restride::{Gpu, ReduceOptions};
    ///
    /// # pollster::block_on(async {
    /// let x = Gpu::new().await?.from_slice(&[1f32, 3.0, 2.0, 6.0], &[2, 2])?;
    /// let totals = x.sum(Some(&[-1]), ReduceOptions { keep_dims: true, ..Default::default() })?;
    /// assert_eq!(x.div(&totals)?.read::<f32>().await?, [0.25, 0.75, 0.25, 0.75]);
    /// # Ok::<(), restride::Error>(())
    /// # }).unwrap();
    /// ```
    pub fn reduce(&self, reduction: Reduction, axes: Option<&[i64]>, options: ReduceOptions) -> Result<Tensor> {
        let ReduceOptions { keep_dims, dtype, out } = options;
        self.consume(Reduce { reduction, axes: axes.map(<[i64]>::to_vec), keep_dims, dtype }, out)
    }

    reductions! {
        /// Floats keep their dtype, and add in float32. Bool and integers give int64, or uint64 if they are unsigned.
        sum => Sum;
        /// Floats keep their dtype, and the rest give float32. The mean of nothing is NaN.
        mean => Mean;
        /// The least element, or NaN if there is one. An empty axis is an error.
        min => Min;
        /// The greatest element, or NaN if there is one. An empty axis is an error.
        max => Max;
        /// Whether any element is not zero.
        any => Any;
        /// Whether no element is zero.
        all => All;
    }

    /// The int32 index of the first greatest element along an axis, or in all. NaN beats any number.
    pub fn argmax(&self, axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        self.consume(ArgExtremum { extremum: Extremum::Max, axis, keep_dims: false }, out)
    }

    /// The int32 index of the first least element along an axis, or in all. NaN beats any number.
    pub fn argmin(&self, axis: Option<i64>, out: Option<&Tensor>) -> Result<Tensor> {
        self.consume(ArgExtremum { extremum: Extremum::Min, axis, keep_dims: false }, out)
    }

    /// The sum up to and including each element along an axis, or of the flattened source. The dtypes are `sum`'s.
    pub fn cumsum(&self, axis: Option<i64>, dtype: Option<DType>, out: Option<&Tensor>) -> Result<Tensor> {
        self.consume(Cumsum { axis, dtype }, out)
    }

    /// The `k` largest or smallest values along an axis in order, and their int32 indices.
    /// The lower index wins a tie, and NaN is the greatest.
    pub fn topk(&self, k: i64, axis: i64, largest: bool) -> Result<(Tensor, Tensor)> {
        Ok(self.gpu.context.topk(self.live()?, k, axis, largest)?.map(|made| self.gpu.own(made)).into())
    }

    /// The first `size` row-major indices of the elements that are not zero, then `fill`; and how many there are in
    /// all. Both are int32. By default `size` is the source's.
    pub fn flatnonzero(&self, size: Option<i64>, fill: i32) -> Result<(Tensor, Tensor)> {
        Ok(self.gpu.context.flatnonzero(self.live()?, size, fill.into())?.map(|made| self.gpu.own(made)).into())
    }

    /// The uint32 counts of equal bins, as `np.histogram`. By default the range is that of the finite elements.
    pub fn histogram(&self, bins: i64, range: Option<[f64; 2]>, out: Option<&Tensor>) -> Result<Tensor> {
        self.consume(Histogram::new(bins, range)?, out)
    }
}
