//! Diagonals and triangles. Diagonal 0 is the main one, and positive ones lie above it.

use nd_buffer::{Buffer, Result, bail, ensure, try_filled};
use nd_ops::index::{IndexOp, Picks};
use nd_shape::{AxisSet, Integer, Layout, resolve_axis};

use super::{blank, composed};
use crate::NDArray;
use crate::dispatch::dispatch;

pub(crate) fn diagonal_of(layout: &Layout, above: i64, rows: i64, columns: i64) -> Result<Layout> {
    layout.diagonal(above, resolve_axis(rows, layout.rank())?, resolve_axis(columns, layout.rank())?)
}

impl NDArray {
    /// The elements whose index along `columns` is `above` more than along `rows`, sharing the storage. Those two
    /// axes give way to a last one, which is empty if the diagonal lies outside the matrix. To write to it, take that of
    /// [`view_mut`](Self::view_mut).
    #[doc(alias = "diagPart")]
    pub fn diagonal(&self, above: impl Integer, rows: impl Integer, columns: impl Integer) -> Result<Self> {
        let diagonal = |layout: &Layout| diagonal_of(layout, above.to_i64(), rows.to_i64(), columns.to_i64());
        // SAFETY: a diagonal is a part of the array.
        unsafe { self.rearranged("diagonal", diagonal) }
    }

    /// The [`sum`](Self::sum) along a [`diagonal`](Self::diagonal).
    pub fn trace(&self, above: impl Integer, rows: impl Integer, columns: impl Integer) -> Result<Self> {
        composed("trace", || {
            let diagonal = diagonal_of(self.layout(), above.to_i64(), rows.to_i64(), columns.to_i64())?;
            // SAFETY: a diagonal is a part of the array.
            unsafe { self.view_of(diagonal) }.sum(-1)
        })
    }

    /// Of a vector, the square matrix of zeros with that vector on the diagonal `above` the main one. Of a
    /// matrix, that [`diagonal`](Self::diagonal).
    pub fn diag(&self, above: impl Integer) -> Result<Self> {
        composed("diag", || match self.shape() {
            [_] => self.on_diagonal(above.to_i64()),
            [_, _] => self.diagonal(above, 0, 1),
            shape => bail!(Shape, "a vector or a matrix is needed, not shape {shape:?}"),
        })
    }

    /// A copy of each matrix in the last two axes, with zeros over the diagonal `above` the main one.
    pub fn tril(&self, above: impl Integer) -> Result<Self> {
        composed("tril", || self.up_to_diagonal(above.to_i64())?.select(self, blank(self)?))
    }

    /// A copy of each matrix in the last two axes, with zeros under the diagonal `above` the main one.
    pub fn triu(&self, above: impl Integer) -> Result<Self> {
        composed("triu", || self.up_to_diagonal(above.to_i64().saturating_sub(1))?.select(blank(self)?, self))
    }

    fn on_diagonal(&self, above: i64) -> Result<Self> {
        let size = self.len().saturating_add(usize::try_from(above.unsigned_abs()).unwrap_or(usize::MAX));
        let zeros = blank(self)?.broadcast_to([size, size])?;
        let from = |start: i64| self.on_own_device(|| Self::arange(start, start + self.len() as i64, 1));
        let (rows, columns) = (from((-above).max(0))?, from(above.max(0))?);
        dispatch(IndexOp::Scatter(Picks::Axes(AxisSet::all(2))), &[&zeros, &rows, &columns, self])
    }

    /// A mask for one matrix, which is true on and under a diagonal. It stores one flag for each diagonal.
    fn up_to_diagonal(&self, above: i64) -> Result<Self> {
        ensure!(self.rank() >= 2, Shape, "shape {:?} must have at least two axes", self.shape());
        if self.is_empty() {
            return self.on_own_device(|| Self::scalar(true));
        }
        let (rows, columns) = (self.shape()[self.rank() - 2], self.shape()[self.rank() - 1]);
        if self.is_traced() {
            // Stored flags could not follow a free axis.
            let [rows, columns] = [rows, columns].map(|len| Self::arange(0, len as i64, 1));
            return columns?.try_sub(rows?.expand_dims(1)?)?.less_equal(above);
        }
        let mut flags = try_filled(rows + columns - 1, false)?;
        let kept = above.saturating_add(rows as i64).clamp(0, flags.len() as i64);
        flags[..kept as usize].fill(true);
        self.on_own_device(|| Self::from_strided(Buffer::from_vec(flags), [rows, columns], [-1, 1], rows - 1))
    }
}
