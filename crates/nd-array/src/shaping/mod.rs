//! Joining, cutting, repeating and padding arrays, and their diagonals and triangles.

mod diagonals;
mod grid;
mod join;
mod pad;
mod repeat;
mod split;

pub(crate) use diagonals::diagonal_of;
pub use grid::Grid;
use nd_buffer::{DType, Result};
pub use pad::Padding;

use crate::NDArray;

/// Runs the steps of a composed op, so that their errors name it.
#[inline]
pub(crate) fn composed<R>(op: &'static str, steps: impl FnOnce() -> Result<R>) -> Result<R> {
    steps().map_err(|error| error.in_op(op))
}

/// Zero, or the empty string, with rank 0 and the dtype and device of `like`.
fn blank(like: &NDArray) -> Result<NDArray> {
    let dtype = like.dtype();
    if dtype == DType::Utf8 {
        NDArray::from_strings([""], ())
    } else {
        like.on_own_device(|| NDArray::zeros((), dtype))
    }
}
