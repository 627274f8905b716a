//! Sparse arrays of any rank.

use std::borrow::Cow;
use std::collections::BTreeMap;

use nd_array::{DType, Element, IntList, IntoShape, NDArray, Result, Scalar};
use nd_buffer::{ensure, error, try_filled, with_type};
use nd_shape::{Shape, resolve_index};

use super::entries::{Entries, check_dtype, check_shape, not_numeric, positions_of};
use super::parts::Parts;
use super::{Csc, Csr, named};

/// So many edits always wait before they are merged into the entries.
const FEWEST_EDITS: usize = 1024;

/// A sparse array of any rank, as a list of entries that can be edited.
///
/// It may have fewer than 2^64 elements, and fewer than 2^63 along an axis.
#[doc(alias = "SparseNDArrayCOO", alias = "coo_array")]
#[derive(Clone, Debug)]
pub struct Coo {
    shape: Shape,
    merged: Entries,
    /// Changes that wait, so that each costs less than a shift of the entries. `None` is a removal.
    edits: BTreeMap<u64, Option<Scalar>>,
    len: usize,
}

impl Coo {
    /// From integer `indices` of shape `[entries, rank]`, in any order, and a vector of `values`. Entries
    /// with the same index are summed. An index that is negative or out of range is an error.
    #[doc(alias = "createSparseCOO")]
    pub fn new(
        indices: impl AsRef<NDArray>,
        values: impl AsRef<NDArray>,
        shape: impl IntoShape,
    ) -> Result<Self> {
        named("Coo::new", || Self::from_indices(indices.as_ref(), values.as_ref(), &shape.into_shape()))
    }

    fn from_indices(indices: &NDArray, values: &NDArray, shape: &[usize]) -> Result<Self> {
        let (found, needed) = (indices.shape(), [values.len(), shape.len()]);
        ensure!(found == needed, Shape, "the indices have shape {found:?}, not [entries, rank] = {needed:?}");
        let columns = (0..shape.len()).map(|axis| indices.column(axis)).collect::<Result<Vec<_>>>()?;
        let columns: Vec<&NDArray> = columns.iter().map(AsRef::as_ref).collect();
        Ok(Self::of(Entries::summed(positions_of(&columns, values, shape)?, values)?, shape))
    }

    pub(super) fn of(merged: Entries, shape: &[usize]) -> Self {
        Self { shape: shape.into(), len: merged.positions.len(), merged, edits: BTreeMap::new() }
    }

    /// An array with no entries.
    pub fn zeros(shape: impl IntoShape, dtype: DType) -> Result<Self> {
        let shape = shape.into_shape();
        named("Coo::zeros", || {
            check_shape(&shape).and(check_dtype(dtype))?;
            Ok(Self::of(Entries { positions: Vec::new(), values: NDArray::zeros(0, dtype)? }, &shape))
        })
    }

    /// The elements that are not zero. NaN is not zero.
    pub fn from_dense(dense: impl AsRef<NDArray>) -> Result<Self> {
        let dense = dense.as_ref();
        named("Coo::from_dense", || {
            check_shape(dense.shape())?;
            Ok(Self::of(Entries::of_dense(dense)?, dense.shape()))
        })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.merged.values.dtype()
    }

    /// The number of entries. Zeros that were given to [`new`](Self::new), or that sums left, count.
    pub fn nnz(&self) -> usize {
        self.len
    }

    /// The index of each entry, in C order, as `i64` of shape `[entries, rank]`.
    #[doc(alias = "coords")]
    pub fn indices(&self) -> Result<NDArray> {
        named("indices", || {
            let rank = self.shape.len();
            let mut indices = try_filled(self.len * rank, 0_i64)?;
            for (index, mut position) in
                indices.chunks_mut(rank.max(1)).zip(self.entries()?.positions.iter().copied())
            {
                for (index, &len) in index.iter_mut().zip(&self.shape).rev() {
                    (*index, position) = ((position % len as u64) as i64, position / len as u64);
                }
            }
            self.merged.values.on_own_device(|| NDArray::from_vec(indices, [self.len, rank]))
        })
    }

    /// The value of each entry, in the order of [`indices`](Self::indices).
    pub fn values(&self) -> Result<NDArray> {
        named("values", || self.entries()?.values.try_clone())
    }

    /// The element at `index`, converted as [`Scalar::to`] does. Negative indices count from the end.
    pub fn get<T: Element>(&self, index: impl IntList) -> Result<T> {
        named("get", || self.entry(self.position(&mut index.ints())?)?.unwrap_or(Scalar::Int(0)).to())
    }

    /// Sets the element at `index`, converted as [`Scalar::to`] does. Setting zero removes the entry.
    #[doc(alias = "putScalar", alias = "put")]
    pub fn set(&mut self, index: impl IntList, value: impl Into<Scalar>) -> Result<()> {
        named("set", || {
            let entry = as_entry(value.into(), self.dtype())?;
            self.replace(self.position(&mut index.ints())?, entry).map(drop)
        })
    }

    /// Removes the entry at `index`, and gives its value if there was one.
    #[doc(alias = "removeEntry")]
    pub fn remove(&mut self, index: impl IntList) -> Result<Option<Scalar>> {
        named("remove", || self.replace(self.position(&mut index.ints())?, None))
    }

    /// A dense array in C order.
    #[doc(alias = "toDense", alias = "toarray")]
    pub fn to_dense(&self) -> Result<NDArray> {
        named("to_dense", || self.entries()?.to_dense(&self.shape))
    }

    /// The same matrix in compressed rows. The rank must be 2.
    #[doc(alias = "tocsr")]
    pub fn to_csr(&self) -> Result<Csr> {
        named("to_csr", || Ok(Csr::of(Parts::from_entries(&*self.entries()?, matrix_shape(&self.shape)?)?)))
    }

    /// The same matrix in compressed columns. The rank must be 2.
    #[doc(alias = "tocsc")]
    pub fn to_csc(&self) -> Result<Csc> {
        named("to_csc", || matrix_shape(&self.shape).and_then(|_| Ok(self.t()?.to_csr()?.t())))
    }

    /// The axes in reverse order.
    #[doc(alias = "transpose")]
    pub fn t(&self) -> Result<Self> {
        let shape: Shape = self.shape.iter().rev().copied().collect();
        named("t", || {
            Self::from_indices(&*self.indices()?.slice(nd_array::s![.., ..;-1])?, &self.values()?, &shape)
        })
    }

    pub(super) fn entries(&self) -> Result<Cow<'_, Entries>> {
        if self.edits.is_empty() {
            return Ok(Cow::Borrowed(&self.merged));
        }
        self.merged.edited(&mut self.edits.iter().map(|(at, value)| (*at, *value)), self.len).map(Cow::Owned)
    }

    fn position(&self, index: &mut dyn ExactSizeIterator<Item = i64>) -> Result<u64> {
        let (shape, count) = (self.shape(), index.len());
        ensure!(count == shape.len(), Index, "shape {shape:?} needs {} indices, not {count}", shape.len());
        index.zip(shape).enumerate().try_fold(0, |position, (axis, (index, &len))| {
            Ok(position * len as u64 + resolve_index(index, axis, len)? as u64)
        })
    }

    fn entry(&self, position: u64) -> Result<Option<Scalar>> {
        if let Some(edit) = self.edits.get(&position) {
            return Ok(*edit);
        }
        self.merged
            .positions
            .binary_search(&position)
            .ok()
            .map(|at| self.merged.values.get_scalar(at))
            .transpose()
    }

    fn replace(&mut self, position: u64, entry: Option<Scalar>) -> Result<Option<Scalar>> {
        if self.edits.len() >= FEWEST_EDITS + self.len / 8 {
            *self = Self::of(self.entries()?.into_owned(), &self.shape);
        }
        let old = self.entry(position)?;
        self.edits.insert(position, entry);
        self.len = self.len + usize::from(entry.is_some()) - usize::from(old.is_some());
        Ok(old)
    }
}

/// `value` as an element of `dtype`, unless that is zero.
fn as_entry(value: Scalar, dtype: DType) -> Result<Option<Scalar>> {
    with_type!(dtype, T in Any => {
        value.to::<T>().map(|value| (value != T::default()).then(|| value.to_scalar()))
    }, else => Err(not_numeric()))
}

pub(super) fn matrix_shape(shape: &[usize]) -> Result<[usize; 2]> {
    shape.try_into().map_err(|_| error!(Shape, "a matrix is needed, not an array of shape {shape:?}"))
}
