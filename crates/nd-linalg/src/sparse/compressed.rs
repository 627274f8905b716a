//! Matrices in compressed rows or columns: building, reading and converting them.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use nd_array::{DType, Element, IntList, NDArray, Result};
use nd_buffer::ensure;
use nd_shape::resolve_index;

use super::coo::matrix_shape;
use super::entries::{Entries, check_dtype, check_shape, positions_of};
use super::parts::Parts;
use super::{Coo, named};

mod sealed {
    pub trait Sealed {}
}

/// The axis along which a matrix is compressed: [`Rows`] or [`Columns`].
pub trait Major: sealed::Sealed + Copy + std::fmt::Debug {
    /// The other one.
    type Other: Major<Other = Self>;
    #[doc(hidden)]
    const IS_ROWS: bool;
}

/// Marks a [`Csr`].
#[derive(Clone, Copy, Debug)]
pub enum Rows {}

/// Marks a [`Csc`].
#[derive(Clone, Copy, Debug)]
pub enum Columns {}

impl sealed::Sealed for Rows {}
impl Major for Rows {
    type Other = Columns;
    const IS_ROWS: bool = true;
}

impl sealed::Sealed for Columns {}
impl Major for Columns {
    type Other = Rows;
    const IS_ROWS: bool = false;
}

/// A sparse matrix in compressed rows, the best form for products. [`Compressed`] has its methods.
#[doc(alias = "SparseNDArrayCSR", alias = "csr_array")]
pub type Csr = Compressed<Rows>;

/// A sparse matrix in compressed columns. [`Compressed`] has its methods.
#[doc(alias = "csc_array")]
pub type Csc = Compressed<Columns>;

/// A sparse matrix that is stored line by line: a line is a row of a [`Csr`] or a column of a [`Csc`].
///
/// A line's entries are sorted and distinct. A matrix never changes, so clones share its arrays.
#[derive(Clone, Debug)]
pub struct Compressed<M: Major> {
    pub(super) parts: Parts,
    major: PhantomData<M>,
}

impl<M: Major> Compressed<M> {
    pub(super) fn of(parts: Parts) -> Self {
        Self { parts, major: PhantomData }
    }

    /// Turns a row and a column into a line and a place in it, and back.
    pub(super) fn oriented<T>([first, second]: [T; 2]) -> [T; 2] {
        if M::IS_ROWS { [first, second] } else { [second, first] }
    }

    /// This matrix, compressed along the given axis.
    pub(super) fn parts_by<Wanted: Major>(&self) -> Result<Parts> {
        if M::IS_ROWS == Wanted::IS_ROWS { Ok(self.parts.clone()) } else { self.parts.transposed() }
    }

    /// From vectors of the row, column and value of each entry, in any order. Entries in the same place are
    /// summed. An index that is negative or out of range is an error.
    pub fn from_triplets(
        rows: impl AsRef<NDArray>,
        columns: impl AsRef<NDArray>,
        values: impl AsRef<NDArray>,
        shape: [usize; 2],
    ) -> Result<Self> {
        named("from_triplets", || {
            let mut positions = positions_of(&[rows.as_ref(), columns.as_ref()], values.as_ref(), &shape)?;
            if !M::IS_ROWS {
                let [height, width] = shape.map(|len| len as u64);
                positions.iter_mut().for_each(|at| *at = *at % width * height + *at / width);
            }
            Parts::from_entries(&Entries::summed(positions, values.as_ref())?, Self::oriented(shape))
                .map(Self::of)
        })
    }

    /// From the [`starts`](Self::starts), [`indices`](Self::indices) and [`values`](Self::values), which are
    /// checked. A line's entries may be in any order, and those in the same place are summed.
    #[doc(alias = "createSparseCSR")]
    pub fn from_parts(
        starts: impl AsRef<NDArray>,
        indices: impl AsRef<NDArray>,
        values: impl AsRef<NDArray>,
        shape: [usize; 2],
    ) -> Result<Self> {
        named("from_parts", || {
            check_shape(&shape)?;
            let arrays = [starts.as_ref(), indices.as_ref(), values.as_ref()];
            Parts::checked(arrays, Self::oriented(shape), usize::from(M::IS_ROWS)).map(Self::of)
        })
    }

    /// The elements of a matrix that are not zero. NaN is not zero.
    pub fn from_dense(dense: impl AsRef<NDArray>) -> Result<Self> {
        let dense = dense.as_ref().view();
        named("from_dense", || {
            let shape = Self::oriented(matrix_shape(dense.shape())?);
            let lines = if M::IS_ROWS { dense } else { dense.t() };
            Parts::from_entries(&Entries::of_dense(&lines)?, shape).map(Self::of)
        })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        Self::oriented(self.parts.shape())
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.parts.values.dtype()
    }

    /// The number of entries. Zeros that were given as entries, or that arithmetic left, count.
    pub fn nnz(&self) -> usize {
        self.parts.values.len()
    }

    /// The value of each entry, line by line.
    #[doc(alias = "data")]
    pub fn values(&self) -> &NDArray {
        &self.parts.values
    }

    /// The place of each entry in its line, as `i32`, or as `i64` for a matrix too large for that.
    pub fn indices(&self) -> &NDArray {
        &self.parts.columns
    }

    /// Where each line's entries start, and where the last one's end. It has the dtype of the indices.
    #[doc(alias = "indptr", alias = "pointerB")]
    pub fn starts(&self) -> &NDArray {
        &self.parts.starts
    }

    /// The element at a row and a column, converted as by [`NDArray::get`]. Negative indices count from the end.
    pub fn get<T: Element>(&self, index: impl IntList) -> Result<T> {
        named("get", || {
            let (mut index, shape) = (index.ints(), self.shape());
            ensure!(index.len() == 2, Index, "a matrix needs 2 indices, not {}", index.len());
            let mut along = |axis: usize| resolve_index(index.next().unwrap_or(0), axis, shape[axis]);
            let [line, place] = Self::oriented([along(0)?, along(1)?]);
            self.parts.get(line, place)?.to()
        })
    }

    /// The transpose, which shares this matrix's arrays: that of a [`Csr`] is a [`Csc`].
    #[doc(alias = "transpose")]
    pub fn t(&self) -> Compressed<M::Other> {
        Compressed::of(self.parts.clone())
    }

    /// The entries as another dtype, converted as by [`NDArray::cast`].
    #[doc(alias = "astype")]
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        named("cast", || {
            check_dtype(dtype)?;
            Ok(Self::of(self.parts.with_values(self.values().cast(dtype)?)))
        })
    }

    /// A dense matrix, in C order for a [`Csr`] and in F order for a [`Csc`].
    #[doc(alias = "toDense", alias = "toarray")]
    pub fn to_dense(&self) -> Result<NDArray> {
        let lines = named("to_dense", || self.parts.entries()?.to_dense(&self.parts.shape()))?;
        Ok(if M::IS_ROWS { lines } else { lines.t() })
    }

    /// The same matrix as a list of entries.
    #[doc(alias = "tocoo")]
    pub fn to_coo(&self) -> Result<Coo> {
        named("to_coo", || {
            let lines = Coo::of(self.parts.entries()?, &self.parts.shape());
            if M::IS_ROWS { Ok(lines) } else { lines.t() }
        })
    }

    /// The same matrix in compressed rows.
    #[doc(alias = "tocsr")]
    pub fn to_csr(&self) -> Result<Csr> {
        named("to_csr", || self.parts_by::<Rows>().map(Csr::of))
    }

    /// The same matrix in compressed columns.
    #[doc(alias = "tocsc")]
    pub fn to_csc(&self) -> Result<Csc> {
        named("to_csc", || self.parts_by::<Columns>().map(Csc::of))
    }

    fn lines(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.parts.shape()[0];
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        ensure!(start <= end && end <= len, Index, "the range {start}..{end} is not within 0..{len}");
        self.parts.rows(start..end).map(Self::of)
    }
}

impl Csr {
    /// Some adjacent rows. A range that falls, or reaches past the last row, is an error.
    pub fn rows(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        named("rows", || self.lines(range))
    }
}

impl Csc {
    /// Some adjacent columns. A range that falls, or reaches past the last column, is an error.
    pub fn columns(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        named("columns", || self.lines(range))
    }
}
