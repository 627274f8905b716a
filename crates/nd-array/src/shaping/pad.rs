//! Borders around arrays.

use nd_buffer::{DType, Result, ensure};
use nd_ops::join::{Border, JoinOp, padded_shape};
use nd_shape::{IntoShape, Layout, Order};

use super::composed;
use crate::dispatch::dispatch;
use crate::operand::{Argument, Slot};
use crate::{Buffer, NDArray, Operand};

/// What [`NDArray::pad`] puts in the border, shown for `1 2 3`. A border wider than the axis goes on in the
/// same pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Padding {
    /// `0 0 | 1 2 3 | 0 0`, or empty strings. [`NDArray::pad_constant`] takes another value.
    Zeros,
    /// `1 1 | 1 2 3 | 3 3`
    Edge,
    /// `3 2 | 1 2 3 | 2 1`
    Reflect,
    /// `2 1 | 1 2 3 | 3 2`
    Symmetric,
    /// `2 3 | 1 2 3 | 1 2`
    Wrap,
}

/// One pair of widths for each axis.
fn for_each_axis(widths: &[(usize, usize)], rank: usize) -> Vec<(usize, usize)> {
    if let [pair] = widths { vec![*pair; rank] } else { widths.to_vec() }
}

impl NDArray {
    /// A copy with a border. `widths` has a pair (before, after) for each axis, or one for all. An empty axis
    /// can be padded only with a constant.
    pub fn pad(&self, widths: &[(usize, usize)], padding: Padding) -> Result<Self> {
        composed("pad", || {
            let border = match padding {
                Padding::Zeros => return self.pad_constant(widths, super::blank(self)?),
                Padding::Edge => Border::Edge,
                Padding::Reflect => Border::Reflect,
                Padding::Symmetric => Border::Symmetric,
                Padding::Wrap => Border::Wrap,
            };
            dispatch(JoinOp::Pad { widths: for_each_axis(widths, self.rank()), border }, &[self])
        })
    }

    /// [`pad`](Self::pad) with a number, a string or an array of rank 0, converted as in [`assign`](Self::assign).
    pub fn pad_constant(&self, widths: &[(usize, usize)], value: impl Operand) -> Result<Self> {
        composed("pad_constant", || self.surround(widths, value.into_argument()))
    }

    fn surround(&self, widths: &[(usize, usize)], value: Argument) -> Result<Self> {
        let op = JoinOp::Pad { widths: for_each_axis(widths, self.rank()), border: Border::Constant };
        dispatch(op, &[self, &value.array(|_| self.dtype(), &mut Slot::default())?.cast(self.dtype())?])
    }

    /// Zeros of the given shape, in storage that has unused elements before and after each axis, so that rows can
    /// start at a chosen spacing. `widths` is as for [`pad`](Self::pad). ND4J's `paddings` are the sums of the
    /// pairs, and its `paddingOffsets` their first halves. Writes in place keep this layout unless the storage is
    /// shared; copies are packed.
    #[doc(alias = "paddingOffsets")]
    pub fn zeros_padded(
        shape: impl IntoShape,
        widths: &[(usize, usize)],
        dtype: DType,
        order: Order,
    ) -> Result<Self> {
        composed("zeros_padded", || {
            ensure!(dtype != DType::Utf8, DType, "{dtype} is not supported: use from_strings");
            let shape = shape.into_shape();
            let widths = for_each_axis(widths, shape.len());
            let whole = Layout::dense(&padded_shape(&shape, &widths)?, order)?;
            let narrow = |layout: Layout, axis: usize| layout.narrowed(axis, widths[axis].0, shape[axis]);
            let inner = (0..shape.len()).try_fold(whole.clone(), narrow)?;
            Self::from_strided(
                Buffer::zeros(whole.len(), dtype)?,
                &shape[..],
                inner.strides(),
                inner.offset(),
            )
        })
    }
}
