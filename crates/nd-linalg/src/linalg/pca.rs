//! Principal component analysis.

use nd_array::NDArray;
use nd_buffer::{Result, ensure};
use nd_ops::decompose::split_matrices;
use nd_shape::{Order, keep, s};

use super::{Svd, adjoint, converted, finite_size, named, qr_r, svd, working_dtype};

/// The result of [`pca`], for `c` components. The data is approximately `scores components + mean`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pca {
    /// The mean of each of the `n` features.
    pub mean: NDArray,
    /// `c` x `n`: the directions of greatest variance, as orthonormal rows. As in scikit-learn, the largest
    /// element of each is positive.
    pub components: NDArray,
    /// `m` x `c`: where each sample is along each direction.
    pub scores: NDArray,
    /// The first `c` singular values of the centred data.
    pub singular_values: NDArray,
    /// The variance along each direction, over `m - 1`.
    #[doc(alias = "explained_variance")]
    pub variance: NDArray,
    /// Each direction's share of the total variance, or 0 if there is none.
    #[doc(alias = "explained_variance_ratio")]
    pub variance_ratio: NDArray,
}

impl Pca {
    /// The scores of other samples, which are the rows of `data`.
    #[doc(alias = "project")]
    pub fn transform(&self, data: impl AsRef<NDArray>) -> Result<NDArray> {
        named("transform", || {
            let (shape, features) = (data.as_ref().shape(), self.mean.shape().last());
            let fits = shape.len() >= 2 && shape.last() == features;
            ensure!(fits, Shape, "shape {shape:?} does not fit a mean of shape {:?}", self.mean.shape());
            data.as_ref().try_sub(self.mean.expand_dims(-2)?)?.matmul(adjoint(&self.components)?)
        })
    }

    /// The samples that rows of scores stand for.
    #[doc(alias = "reconstruct")]
    pub fn inverse_transform(&self, scores: impl AsRef<NDArray>) -> Result<NDArray> {
        named("inverse_transform", || {
            scores.as_ref().matmul(&self.components)?.try_add(self.mean.expand_dims(-2)?)
        })
    }
}

/// The first `components` principal components, at most `k`, of `m` samples of `n` features. The data is centred
/// and not scaled. At least two samples are needed.
#[doc(alias = "pca_factor", alias = "pca_lowrank")]
pub fn pca(data: impl AsRef<NDArray>, components: usize) -> Result<Pca> {
    let data = data.as_ref();
    named("pca", || converted(data, working_dtype(data)?, |data| analyse(data, components)))
}

fn analyse(data: &NDArray, count: usize) -> Result<Pca> {
    let (shape, (_, m, n)) = (data.shape(), split_matrices(data.shape())?);
    ensure!(m >= 2, Shape, "shape {shape:?} has too few rows: at least two samples are needed");
    ensure!(count <= m.min(n), Value, "{count} components are too many: shape {shape:?} has {}", m.min(n));
    finite_size(data, "the data")?;
    let mean = data.mean(keep(-2))?;
    let centred = data.try_sub(&mean)?;
    // R has the same singular values and right vectors, and spares forming the tall left ones.
    let Svd { s, vt, .. } = if m > n { svd(qr_r(&centred)?)? } else { svd(&centred)? };
    let components = vt.slice(s![..., ..count, ..])?.dup(Order::C)?;
    let singular_values = s.slice(s![..., ..count])?.dup(Order::C)?;
    let total = s.norm2(keep(-1))?;
    Ok(Pca {
        mean: mean.squeeze(-2)?,
        scores: centred.matmul(adjoint(&components)?)?,
        variance: singular_values.try_div(((m - 1) as f64).sqrt())?.square()?,
        variance_ratio: singular_values.try_div(total.select(&total, 1.0)?)?.square()?,
        components,
        singular_values,
    })
}
