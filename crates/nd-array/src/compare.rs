//! Comparing whole arrays.

use nd_buffer::{Complex, DType, Result};
use nd_ops::{Binary, Combine, Reduce, Reduction};
use nd_shape::AxisSet;

use crate::dispatch::dispatch;
use crate::operand::Slot;
use crate::operators::or_panic;
use crate::{NDArray, Operand, View, ViewMut};

impl NDArray {
    /// True where `|x - other| <= absolute + relative * |other|`. An infinity is close only to itself, and NaN
    /// to nothing. The arrays broadcast.
    #[doc(alias = "isclose")]
    pub fn is_close(&self, other: impl Operand, relative: f64, absolute: f64) -> Result<Self> {
        let (other, mut slot) = (other.into_argument(), Slot::default());
        let other = other.array(|value| self.dtype().promote_weak(value), &mut slot);
        self.is_close_to(other.map_err(|error| error.in_op("is_close"))?, relative, absolute)
    }

    fn is_close_to(&self, other: &Self, relative: f64, absolute: f64) -> Result<Self> {
        if !self.0.is_on_host() || !other.0.is_on_host() {
            return self.is_close_by_ops(other, relative, absolute).map_err(|error| error.in_op("is_close"));
        }
        let is_near = |gap: f64, size: f64| (gap <= absolute + relative * size) & gap.is_finite();
        let close = if self.dtype().is_complex() || other.dtype().is_complex() {
            self.zip_map(other, |x: Complex<f64>, y: Complex<f64>| {
                (x == y) | is_near((x - y).norm(), y.norm())
            })
        } else {
            self.zip_map(other, |x: f64, y: f64| (x == y) | is_near((x - y).abs(), y.abs()))
        };
        close.map_err(|error| error.in_op("is_close"))
    }

    /// For arrays that a closure cannot read.
    fn is_close_by_ops(&self, other: &Self, relative: f64, absolute: f64) -> Result<Self> {
        let wide =
            if self.dtype().is_complex() || other.dtype().is_complex() { DType::C128 } else { DType::F64 };
        let (x, y) = (self.cast(wide)?, other.cast(wide)?);
        let (gap, allowed) = (x.try_sub(&y)?.abs()?, y.abs()?.try_mul(relative)?.try_add(absolute)?);
        gap.less_equal(allowed)?.logical_and(gap.is_finite()?)?.logical_or(x.equal(y)?)
    }

    /// Whether every element [is close](Self::is_close).
    #[doc(alias = "allclose", alias = "equalsWithEps")]
    pub fn all_close(&self, other: impl Operand, relative: f64, absolute: f64) -> Result<bool> {
        let close = self.is_close(other, relative, absolute).and_then(|close| close.all(..)?.item());
        close.map_err(|error| error.in_op("all_close"))
    }

    fn equals(&self, other: &Self) -> Result<bool> {
        let dtype = self.dtype();
        if self.shape() != other.shape() || dtype.promote(other.dtype()).is_err() {
            return Ok(false);
        }
        if dtype != other.dtype() || dtype == DType::Utf8 {
            return self.equal(other)?.all(..)?.item();
        }
        let all = Reduce::new(Reduction::All, AxisSet::all(self.rank()));
        dispatch(Reduce { combine: Some(Combine { op: Binary::Equal, dtype }), ..all }, &[self, other])?
            .item()
    }
}

macro_rules! equality {
    ($($Array:ty),+) => {$(
        /// The same shape and equal values, whatever the dtypes and layouts. NaN equals nothing.
        impl<R: AsRef<NDArray>> PartialEq<R> for $Array {
            #[track_caller]
            fn eq(&self, other: &R) -> bool {
                or_panic(self.equals(other.as_ref()))
            }
        }
    )+};
}
equality!(NDArray, View<'_>, ViewMut<'_>);
