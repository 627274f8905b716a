//! Distinct elements.

use nd_buffer::{DType, Result};
use nd_ops::order::OrderOp;
use nd_shape::{AxisSet, Integer, resolve_axis, s};

use crate::NDArray;
use crate::dispatch::{dispatch, dispatch_many};

/// What [`unique_all`](NDArray::unique_all) and [`unique_along`](NDArray::unique_along) find. Positions and
/// counts are `i64`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct values, ascending.
    pub values: NDArray,
    /// Where each of them first is in the input.
    pub indices: NDArray,
    /// Which of them each part of the input is, so that taking these from `values` rebuilds it.
    pub inverse: NDArray,
    /// How often each of them occurs.
    pub counts: NDArray,
}

/// Distinct values. As in NumPy's `unique`, all NaNs count as one value, and so do the two zeros.
impl NDArray {
    /// The distinct elements as an ascending vector, with NaN last.
    #[doc(alias = "unique_values")]
    pub fn unique(&self) -> Result<Self> {
        let distinct = self.flatten().and_then(|flat| flat.sort(0)?.without_repeats());
        distinct.map_err(|error| error.in_op("unique"))
    }

    fn without_repeats(self) -> Result<Self> {
        if self.is_empty() {
            return Ok(self);
        }
        let (before, after) = (self.slice(s![..-1])?, self.slice(s![1..])?);
        let mut is_new = after.not_equal(&before)?;
        if self.dtype().is_inexact() {
            is_new = is_new.logical_and(before.equal(&before)?)?;
        }
        self.masked_select(Self::concat(&[&self.on_own_device(|| Self::ones(1, DType::Bool))?, &is_new], 0)?)
    }

    /// [`unique`](Self::unique), with counts and positions. Positions count in C order, and the inverse has
    /// this array's shape.
    #[doc(alias = "unique_counts", alias = "unique_inverse", alias = "UniqueWithCounts")]
    pub fn unique_all(&self) -> Result<Unique> {
        let found = self
            .flatten()
            .and_then(|flat| flat.distinct_slices(0))
            .and_then(|unique| Ok(Unique { inverse: unique.inverse.reshape(self.shape())?, ..unique }));
        found.map_err(|error| error.in_op("unique_all"))
    }

    /// [`unique_all`](Self::unique_all) in which each NaN is a value of its own, as in the Python array API.
    #[doc(alias = "equal_nan")]
    #[doc(hidden)]
    pub fn unique_with_nans_apart(&self) -> Result<Unique> {
        if !self.dtype().is_inexact() || !self.is_nan()?.any(..)?.item()? {
            return self.unique_all();
        }
        let flat = self.flatten()?;
        let is_nan = flat.is_nan()?;
        let [numbers, nans] = [is_nan.logical_not()?.argwhere()?.flatten()?, is_nan.argwhere()?.flatten()?];
        let others = flat.take(&numbers, 0)?.unique_all()?;
        let indices = Self::concat(&[&numbers.take(&others.indices, 0)?, &nans], 0)?;
        let mut inverse = is_nan.cumsum(0)?.try_add(others.values.len() as i64 - 1)?;
        inverse.scatter(&[&numbers], &others.inverse, 0)?;
        Ok(Unique {
            values: flat.take(&indices, 0)?,
            counts: Self::concat(&[&others.counts, &nans.ones_like()?], 0)?,
            inverse: inverse.reshape(self.shape())?,
            indices,
        })
    }

    /// The distinct slices along `axis`, such as the rows of a matrix for axis 0. Slices compare element by
    /// element in C order. Unlike in NumPy, slices that hold NaN can be equal.
    pub fn unique_along(&self, axis: impl Integer) -> Result<Unique> {
        let found = resolve_axis(axis.to_i64(), self.rank()).and_then(|axis| self.distinct_slices(axis));
        found.map_err(|error| error.in_op("unique_along"))
    }

    fn distinct_slices(&self, axis: usize) -> Result<Unique> {
        let width = AxisSet::one(axis).complement(self.rank()).len_in(self.shape());
        let rows = self.move_axis(axis, 0)?.reshape([self.shape()[axis], width])?;
        let inverse = dispatch(OrderOp::Rank, &[&rows])?;
        let count = if inverse.is_empty() { 0 } else { inverse.max(0)?.item::<i64>()? as usize + 1 };
        let [indices, counts] = dispatch_many(OrderOp::Tally { count }, &[&inverse])?;
        Ok(Unique { values: self.take(&indices, axis)?, indices, inverse, counts })
    }
}
