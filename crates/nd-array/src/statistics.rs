//! Covariance, correlation and histograms.

use nd_buffer::{Kind, Result, ensure};
use nd_ops::Tally;
use nd_shape::{Axes, Integer, IntoAxes, resolve_axis};

use crate::dispatch::dispatch;
use crate::{NDArray, keep};

/// The bins of a [histogram](NDArray::histogram). A `usize` stands for that many [`equal`](Self::equal) ones.
/// A bin includes its lower edge, and the last includes its upper edge too.
#[derive(Clone, Debug)]
pub struct Bins(Edges);

#[derive(Clone, Debug)]
enum Edges {
    Equal { count: usize, range: Option<(f64, f64)> },
    Given(NDArray),
}

impl Bins {
    /// `count` bins of one width, from the smallest value to the largest. Those must be finite.
    pub fn equal(count: usize) -> Self {
        Self(Edges::Equal { count, range: None })
    }

    /// `count` bins of one width, from `low` to `high`.
    pub fn between(count: usize, low: f64, high: f64) -> Self {
        Self(Edges::Equal { count, range: Some((low, high)) })
    }

    /// The bins between the elements of a vector, which must not fall.
    pub fn from_edges(edges: impl AsRef<NDArray>) -> Self {
        Self(Edges::Given(edges.as_ref().clone()))
    }

    fn edges(self, values: &NDArray) -> Result<NDArray> {
        let (count, range) = match self.0 {
            Edges::Equal { count, range } => (count, range),
            Edges::Given(edges) => {
                let is_rising = edges.rank() != 1 || edges.iter::<f64>()?.is_sorted_by(|a, b| a <= b);
                ensure!(is_rising, Value, "the edges must not fall or be NaN");
                return Ok(edges);
            }
        };
        ensure!(count > 0, Value, "at least one bin is needed");
        ensure!(
            values.dtype().kind() <= Kind::Float,
            DType,
            "{} is not supported: real numbers are needed",
            values.dtype()
        );
        let (low, high) = match range {
            Some(range) => range,
            None if values.is_empty() => (0.0, 1.0),
            None => (values.min(..)?.item()?, values.max(..)?.item()?),
        };
        ensure!(
            low.is_finite() && high.is_finite(),
            NonFinite,
            "the range from {low} to {high} is not finite"
        );
        ensure!(low <= high, Value, "the range from {low} to {high} runs backwards");
        let margin = if low == high { 0.5 } else { 0.0 };
        // In the values' own precision, so that a value that prints like an edge is on it.
        let edges = NDArray::linspace(low - margin, high + margin, count.saturating_add(1))?
            .cast(values.dtype().fractional())?;
        let are_distinct = edges.iter::<f64>()?.is_sorted_by(|a, b| a < b && a.is_finite() && b.is_finite());
        ensure!(are_distinct, Value, "{} has no {count} distinct bins from {low} to {high}", edges.dtype());
        Ok(edges)
    }
}

impl From<usize> for Bins {
    fn from(count: usize) -> Self {
        Self::equal(count)
    }
}

/// What [`NDArray::histogram`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// The number of values in each bin as `i64`, or the sum of their weights as `f64`.
    pub counts: NDArray,
    /// The edges of the bins, of which there is one more than there are bins.
    pub edges: NDArray,
}

impl NDArray {
    /// [`var`](Self::var) whose divisor is the count less any `correction`, such as 1.5.
    #[doc(hidden)]
    pub fn var_corrected(&self, axes: impl IntoAxes, correction: f64) -> Result<Self> {
        self.spread(axes.into_axes(), correction, false)
    }

    /// The square root of [`var_corrected`](Self::var_corrected).
    #[doc(hidden)]
    pub fn std_corrected(&self, axes: impl IntoAxes, correction: f64) -> Result<Self> {
        self.spread(axes.into_axes(), correction, true)
    }

    fn spread(&self, axes: Axes, correction: f64, root: bool) -> Result<Self> {
        let is_whole = correction >= 0.0 && correction.fract() == 0.0;
        let ddof = if is_whole { correction as usize } else { 0 };
        let plain = if root { self.std(axes.clone(), ddof) } else { self.var(axes.clone(), ddof) }?;
        if is_whole {
            return Ok(plain);
        }
        let count = axes.resolve(self.rank())?.len_in(self.shape()) as f64;
        let factor = count / (count - correction).clamp(0.0, f64::INFINITY);
        plain.try_mul(if root { factor.sqrt() } else { factor })
    }

    /// How many elements fall in each bin. NaN, and values outside the bins, are left out.
    pub fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram> {
        self.by_interval(bins.into(), None)
    }

    /// [`histogram`](Self::histogram), adding up a weight for each element in place of counting it.
    pub fn weighted_histogram(&self, weights: impl AsRef<Self>, bins: impl Into<Bins>) -> Result<Histogram> {
        self.by_interval(bins.into(), Some(weights.as_ref()))
    }

    fn by_interval(&self, bins: Bins, weights: Option<&Self>) -> Result<Histogram> {
        let edges = self.on_own_device(|| bins.edges(self)).map_err(|error| error.in_op("histogram"))?;
        let counts =
            dispatch(Tally::Intervals, &[self, &edges].into_iter().chain(weights).collect::<Vec<_>>())?;
        Ok(Histogram { counts, edges })
    }

    /// How often each integer from 0 to the largest occurs, padded with zeros to `min_len`. A negative element
    /// is an error.
    pub fn bincount(&self, min_len: usize) -> Result<Self> {
        self.by_integer(min_len, None).map_err(|error| error.in_op("bincount"))
    }

    /// [`bincount`](Self::bincount), adding up a weight for each element as `f64` in place of counting it.
    pub fn weighted_bincount(&self, weights: impl AsRef<Self>, min_len: usize) -> Result<Self> {
        self.by_integer(min_len, Some(weights.as_ref())).map_err(|error| error.in_op("bincount"))
    }

    fn by_integer(&self, mut bins: usize, weights: Option<&Self>) -> Result<Self> {
        if !self.is_empty() && self.dtype().kind() <= Kind::Signed {
            if self.dtype().kind() == Kind::Signed {
                let smallest: i64 = self.min(..)?.item()?;
                ensure!(smallest >= 0, Value, "the element {smallest} is negative");
            }
            bins = bins
                .max(usize::try_from(self.max(..)?.item::<u64>()?).unwrap_or(usize::MAX).saturating_add(1));
        }
        dispatch(Tally::Integers { bins }, &[self].into_iter().chain(weights).collect::<Vec<_>>())
    }

    /// The covariance of each pair of variables in a matrix whose observations run along `axis`: 0 for a table
    /// with a row for each observation, and 1 for NumPy's default. The divisor is their number less `ddof`.
    /// A vector is one variable, and gives rank 0. Integers give `f64`.
    #[doc(alias = "covariance")]
    pub fn cov(&self, axis: impl Integer, ddof: usize) -> Result<Self> {
        let covariance = self.deviations(axis.to_i64()).and_then(|deviations| {
            let mut products = deviations.matmul(adjoint(&deviations)?)?;
            let count = deviations.shape()[1];
            if crate::trace::has_free_axes() {
                // A formula of the lengths cannot stop at zero, but a count can.
                let beyond = Self::arange(0, count, 1)?.greater_equal(ddof)?;
                products.try_div_assign(beyond.count_nonzero(..)?)?;
            } else {
                products.try_div_assign(count.saturating_sub(ddof))?;
            }
            self.statistic_from(products)
        });
        covariance.map_err(|error| error.in_op("cov"))
    }

    /// Pearson's correlation of each pair of variables, laid out as for [`cov`](Self::cov). It is NaN for a
    /// variable that is constant.
    #[doc(alias = "correlation")]
    pub fn corrcoef(&self, axis: impl Integer) -> Result<Self> {
        let correlation = self.deviations(axis.to_i64()).and_then(|mut units| {
            units.try_div_assign(units.norm2(keep(1))?)?;
            let cosines = units.matmul(adjoint(&units)?)?;
            // Rounding can take a cosine just past 1.
            self.statistic_from(if cosines.dtype().is_float() { cosines.clip(-1, 1)? } else { cosines })
        });
        correlation.map_err(|error| error.in_op("corrcoef"))
    }

    /// A row for each variable, less its mean, in the working dtype.
    fn deviations(&self, axis: i64) -> Result<Self> {
        ensure!(
            matches!(self.rank(), 1 | 2),
            Shape,
            "shape {:?} is neither a vector nor a matrix",
            self.shape()
        );
        let rows = match (resolve_axis(axis, self.rank())?, self.rank()) {
            (_, 1) => self.expand_dims(0)?,
            (0, _) => self.t(),
            _ => self.try_clone()?,
        };
        let mut deviations = rows.try_sub(rows.mean(keep(1))?.cast(self.dtype().fractional().working())?)?;
        // The mean was rounded, which matters when it is large beside the spread.
        deviations.try_sub_assign(deviations.mean(keep(1))?)?;
        Ok(deviations)
    }

    fn statistic_from(&self, matrix: Self) -> Result<Self> {
        let matrix = matrix.cast(self.dtype().fractional())?;
        if self.rank() == 1 { matrix.reshape(()) } else { Ok(matrix) }
    }
}

fn adjoint(matrix: &NDArray) -> Result<NDArray> {
    if matrix.dtype().is_complex() { matrix.t().conj() } else { Ok(matrix.t()) }
}
