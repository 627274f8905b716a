//! Sparse arrays, which store only some of their elements. The others are zero.
//!
//! [`Coo`] has any rank and can be edited. [`Csr`] and [`Csc`] are matrices to compute with.
//!
//! ```
//! # mod nd4j { pub use {nd_array::*, nd_linalg::*}; }
//! use nd4j::{array, sparse::Csr};
//!
//! let a = Csr::from_triplets(array![0, 1, 1], array![0, 0, 1], array![2.0, 1.0, 4.0], [2, 2])?;
//! assert_eq!(a.matmul(array![1.0, 10.0])?, array![2.0, 41.0]);
//! # Ok::<(), nd_array::Error>(())
//! ```

mod arithmetic;
mod compressed;
mod coo;
mod entries;
mod level1;
pub mod matrix_market;
mod parts;
mod reduce;

pub use compressed::{Columns, Compressed, Csc, Csr, Major, Rows};
pub use coo::Coo;
pub use level1::{asum, axpy, copy, dot, nrm2, swap};

use nd_array::Result;

/// Puts the name that the user called on any error.
fn named<R>(op: &'static str, work: impl FnOnce() -> Result<R>) -> Result<R> {
    work().map_err(|error| error.in_op(op))
}
