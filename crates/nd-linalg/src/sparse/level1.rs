//! BLAS level 1 between a sparse vector, which is a [`Coo`] of rank 1, and a dense one.

use nd_array::{Destination, NDArray, Result, Scalar};
use nd_buffer::ensure;

use super::{Coo, named};

fn check_vector(x: &Coo) -> Result<()> {
    ensure!(x.shape().len() == 1, Shape, "a sparse vector is needed, not an array of shape {:?}", x.shape());
    Ok(())
}

fn check_pair(x: &Coo, y: &NDArray) -> Result<()> {
    check_vector(x)?;
    ensure!(x.shape() == y.shape(), Shape, "shapes {:?} and {:?} differ", x.shape(), y.shape());
    Ok(())
}

/// The sum of each entry of `x` times that element of `y`, with rank 0. Neither is conjugated.
#[doc(alias = "doti")]
pub fn dot(x: &Coo, y: impl AsRef<NDArray>) -> Result<NDArray> {
    named("dot", || {
        check_pair(x, y.as_ref())?;
        let x = x.entries()?;
        x.values.matmul(y.as_ref().take(x.indices()?, 0)?)
    })
}

/// Adds `alpha` times each entry of `x` to that element of `y`, whose dtype must take the result as for `+=`.
#[doc(alias = "axpyi")]
pub fn axpy(alpha: impl Into<Scalar>, x: &Coo, mut y: impl Destination) -> Result<()> {
    named("axpy", || {
        let (mut y, entries) = (y.writer()?, x.entries()?);
        check_pair(x, &y)?;
        let mut sums = y.take(entries.indices()?, 0)?;
        sums.try_add_assign(entries.values.try_mul(alpha.into())?)?;
        y.put(entries.indices()?, sums)
    })
}

/// The sum of the entries' absolute values, with rank 0. As in BLAS, that of a complex number is `|re| + |im|`.
pub fn asum(x: &Coo) -> Result<NDArray> {
    named("asum", || {
        check_vector(x)?;
        let values = x.values()?;
        let real = values.complex_part(0).norm1(..)?;
        if values.dtype().is_complex() { real.try_add(values.complex_part(1).norm1(..)?) } else { Ok(real) }
    })
}

/// The Euclidean norm, with rank 0. It neither overflows nor underflows on the way.
pub fn nrm2(x: &Coo) -> Result<NDArray> {
    named("nrm2", || check_vector(x).and_then(|()| x.values()?.norm2(..)))
}

/// Sets `y` to `x`, zeros included. They must have the same dtype.
pub fn copy(x: &Coo, mut y: impl Destination) -> Result<()> {
    named("copy", || {
        let (mut y, entries) = (y.writer()?, x.entries()?);
        check_pair(x, &y)?;
        ensure!(x.dtype() == y.dtype(), DType, "dtypes {} and {} differ", x.dtype(), y.dtype());
        y.fill(0)?;
        y.put(entries.indices()?, &entries.values)
    })
}

/// Exchanges the elements of `x` and `y`, so that `x` gets an entry wherever `y` was not zero. They must have
/// the same dtype.
pub fn swap(x: &mut Coo, mut y: impl Destination) -> Result<()> {
    named("swap", || {
        let mut y = y.writer()?;
        check_pair(x, &y)?;
        let old = Coo::from_dense(&y)?;
        copy(x, &mut y)?;
        *x = old;
        Ok(())
    })
}
