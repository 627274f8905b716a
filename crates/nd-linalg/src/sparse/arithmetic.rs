//! Sums, products and solutions with compressed matrices.

use nd_array::dispatch::{dispatch, dispatch_many};
use nd_array::{DType, NDArray, Order, Result, Scalar, Unary};
use nd_buffer::{bail, ensure};
use nd_ops::sparse::{Combination, SparseOp, computed_in};

use super::entries::{check_shape, packed};
use super::parts::{Parts, index_dtype};
use super::{Columns, Compressed, Major, named};

/// Arithmetic. Dtypes promote as for dense arrays, and results have the same bits at any thread count. Only
/// entries take part, so a NaN or an infinity that meets a zero that is not stored has no effect.
impl<M: Major> Compressed<M> {
    /// Each entry times a number.
    #[doc(alias = "scal", alias = "mul")]
    pub fn scale(&self, factor: impl Into<Scalar>) -> Result<Self> {
        named("scale", || Ok(Self::of(self.parts.with_values(self.values().try_mul(factor.into())?))))
    }

    /// The sum with a matrix of the same shape. It has an entry wherever either has one.
    pub fn add(&self, other: &Compressed<impl Major>) -> Result<Self> {
        named("add", || {
            let (a, b) = (self.shape(), other.shape());
            ensure!(a == b, Shape, "shapes {a:?} and {b:?} differ, and sparse matrices do not broadcast");
            combine(Combination::Sum, &self.parts, &other.parts_by::<M>()?).map(Self::of)
        })
    }

    /// The difference from a matrix of the same shape. It has an entry wherever either has one.
    pub fn sub(&self, other: &Compressed<impl Major>) -> Result<Self> {
        named("sub", || {
            let negated = other.values().cast(self.dtype().promote(other.dtype())?)?.unary(Unary::Neg)?;
            self.add(&other.with_values(negated))
        })
    }

    /// The product with a dense vector or matrix, as a dense one. For `x @ a`, use `a.t().matmul(x.t())?.t()`.
    #[doc(alias = "mmul", alias = "gemv", alias = "spmv")]
    pub fn matmul(&self, dense: impl AsRef<NDArray>) -> Result<NDArray> {
        named("matmul", || dense_product(&self.parts, !M::IS_ROWS, dense.as_ref()))
    }

    /// The product with a sparse matrix. Entries whose terms cancel stay, as zeros.
    #[doc(alias = "spgemm")]
    pub fn matmul_sparse(&self, other: &Compressed<impl Major>) -> Result<Self> {
        named("matmul_sparse", || {
            let (a, b) = (self.shape(), other.shape());
            ensure!(
                a[1] == b[0],
                Shape,
                "shapes {a:?} and {b:?} do not fit: {} columns on the left need as many rows on the right",
                a[1]
            );
            check_shape(&[a[0], b[1]])?;
            let other = other.parts_by::<M>()?;
            let [left, right] = Self::oriented([&self.parts, &other]);
            combine(Combination::Product, left, right).map(Self::of)
        })
    }

    /// The `x` for which `self @ x` is the dense vector or matrix `b`, by a sparse LU in double precision.
    ///
    /// The matrix must be square. It is an error if either operand is not finite, or if the matrix is singular
    /// to working precision however its rows and columns are scaled. Integers give `f64`.
    #[doc(alias = "spsolve")]
    pub fn solve(&self, b: impl AsRef<NDArray>) -> Result<NDArray> {
        named("solve", || {
            let (shape @ [height, width], b) = (self.shape(), b.as_ref());
            ensure!(height == width, Shape, "the matrix must be square, not of shape {shape:?}");
            solve(&self.parts_by::<Columns>()?, b)
        })
    }

    fn with_values(&self, values: NDArray) -> Self {
        Self::of(self.parts.with_values(values))
    }
}

fn dense_product(a: &Parts, transposed: bool, dense: &NDArray) -> Result<NDArray> {
    let dtype = a.values.dtype().promote(dense.dtype())?;
    let (op, working) = (SparseOp::DenseProduct { width: a.width, transposed }, computed_in(dtype));
    // An owned handle of a view would be a copy.
    let is_ready = dense.dtype() == working && dense.is_contiguous(Order::C);
    let copy = if is_ready { None } else { Some(packed(dense, working)?) };
    dispatch(op, &[&a.starts, &a.columns, &packed(&a.values, working)?, copy.as_ref().unwrap_or(dense)])?
        .cast(dtype)
}

fn combine(how: Combination, left: &Parts, right: &Parts) -> Result<Parts> {
    let dtype = left.values.dtype().promote(right.values.dtype())?;
    let as_operands = |index| {
        Ok::<_, nd_array::Error>((
            left.cast(index, computed_in(dtype))?,
            right.cast(index, computed_in(dtype))?,
        ))
    };
    let (index, width) = (left.starts.dtype().promote(right.starts.dtype())?, right.width);
    let (mut a, mut b) = as_operands(index)?;
    let starts =
        dispatch(SparseOp::CombinedStarts { how, width }, &[&a.starts, &a.columns, &b.starts, &b.columns])?;
    let len = starts.get::<i64>(-1)? as usize;
    let narrowest = index_dtype([left.shape()[0], width], len);
    if narrowest.size() > index.size() {
        (a, b) = as_operands(narrowest)?;
    }
    let starts = starts.cast(a.starts.dtype())?;
    let inputs = [&a.arrays()[..], &b.arrays(), &[&starts]].concat();
    let [columns, values] = dispatch_many(SparseOp::CombinedEntries { how, width, len }, &inputs)?;
    Parts { starts, columns, values, width }.cast(narrowest, dtype)
}

fn solve(columns: &Parts, b: &NDArray) -> Result<NDArray> {
    let side = columns.width;
    let vectors = match *b.shape() {
        [len] if len == side => b.reshape([1, side])?,
        [len, _] if len == side => b.try_clone()?.t(),
        ref shape => bail!(
            Shape,
            "shapes [{side}, {side}] and {shape:?} do not fit: the right-hand side must be a vector of length \
             {side} or a matrix with as many rows"
        ),
    };
    let dtype = columns.values.dtype().promote(b.dtype())?.fractional();
    let working = dtype.promote(DType::F64)?;
    let a = columns.cast(DType::I64, working)?;
    let solutions =
        dispatch(SparseOp::Solve, &[&a.starts, &a.columns, &a.values, &packed(&vectors, working)?])?;
    let x = solutions.t().cast(dtype)?.reshape(b.shape())?;
    let largest = |part| x.complex_part(part).norm_max(..)?.item::<f64>();
    ensure!(largest(0)?.is_finite() && largest(1)?.is_finite(), Numerical, "the solution overflows {dtype}");
    Ok(x)
}
