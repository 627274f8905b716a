//! Measures of how alike two arrays are: ND4J's "reduce3".

use nd_buffer::{DType, Result, ensure};
use nd_ops::{Binary, Combine, Pairwise, Reduce, Reduction, TypeRule};
use nd_shape::{AxisSet, IntoAxes, Shape, broadcast_shapes};

use crate::dispatch::dispatch;
use crate::{NDArray, keep};

/// A measure of two lists of real numbers `x` and `y`, as ND4J defines it.
#[doc(alias = "reduce3")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// `sum(x * y)`
    Dot,
    /// `sqrt(sum((x - y)^2))`
    #[doc(alias = "distance2")]
    Euclidean,
    /// `sum(|x - y|)`
    #[doc(alias = "distance1")]
    Manhattan,
    /// The dot product over both Euclidean norms. NaN if either is all zeros, which
    /// [`top_k`](NDArray::top_k) would put first: search with `CosineDistance` and `bottom_k`.
    #[doc(alias = "cosineSim")]
    CosineSimilarity,
    /// 1 less the cosine similarity.
    CosineDistance,
    /// The fraction of positions at which `x` and `y` differ.
    Hamming,
    /// `1 - sum(min(x, y)) / sum(max(x, y))`
    Jaccard,
}

impl NDArray {
    /// `metric` of this array and `other`, which broadcast, over `axes`. Integers give `f64`. Nothing of the
    /// inputs' size is allocated.
    pub fn distance(&self, other: impl AsRef<Self>, metric: Metric, axes: impl IntoAxes) -> Result<Self> {
        let (other, axes) = (other.as_ref(), axes.into_axes());
        let measure = || {
            let shape = broadcast_shapes([self.shape(), other.shape()])?;
            let (x, y) = (self.view_broadcast(&shape)?, other.view_broadcast(&shape)?);
            let set = axes.resolve(shape.len())?;
            along(&x, &y, metric, set)?
                .cast(result_dtype(self, other)?)?
                .reshape(&set.reduce(&shape, axes.keeps())[..])
        };
        measure().map_err(|error| error.in_op("distance"))
    }

    /// `metric` of each [TAD](Self::tad) of this array with each of `other`: for matrices and axis 1, element
    /// `[i, j]` compares row `i` with row `j`. Euclidean distances keep their digits far from the origin.
    #[doc(alias = "cdist", alias = "allEuclideanDistances", alias = "allCosineSimilarities")]
    pub fn pairwise_distances(
        &self,
        other: impl AsRef<Self>,
        metric: Metric,
        axes: impl IntoAxes,
    ) -> Result<Self> {
        let (other, axes) = (other.as_ref(), axes.into_axes());
        let measure = || {
            let (own, others) = (axes.resolve(self.rank())?, axes.resolve(other.rank())?);
            let lengths =
                |array: &Self, set: AxisSet| set.iter().map(|axis| array.shape()[axis]).collect::<Shape>();
            ensure!(
                lengths(self, own) == lengths(other, others),
                Shape,
                "shapes {:?} and {:?} differ along axes {own:?}",
                self.shape(),
                other.shape()
            );
            all_pairs(&as_rows(self, own)?, &as_rows(other, others)?, metric)
        };
        measure().map_err(|error| error.in_op("pairwise_distances"))
    }

    fn view_broadcast(&self, shape: &[usize]) -> Result<crate::View<'_>> {
        // SAFETY: broadcasting repeats the array's own elements.
        Ok(unsafe { self.view_of(self.layout().broadcast_to(shape)?) })
    }
}

fn result_dtype(x: &NDArray, y: &NDArray) -> Result<DType> {
    Ok(TypeRule::Real.signature(x.dtype().promote(y.dtype())?)?.output.fractional())
}

/// The measure of two arrays of one shape, in the working dtype and with the axes kept.
fn along(x: &NDArray, y: &NDArray, metric: Metric, axes: AxisSet) -> Result<NDArray> {
    let dtype = result_dtype(x, y)?.working();
    let reduce = |kind, op, dtype, x: &NDArray, y: &NDArray| {
        dispatch(
            Reduce { keep: true, combine: Some(Combine { op, dtype }), ..Reduce::new(kind, axes) },
            &[x, y],
        )
    };
    let sum = |op, x: &NDArray, y: &NDArray| reduce(Reduction::Sum, op, dtype, x, y);
    match metric {
        Metric::Dot => sum(Binary::Mul, x, y),
        Metric::Euclidean => reduce(Reduction::Norm { p: 2.0 }, Binary::Sub, dtype, x, y),
        Metric::Manhattan => reduce(Reduction::Norm { p: 1.0 }, Binary::Sub, dtype, x, y),
        Metric::Hamming => reduce(Reduction::Mean, Binary::NotEqual, x.dtype().promote(y.dtype())?, x, y),
        Metric::Jaccard => one_minus(sum(Binary::Minimum, x, y)?.try_div(sum(Binary::Maximum, x, y)?)?),
        Metric::CosineDistance => one_minus(along(x, y, Metric::CosineSimilarity, axes)?),
        Metric::CosineSimilarity => {
            let zero = x.on_own_device(|| NDArray::zeros((), dtype))?;
            let norm = |x| reduce(Reduction::Norm { p: 2.0 }, Binary::Sub, dtype, x, &zero);
            let (x_norm, y_norm) = (norm(x)?, norm(y)?);
            // Far from 1, products would overflow or underflow, so the inputs are scaled at the cost of a copy.
            let is_extreme = |size: f64| size.is_finite() && size != 0.0 && !(1e-12..1e12).contains(&size);
            if x_norm.is_traced()
                || y_norm.is_traced()
                || x_norm.iter()?.chain(y_norm.iter()?).any(is_extreme)
            {
                return sum(Binary::Mul, &x.try_div(x_norm)?, &y.try_div(y_norm)?);
            }
            sum(Binary::Mul, x, y)?.try_div(x_norm.try_mul(y_norm)?)
        }
    }
}

fn one_minus(mut x: NDArray) -> Result<NDArray> {
    x.try_mul_assign(-1)?;
    x.try_add_assign(1)?;
    Ok(x)
}

/// A matrix with one row for each TAD along `axes`.
fn as_rows(array: &NDArray, axes: AxisSet) -> Result<NDArray> {
    let others = axes.complement(array.rank());
    let order: Shape = others.iter().chain(axes.iter()).collect();
    array.permute(&order[..])?.reshape([others, axes].map(|set| set.len_in(array.shape())))
}

fn all_pairs(x: &NDArray, y: &NDArray, metric: Metric) -> Result<NDArray> {
    let (dtype, [rows, columns]) = (result_dtype(x, y)?, [x, y].map(|x| x.shape()[0]));
    // Packing does not pay for a few rows. And as `f64`, wide integers that differ could be equal.
    if rows.min(columns) < 4
        || (metric == Metric::Hamming && x.dtype().promote(y.dtype())?.size() == 8 && !x.dtype().is_float())
    {
        return x.expand_dims(1)?.distance(y, metric, 2);
    }
    let unit_rows = |x: &NDArray| {
        let x = x.cast(dtype.working())?;
        x.try_div(x.norm2(keep(1))?)
    };
    let cosines = || unit_rows(x)?.matmul(unit_rows(y)?.t());
    match metric {
        Metric::Dot => x.cast(dtype)?.matmul(y.t()),
        Metric::CosineSimilarity => cosines()?.cast(dtype),
        Metric::CosineDistance => one_minus(cosines()?)?.cast(dtype),
        Metric::Euclidean => dispatch(Pairwise::Euclidean, &[x, y]),
        Metric::Manhattan => dispatch(Pairwise::Manhattan, &[x, y]),
        Metric::Hamming => dispatch(Pairwise::Hamming, &[x, y]),
        Metric::Jaccard => dispatch(Pairwise::Jaccard, &[x, y]),
    }
}
