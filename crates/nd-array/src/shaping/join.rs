//! Joining arrays, and moving their elements along axes.

use nd_buffer::{Result, ensure, error};
use nd_ops::join::JoinOp;
use nd_shape::{IntList, Integer, resolve_axis};

use super::composed;
use crate::NDArray;
use crate::dispatch::dispatch;

fn first_rank(arrays: &[&NDArray]) -> Result<usize> {
    arrays.first().map(|first| first.rank()).ok_or_else(|| error!(Value, "at least one array is needed"))
}

impl NDArray {
    /// The arrays one after another along `axis`. Their other axes must match, and their dtypes promote.
    ///
    /// ```
    /// # use nd_array::NDArray;
    /// let (a, b) = (NDArray::from_vec(vec![1, 2], 2)?, NDArray::from_vec(vec![0.5], 1)?);
    /// assert_eq!(NDArray::concat(&[&a, &b], 0)?.to_vec::<f64>()?, [1.0, 2.0, 0.5]);
    /// # Ok::<(), nd_array::Error>(())
    /// ```
    #[doc(alias = "concatenate", alias = "cat", alias = "hstack", alias = "vstack")]
    pub fn concat(arrays: &[&Self], axis: impl Integer) -> Result<Self> {
        composed("concat", || {
            dispatch(JoinOp::Concat(resolve_axis(axis.to_i64(), first_rank(arrays)?)?), arrays)
        })
    }

    /// The arrays, which must have one shape, along a new axis at position `axis` of the result. Their dtypes
    /// promote. With axis 0 it is ND4J's `create` from a list of slices.
    #[doc(alias = "pile")]
    pub fn stack(arrays: &[&Self], axis: impl Integer) -> Result<Self> {
        composed("stack", || {
            dispatch(JoinOp::Stack(resolve_axis(axis.to_i64(), first_rank(arrays)? + 1)?), arrays)
        })
    }

    /// The elements moved forward along `axes`, with those that pass the end brought round to the start. There
    /// is one shift for each axis, or one for all. A negative shift moves back, and an axis named twice moves twice.
    pub fn roll(&self, shifts: impl IntList, axes: impl IntList) -> Result<Self> {
        composed("roll", || {
            let (given, needed) = (shifts.ints().len(), axes.ints().len());
            ensure!(
                given == needed || given == 1,
                Value,
                "{needed} axes need as many shifts or one, not {given}"
            );
            let mut totals = vec![0; self.rank()];
            for (axis, shift) in axes.ints().zip(shifts.ints().cycle()) {
                let axis = resolve_axis(axis, self.rank())?;
                let len = self.shape()[axis].max(1);
                totals[axis] = (totals[axis] + shift.rem_euclid(len as i64) as usize) % len;
            }
            dispatch(JoinOp::Roll(totals), &[self])
        })
    }
}
