//! Counts of equal bins. The edges are NumPy's, as the least key that belongs in each bin.

use super::reduce::extreme;
use super::{Operation, Outline};
use crate::dtype::{DType, Kind};
use crate::error::{Result, ensure};
use crate::kernels::consumers::count::{Bins, MOST_SLOTS};
use crate::plan::Plan;
use crate::scalar::Scalar;
use crate::source::BinaryOp::{Add, Div, Eq, Lt, Maximum, Minimum, Mul, Sub};
use crate::source::{Expr, Extremum, UnaryOp, View, check_real};

const MOST_BINS: i64 = 1 << 20;

#[derive(Hash)]
pub(crate) struct Histogram {
    bins: i64,
    /// The bits of two float64s. Without them, the range is that of the finite values.
    range: Option<[u64; 2]>,
}

impl Histogram {
    pub fn new(bins: i64, range: Option<[f64; 2]>) -> Result<Histogram> {
        ensure!(bins > 0, InvalidArgument, "a histogram needs at least 1 bin, not {bins}");
        ensure!(bins <= MOST_BINS, LimitExceeded, "{bins} bins are past the limit of {MOST_BINS}");
        let [low, high] = range.unwrap_or([0.0, 1.0]);
        let is_usable = low <= high && (high - low).is_finite();
        ensure!(
            is_usable,
            InvalidArgument,
            "the range from {} to {} is not finite and in order",
            Scalar::Float(low),
            Scalar::Float(high)
        );
        let widened = if low == high { [low - 0.5, high + 0.5] } else { [low, high] };
        Ok(Histogram { bins, range: range.map(|_| widened.map(f64::to_bits)) })
    }

    /// The edges in the dtype that values are compared in. Bins that no value of `own` can reach are left off the end.
    fn given_edges(&self, plan: &mut Plan, [low, high]: [f64; 2], own: DType, compared: DType) -> Result<Option<Expr>> {
        let step = (high - low) / self.bins as f64;
        let starts = (0..self.bins).map(|bin| bin as f64 * step + low);
        let edges: Vec<Scalar> = if compared == DType::Float32 {
            let starts = starts.take_while(|&start| start as f32 <= f32::MAX && high as f32 >= f32::MIN);
            starts.chain([high]).map(|edge| edge.clamp(f32::MIN.into(), f32::MAX.into()).into()).collect()
        } else {
            let least = if own.kind() == Kind::Signed { -1i128 << (8 * own.width() - 1) } else { 0 };
            let greatest = (least + (1i128 << (8 * own.width())) - 1).min(high.floor() as i128);
            let starts = starts.map(|edge| (edge.ceil() as i128).max(least)).take_while(|&start| start <= greatest);
            starts.chain([greatest]).map(Scalar::Int).collect()
        };
        if edges.len() == 1 {
            return Ok(None);
        }
        let mut words = Vec::new();
        for edge in edges {
            words.extend_from_slice(&edge.bits(compared)?[..compared.words()]);
        }
        Ok(Some(plan.table(compared, words).expr()))
    }

    fn found_edges(&self, plan: &mut Plan, values: &Expr) -> Result<Expr> {
        let (dtype, bins) = (values.dtype(), self.bins);
        let mut find = |extremum, stand_in: f64| {
            let mut finite = values.clone();
            if dtype == DType::Float32 {
                finite = values
                    .unary(UnaryOp::Abs)?
                    .with_scalar(Lt, f64::INFINITY)?
                    .choose(values, &values.scalar(stand_in)?)?;
            }
            let found = plan.temporary(dtype, &vec![1; values.shape.len()]);
            extreme(plan, &found, &finite, extremum)?;
            found.expr().reshape(&[])
        };
        let (low, high) = (find(Extremum::Min, f32::MAX.into())?, find(Extremum::Max, f32::MIN.into())?);
        if dtype == DType::Float32 {
            let bin = Expr::index_along(&[bins + 1], 0, dtype)?;
            // Scaled towards 1, so that the range's length cannot overflow, nor a step or an edge be flushed to zero.
            let is_small = low.unary(UnaryOp::Abs)?.binary(Maximum, &high.unary(UnaryOp::Abs)?)?.with_scalar(Lt, 1)?;
            let power = is_small.cast(DType::Int32)?.with_scalar(Mul, 128)?.with_scalar(Sub, 64)?;
            let (first, last) = (low.times_two_to(&power)?, high.times_two_to(&power)?);
            let step = last.binary(Sub, &first)?.with_scalar(Div, bins)?;
            let start = bin.binary(Mul, &step)?.binary(Add, &first)?.times_two_to(&power.unary(UnaryOp::Neg)?)?;
            let start = start.binary(Maximum, &low)?.binary(Minimum, &high)?;
            return bin.with_scalar(Eq, 0)?.choose(&low, &bin.with_scalar(Eq, bins)?.choose(&high, &start)?);
        }
        // low + ⌈bin · length / bins⌉, with no product past 64 bits.
        let (bin, low) = (Expr::index_along(&[bins + 1], 0, DType::Uint64)?, low.cast(DType::Uint64)?);
        let length = high.cast(DType::Uint64)?.binary(Sub, &low)?;
        let whole = length.with_scalar(Div, bins)?;
        let rest = length.binary(Sub, &whole.with_scalar(Mul, bins)?)?;
        let extra = rest.binary(Mul, &bin)?.with_scalar(Add, bins - 1)?.with_scalar(Div, bins)?;
        whole.binary(Mul, &bin)?.binary(Add, &extra)?.binary(Add, &low)?.cast(dtype)
    }
}

impl Operation for Histogram {
    fn outline(&self, sources: &[&Expr]) -> Result<Outline> {
        let dtype = sources[0].dtype();
        check_real("histogram", dtype)?;
        ensure!(dtype != DType::Float64, Unsupported, "histogram() does not take float64; cast to float32 first");
        Ok(Outline { shape: vec![self.bins], dtype: DType::Uint32 })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        let own = sources[0].dtype();
        let compared = match own.kind() {
            Kind::Float => DType::Float32,
            _ if own.width() < 4 => DType::Int32,
            _ => own,
        };
        let (bins, limits) = (self.bins, &plan.limits);
        let most =
            (limits.binding_bytes / 2 / compared.width() - 1).min(limits.workgroups_per_axis.pow(2) * MOST_SLOTS);
        ensure!(bins <= most, LimitExceeded, "{bins} bins are past the device's limit of {most}");
        let counts = if dst.layout.is_dense() { dst.clone() } else { plan.temporary(dst.dtype, &[bins]) };
        plan.set(&counts, &dst.expr().scalar(0)?)?;
        let values = sources[0].cast(compared)?;
        let edges = match self.range {
            _ if values.size() == 0 => None,
            Some(range) => self.given_edges(plan, range.map(f64::from_bits), own, compared)?,
            None => Some(self.found_edges(plan, &values)?),
        };
        if let Some(edges) = edges {
            let only = if self.range.is_none() { bins / 2 } else { -1 };
            let bins = Bins {
                count: edges.size() - 1,
                only,
                are_floats: compared == DType::Float32,
                are_bytes: own.width() == 1,
            };
            let edges = plan.materialize(&edges.key(Extremum::Max, false)?);
            plan.count(&counts, &values.key(Extremum::Max, false)?, &edges, bins)?;
        }
        if !dst.layout.is_dense() {
            plan.assign(dst, &counts.expr());
        }
        Ok(())
    }
}
