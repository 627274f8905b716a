//! Copies of selected elements, and the places of those that are not zero.

use nd_buffer::{DType, Result, ensure};
use nd_ops::index::{IndexOp, Picks};
use nd_shape::{AxisSet, IntList, Integer, resolve_axis};

use super::{count_true, of_mask, on_axes};
use crate::dispatch::{dispatch, dispatch_into};
use crate::shaping::composed;
use crate::{Destination, NDArray};

/// Selecting by arrays. The results are copies. Indices may be of any integer dtype, a negative one counts from
/// the end, and one that is out of range is an error.
impl NDArray {
    /// The parts at `indices` along `axis`. The shape of the indices takes the place of that axis.
    ///
    /// ```
    /// # use nd_array::NDArray;
    /// let a = NDArray::from_vec(vec![1, 2, 3, 4, 5, 6], [3, 2])?;
    /// let rows = a.take(NDArray::from_vec(vec![-1, 0], 2)?, 0)?;
    /// assert_eq!(rows.to_vec::<i32>()?, [5, 6, 1, 2]);
    /// # Ok::<(), nd_array::Error>(())
    /// ```
    #[doc(alias = "index_select", alias = "getRows", alias = "getColumns")]
    pub fn take(&self, indices: impl AsRef<Self>, axis: impl Integer) -> Result<Self> {
        let picks = resolve_axis(axis.to_i64(), self.rank()).map(|axis| Picks::Axes(AxisSet::one(axis)));
        self.read("take", picks, indices.as_ref())
    }

    /// The elements of each lane along `axis` at the same lane of `indices`, such as `argsort` gives. The two
    /// arrays have one rank, and their other axes broadcast. This is PyTorch's `gather`.
    pub fn take_along_axis(&self, indices: impl AsRef<Self>, axis: impl Integer) -> Result<Self> {
        self.read(
            "take_along_axis",
            resolve_axis(axis.to_i64(), self.rank()).map(Picks::Along),
            indices.as_ref(),
        )
    }

    /// NumPy's integer-array indexing, with one array of indices for each of `axes`: `a[i, :, j]` is
    /// `a.gather(&[&i, &j], [0, 2])`. The indices broadcast together. Their shape takes the place of the axes if
    /// those are neighbours, and comes first if not.
    #[doc(alias = "gatherNd", alias = "fancy indexing")]
    pub fn gather(&self, indices: &[&Self], axes: impl IntList) -> Result<Self> {
        let gathered = on_axes(self.rank(), indices, axes).and_then(|(picks, mut inputs)| {
            inputs.insert(0, self);
            dispatch(IndexOp::Gather(picks), &inputs)
        });
        gathered.map_err(|error| error.in_op("gather"))
    }

    /// NumPy's `a[mask]`: the parts where a `bool` array is true, in C order. The mask has the shape of the
    /// leading axes, which give way to one axis.
    #[doc(alias = "extract", alias = "boolean indexing")]
    pub fn masked_select(&self, mask: impl AsRef<Self>) -> Result<Self> {
        self.read("masked_select", of_mask(mask.as_ref(), 0), mask.as_ref())
    }

    /// [`masked_select`](Self::masked_select) with the mask laid over the axes from `axis` on: `a[:, mask]` is
    /// `a.compress(&mask, 1)`. Unlike NumPy's `compress`, it refuses a mask that is too short.
    pub fn compress(&self, mask: impl AsRef<Self>, axis: impl Integer) -> Result<Self> {
        let picks = resolve_axis(axis.to_i64(), self.rank()).and_then(|axis| of_mask(mask.as_ref(), axis));
        self.read("compress", picks, mask.as_ref())
    }

    /// The index of each element that is not zero, in C order, as the rows of an `i64` matrix. NaN is not zero.
    pub fn argwhere(&self) -> Result<Self> {
        let found = self.cast_to_mask().and_then(|mask| {
            let mask = mask.as_ref().unwrap_or(self);
            dispatch(IndexOp::Nonzero { count: count_true(mask)? }, &[mask])
        });
        found.map_err(|error| error.in_op("argwhere"))
    }

    /// The columns of [`argwhere`](Self::argwhere): one vector of indices for each axis. Rank 0 is an error.
    pub fn nonzero(&self) -> Result<Vec<Self>> {
        let columns = || {
            ensure!(self.rank() > 0, Shape, "an array of rank 0 has no axes to give indices for");
            let all = self.argwhere()?;
            // SAFETY: a column is a part of the matrix.
            let column = |axis| unsafe { all.rearranged("nonzero", |layout| layout.indexed(1, axis as i64)) };
            (0..self.rank()).map(column).collect::<Result<_>>()
        };
        columns().map_err(|error| error.in_op("nonzero"))
    }

    /// The vectors of a matrix at a vector of `indices`. As in ND4J and [`tad`](Self::tad), `along` is the axis
    /// that is kept whole: **1 picks rows** and 0 picks columns. Of a vector, it picks elements.
    #[doc(alias = "pullRows")]
    pub fn pull_rows(&self, indices: impl AsRef<Self>, along: impl Integer) -> Result<Self> {
        self.read("pull_rows", self.rows_at(indices.as_ref(), along.to_i64()), indices.as_ref())
    }

    /// [`pull_rows`](Self::pull_rows), written to `output`, which must have the result's shape and dtype. After
    /// an error it is unchanged.
    pub fn pull_rows_into(
        &self,
        indices: impl AsRef<Self>,
        along: impl Integer,
        mut output: impl Destination,
    ) -> Result<()> {
        let indices = indices.as_ref();
        composed("pull_rows_into", || {
            let op = IndexOp::Gather(self.rows_at(indices, along.to_i64())?);
            // Gathering empty parts checks the indices before anything is written.
            let empty = self.layout().with_new_axis(-1)?.narrowed(self.rank(), 0, 0)?;
            // SAFETY: the layout names no element.
            _ = dispatch(op, &[&*unsafe { self.view_of(empty) }, indices])?;
            dispatch_into(op, &[self, indices], &mut output.writer()?)
        })
    }

    fn rows_at(&self, indices: &Self, along: i64) -> Result<Picks> {
        ensure!(
            matches!(self.rank(), 1 | 2) && indices.rank() == 1,
            Shape,
            "a vector or a matrix and a vector of indices are needed, not shapes {:?} and {:?}",
            self.shape(),
            indices.shape()
        );
        let along = resolve_axis(along, 2)?;
        Ok(Picks::Axes(AxisSet::one(if self.rank() == 1 { 0 } else { 1 - along })))
    }

    /// Where the elements are not zero, unless they are `bool` already.
    fn cast_to_mask(&self) -> Result<Option<Self>> {
        (self.dtype() != DType::Bool).then(|| self.cast(DType::Bool)).transpose()
    }

    fn read(&self, op: &'static str, picks: Result<Picks>, indices: &Self) -> Result<Self> {
        picks
            .and_then(|picks| dispatch(IndexOp::Gather(picks), &[self, indices]))
            .map_err(|error| error.in_op(op))
    }
}
