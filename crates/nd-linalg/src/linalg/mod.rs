//! Matrix decompositions, and what is solved or measured with them.
//!
//! The last two axes of an array are a matrix, `m` x `n` below with `k = min(m, n)`, and any before them are
//! a batch. Inputs have any layout and are never changed. Integers and `bool` are worked on as `f64`, and the
//! half types as `f32`.
//!
//! NaN or infinity in a matrix that is decomposed is an [`ErrorKind::NonFinite`](nd_buffer::ErrorKind) error.
//! A singular or indefinite matrix, an iteration that does not converge and a factor that overflows are
//! `Numerical` errors. Both say where in the batch the first such matrix is.
//!
//! ```
//! # mod nd4j { pub use {nd_array::*, nd_linalg::*}; }
//! use nd4j::{array, linalg};
//!
//! let x = linalg::solve(array![[2.0, 1.0], [1.0, 3.0]], array![4.0, 7.0])?;
//! assert_eq!(x, array![1.0, 2.0]);
//! # Ok::<(), nd_array::Error>(())
//! ```

mod factor;
mod least_squares;
#[doc(hidden)]
pub mod lenient;
mod measure;
mod pca;
mod solve;
mod spectrum;

pub use factor::{Lu, Qr, cholesky, cholesky_with, lu, qr, qr_full, qr_r};
pub use least_squares::{LeastSquares, lstsq, lstsq_with, matrix_rank, matrix_rank_with, pinv, pinv_with};
pub use measure::{LogDeterminant, Norm, cond, det, matrix_norm, slogdet};
use nd_array::NDArray;
use nd_array::dispatch::dispatch_many;
use nd_buffer::{DType, Result, ensure};
pub use nd_ops::blas::{Diagonal, Triangle};
use nd_ops::decompose::DecomposeOp;
pub use pca::{Pca, pca};
pub use solve::{inv, matrix_power, solve, solve_triangular};
pub use spectrum::{
    Eigen, Svd, eig, eigh, eigh_with, eigvals, eigvalsh, eigvalsh_with, svd, svd_full, svdvals,
};

/// Runs `work` with its errors under the name that the user called.
fn named<R>(name: &'static str, work: impl FnOnce() -> Result<R>) -> Result<R> {
    work().map_err(|error| error.in_op(name))
}

/// The dtype that an array is decomposed in.
fn working_dtype(array: &NDArray) -> Result<DType> {
    ensure!(array.dtype() != DType::Utf8, DType, "utf8 strings are not supported: numbers are needed");
    Ok(array.dtype().fractional().working())
}

/// Calls `work` with the array in `dtype`. Unlike a cast, it never copies a view that needs no converting.
fn converted<R>(array: &NDArray, dtype: DType, work: impl FnOnce(&NDArray) -> Result<R>) -> Result<R> {
    if array.dtype() == dtype { work(array) } else { work(&array.cast(dtype)?) }
}

fn decompose<const N: usize>(name: &'static str, op: DecomposeOp, a: &NDArray) -> Result<[NDArray; N]> {
    named(name, || converted(a, working_dtype(a)?, |a| dispatch_many(op, &[a])))
}

/// The conjugate transpose of each matrix.
fn adjoint(matrices: &NDArray) -> Result<NDArray> {
    let transposed = matrices.swap_axes(-2, -1)?;
    if transposed.dtype().is_complex() { transposed.conj() } else { Ok(transposed) }
}

/// The largest magnitude in an array that no decomposition will check. Refuses NaN and infinity.
fn finite_size(array: &NDArray, what: &str) -> Result<f64> {
    let size = array.norm_max(..)?.item::<f64>()?;
    let found = if size.is_nan() { "NaN" } else { "an infinity" };
    ensure!(size.is_finite(), NonFinite, "{what} holds {found}; every element must be finite");
    Ok(size)
}
