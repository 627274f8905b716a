//! What follows from treating small singular values as zero.

use nd_array::{NDArray, Operand};
use nd_buffer::{DType, Result, bail, ensure};
use nd_ops::decompose::{solution_shape, split_matrices};
use nd_shape::keep;

use super::{Svd, adjoint, converted, finite_size, named, svd, svdvals, working_dtype};

/// The result of [`lstsq`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// The solution: a vector or a matrix of `n` rows, as `b` is of `m`.
    pub x: NDArray,
    /// The length of `b - a x`, for each column of `b`. NumPy gives its square.
    pub residual_norms: NDArray,
    /// How many singular values counted, as `i64`.
    pub rank: NDArray,
    /// All `k` singular values of `a`, in falling order.
    pub singular_values: NDArray,
}

/// The shortest `x` that brings `a x` nearest to `b`, for an `a` of any shape and rank. `b` is as for
/// [`solve`](super::solve).
///
/// As in NumPy the work is done in double precision, and singular values up to `max(m, n)` times its epsilon
/// times the largest count as zero.
#[doc(alias = "gelsd", alias = "least_squares")]
pub fn lstsq(a: impl AsRef<NDArray>, b: impl AsRef<NDArray>) -> Result<LeastSquares> {
    named("lstsq", || least_squares(a.as_ref(), b.as_ref(), None))
}

/// [`lstsq`] in which singular values up to `cutoff` times the largest count as zero. The cutoff is as for
/// [`pinv_with`].
#[doc(alias = "rcond")]
pub fn lstsq_with(
    a: impl AsRef<NDArray>,
    b: impl AsRef<NDArray>,
    cutoff: impl Operand,
) -> Result<LeastSquares> {
    named("lstsq", || least_squares(a.as_ref(), b.as_ref(), Some(cutoffs(cutoff)?)))
}

fn least_squares(a: &NDArray, b: &NDArray, cutoff: Option<NDArray>) -> Result<LeastSquares> {
    solution_shape(a.shape(), b.shape())?;
    let dtype = working_dtype(a)?.promote(working_dtype(b)?)?;
    let (is_vector, wide) = (b.rank() == 1, dtype.promote(DType::F64)?);
    let b = if is_vector { b.expand_dims(-1)? } else { b.try_clone()? }.cast(wide)?;
    // The terms of `a x` exceed `b` by as much as the condition number, and must not overflow.
    let unit = if finite_size(&b, "the right-hand side")? > 1e200 { 2_f64.powi(300) } else { 1.0 };
    let b = if unit == 1.0 { b } else { b.try_div(unit)? };
    converted(a, working_dtype(a)?.promote(DType::F64)?, |a| {
        let Svd { u, s, vt } = svd(a)?;
        let counted = significant(&s, a, cutoff.clone())?;
        let (uh, v, divisors) = (adjoint(&u)?, adjoint(&vt)?, divisors(&s, &counted)?);
        let solve = |b: &NDArray| v.matmul(uh.matmul(b)?.try_div(&divisors)?);
        let residual = |x: &NDArray| b.try_sub(a.matmul(x)?);
        // One step of refinement wins back the digits that columns of very different sizes cost.
        let first = solve(&b)?;
        let x = first.try_add(solve(&residual(&first)?)?)?;
        let restore = |array: NDArray, dtype: DType| {
            if is_vector { array.squeeze(-1)? } else { array }.try_mul(unit)?.cast(dtype)
        };
        let residual_norms = restore(residual(&x)?.norm2(-2)?, dtype.real())?;
        let x = unless_overflowed(restore(x, dtype)?)?;
        Ok(LeastSquares {
            x,
            residual_norms,
            rank: counted.count_nonzero(-1)?,
            singular_values: s.cast(dtype.real())?,
        })
    })
}

/// The Moore-Penrose pseudoinverse, `n` x `m`. As in SciPy, singular values up to `max(m, n)` times the dtype's
/// epsilon times the largest count as zero.
#[doc(alias = "pinvert")]
pub fn pinv(a: impl AsRef<NDArray>) -> Result<NDArray> {
    named("pinv", || pseudoinverse(a.as_ref(), None))
}

/// [`pinv`] in which singular values up to `cutoff` times the largest count as zero. The cutoff is a
/// number, or an array with one for each matrix.
pub fn pinv_with(a: impl AsRef<NDArray>, cutoff: impl Operand) -> Result<NDArray> {
    named("pinv", || pseudoinverse(a.as_ref(), Some(cutoffs(cutoff)?)))
}

fn pseudoinverse(a: &NDArray, cutoff: Option<NDArray>) -> Result<NDArray> {
    let Svd { u, s, vt } = svd(a)?;
    let divisors = divisors(&s, &significant(&s, a, cutoff)?)?;
    unless_overflowed(adjoint(&vt.try_div(divisors)?)?.matmul(adjoint(&u)?)?)
}

fn unless_overflowed(result: NDArray) -> Result<NDArray> {
    let size = result.norm_max(..)?.item::<f64>()?;
    ensure!(size.is_finite(), Numerical, "the result overflows {}", result.dtype());
    Ok(result)
}

/// How many singular values are above `max(m, n)` times the dtype's epsilon times the largest, as `i64`.
pub fn matrix_rank(a: impl AsRef<NDArray>) -> Result<NDArray> {
    named("matrix_rank", || rank(a.as_ref(), None))
}

/// How many singular values are above `cutoff` times the largest, as `i64`. The cutoff is as for
/// [`pinv_with`].
pub fn matrix_rank_with(a: impl AsRef<NDArray>, cutoff: impl Operand) -> Result<NDArray> {
    named("matrix_rank", || rank(a.as_ref(), Some(cutoffs(cutoff)?)))
}

fn rank(a: &NDArray, cutoff: Option<NDArray>) -> Result<NDArray> {
    significant(&svdvals(a)?, a, cutoff)?.count_nonzero(-1)
}

/// The cutoffs, checked, and shaped to meet singular values.
fn cutoffs(cutoff: impl Operand) -> Result<NDArray> {
    let cutoffs = NDArray::scalar(1.0)?.try_mul(cutoff)?;
    if let Some(bad) =
        cutoffs.to_vec::<f64>()?.into_iter().find(|cutoff| !(*cutoff >= 0.0 && cutoff.is_finite()))
    {
        bail!(Value, "the cutoff is {bad}; it must be finite and not negative");
    }
    if cutoffs.rank() == 0 { Ok(cutoffs) } else { cutoffs.expand_dims(-1) }
}

/// Which of the singular values `s` of `a` count.
fn significant(s: &NDArray, a: &NDArray, cutoff: Option<NDArray>) -> Result<NDArray> {
    let (_, m, n) = split_matrices(a.shape())?;
    let epsilon = if s.dtype() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let largest = s.norm_max(keep(-1))?;
    s.greater(match cutoff {
        // As a number, it serves on any device.
        Some(cutoff) if cutoff.rank() == 0 => largest.try_mul(cutoff.item::<f64>()?)?,
        Some(cutoff) => largest.try_mul(cutoff.cast(s.dtype())?)?,
        None => largest.try_mul(m.max(n) as f64 * epsilon)?,
    })
}

/// The singular values as a column. Those that do not count are infinite, so that a quotient is zero.
fn divisors(s: &NDArray, counted: &NDArray) -> Result<NDArray> {
    counted.select(s, f64::INFINITY)?.expand_dims(-1)
}
