//! Sums of products over named axes. In all of them the dtypes promote, integers wrap, and the half types
//! accumulate in `f32`.

mod contract;
mod labels;
mod path;
mod subscripts;
mod term;

use nd_buffer::{DType, Error, Result, ensure};
use nd_shape::{AxisSet, IntList, Integer, Order, Shape, checked_len, resolve_axis};

use self::labels::{Equation, Labels};
use crate::NDArray;
use crate::shaping::composed;

impl NDArray {
    /// NumPy's Einstein summation, such as `"ij,jk->ik"` for the matrix product, of up to 64 operands.
    ///
    /// Each axis has an ASCII letter, or belongs to `...`, whose axes broadcast. Axes with one letter have one
    /// length, or length 1 in some operands; within an operand they give its diagonal. Letters that do not follow
    /// `->` are summed. Without `->`, the result has the axes of `...` and then the letters that occur once,
    /// capitals first, in alphabetical order.
    ///
    /// The operands are multiplied in pairs: in the order with the fewest multiplications if there are up to 8,
    /// and in a greedy order if there are more. The result has their common dtype, and any order in memory.
    ///
    /// ```
    /// # use nd_array::NDArray;
    /// let a = NDArray::from_vec(vec![1, 2, 3, 4], [2, 2])?;
    /// assert_eq!(NDArray::einsum("ij,jk,ki", &[&a, &a, &a])?.item::<i32>()?, 155);
    /// # Ok::<(), nd_array::Error>(())
    /// ```
    pub fn einsum(subscripts: &str, operands: &[&Self]) -> Result<Self> {
        composed("einsum", || contract::evaluate(&subscripts::parse(subscripts, operands)?, operands))
    }

    /// The sum of products over `axes` of this array and as many `other_axes` of `other`, whose lengths must match.
    /// The result has the remaining axes of this array, and then those of `other`.
    #[doc(alias = "tensorMmul")]
    pub fn tensordot(
        &self,
        other: impl AsRef<Self>,
        axes: impl IntList,
        other_axes: impl IntList,
    ) -> Result<Self> {
        let axes: [Vec<_>; 2] = [axes.ints().collect(), other_axes.ints().collect()];
        composed("tensordot", || tensordot([self, other.as_ref()], [&axes[0], &axes[1]]))
    }

    /// [`tensordot`](Self::tensordot) over the last axis of each, or the plain product if one has rank 0. Nothing
    /// is conjugated.
    pub fn inner(&self, other: impl AsRef<Self>) -> Result<Self> {
        let other = other.as_ref();
        let axes: &[i64] = if self.rank() == 0 || other.rank() == 0 { &[] } else { &[-1] };
        composed("inner", || tensordot([self, other], [axes; 2]))
    }

    /// The dot product of each lane along `axis`, conjugated, with the same lane of `other`. The axis is counted
    /// in each array by itself and must have one length in both; the other axes broadcast.
    pub fn vecdot(&self, other: impl AsRef<Self>, axis: impl Integer) -> Result<Self> {
        composed("vecdot", || vecdot([self, other.as_ref()], axis.to_i64()))
    }

    /// The cross product of each lane along `axis` with the same lane of `other`. The axis is counted in each array
    /// by itself and must have length 3 in both; the other axes broadcast.
    pub fn cross(&self, other: impl AsRef<Self>, axis: impl Integer) -> Result<Self> {
        composed("cross", || {
            let (a, b) = (self.move_axis(axis, -1)?, other.as_ref().move_axis(axis, -1)?);
            let lengths = [&a, &b].map(|lanes| lanes.shape()[lanes.rank() - 1]);
            ensure!(
                lengths == [3, 3],
                Shape,
                "the vectors need length 3, not {} and {}",
                lengths[0],
                lengths[1]
            );
            let product = |i: i64, j: i64| a.slice_at(i, -1)?.try_mul(b.slice_at(j, -1)?);
            let part = |i, j| product(i, j)?.try_sub(product(j, i)?);
            Self::stack(&[&part(1, 2)?, &part(2, 0)?, &part(0, 1)?], axis)
        })
    }

    /// The matrix of each element of this array times each of `other`, both counted in C order.
    pub fn outer(&self, other: impl AsRef<Self>) -> Result<Self> {
        composed("outer", || self.reshape((self.len(), 1))?.try_mul(&other.as_ref().flatten()?))
    }

    /// The Kronecker product: a block of `other` times each element of this array. The array of lower rank gets
    /// leading axes of length 1.
    pub fn kron(&self, other: impl AsRef<Self>) -> Result<Self> {
        composed("kron", || kron([self, other.as_ref()]))
    }
}

fn tensordot(arrays: [&NDArray; 2], axes: [&[i64]; 2]) -> Result<NDArray> {
    let [left, right] = arrays.map(NDArray::shape);
    ensure!(axes[0].len() == axes[1].len(), Axis, "axes {:?} and {:?} differ in number", axes[0], axes[1]);
    let summed = |i: usize| AxisSet::from_distinct(axes[i].iter().copied(), arrays[i].rank());
    let kept = [summed(0)?.complement(left.len()), summed(1)?.complement(right.len())];
    let mut inputs: [Labels; 2] =
        [(0..left.len()).collect(), (left.len()..left.len() + right.len()).collect()];
    for (&first, &second) in axes[0].iter().zip(axes[1]) {
        let (first, second) = (resolve_axis(first, left.len())?, resolve_axis(second, right.len())?);
        ensure!(
            left[first] == right[second],
            Shape,
            "axis {first} of shape {left:?} and axis {second} of shape {right:?} must have one length"
        );
        inputs[1][second] = first;
    }
    let output = kept[0].iter().chain(kept[1].iter().map(|axis| left.len() + axis)).collect();
    contract::evaluate(&Equation { inputs: inputs.into(), output, lengths: [left, right].concat() }, &arrays)
}

fn vecdot(arrays: [&NDArray; 2], axis: i64) -> Result<NDArray> {
    let dtype = arrays[0].dtype().promote(arrays[1].dtype())?;
    let conjugate = dtype.is_complex().then(|| arrays[0].conj()).transpose()?;
    let [left, right] = [conjugate.as_ref().unwrap_or(arrays[0]), arrays[1]].map(|array| {
        let lanes_last = array.layout().with_axis_moved(resolve_axis(axis, array.rank())?, array.rank() - 1);
        // SAFETY: moving an axis keeps the elements.
        Ok::<_, Error>(unsafe { array.view_of(lanes_last) })
    });
    let (left, right) = (left?, right?);
    ensure!(
        left.shape().last() == right.shape().last(),
        Shape,
        "axis {axis} must have one length in shapes {:?} and {:?}",
        arrays[0].shape(),
        arrays[1].shape()
    );
    term::sum_of_products(&left, &right, AxisSet::one(left.rank().max(right.rank()) - 1), dtype)
}

fn kron(arrays: [&NDArray; 2]) -> Result<NDArray> {
    let rank = arrays[0].rank().max(arrays[1].rank());
    let len = |i: usize, axis: usize| {
        (axis + arrays[i].rank()).checked_sub(rank).map_or(1, |own| arrays[i].shape()[own])
    };
    let shape: Shape = (0..rank).map(|axis| len(0, axis).saturating_mul(len(1, axis))).collect();
    if checked_len(&shape)? == 0 {
        // The axes of both side by side could be too many or too long for an array.
        let dtype = arrays[0].dtype().promote(arrays[1].dtype())?;
        ensure!(dtype != DType::Utf8, DType, "utf8 strings are not supported: numbers are needed");
        return arrays[0].on_own_device(|| NDArray::zeros(&shape[..], dtype));
    }
    // Each axis of the result is one of the first array's and then one of the second's.
    let parts =
        (0..rank).flat_map(|axis| [(len(0, axis), 1), (1, len(1, axis))]).filter(|&part| part != (1, 1));
    let (left, right): (Shape, Shape) = parts.unzip();
    // Operands in C order give a product in C order, which reshapes without a copy.
    let spread = |array: &NDArray, shape: Shape| match array.is_contiguous(Order::C) {
        true => array.reshape(&shape[..]),
        false => array.hidden_copy("repacking", Some(Order::C))?.reshape(&shape[..]),
    };
    spread(arrays[0], left)?.try_mul(&spread(arrays[1], right)?)?.reshape(&shape[..])
}
