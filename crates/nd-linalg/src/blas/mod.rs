//! BLAS levels 1 to 3, on arrays and views of any layout.
//!
//! Strides say what BLAS's order, transpose, increment and leading-dimension arguments would, and [`conj`] marks
//! an input as conjugated, so `conj(a.t())` is `aᴴ`. Neither copies. Vectors have rank 1 and matrices rank 2.
//!
//! Every routine takes `f32`, `f64` and the complex dtypes. Level 1, [`gemv`], [`ger`], [`gemm`] and
//! [`gemm_batched`] also take `f16` and `bf16`, and compute in `f32`. The arrays of a call have one dtype, except
//! that the inputs of those products, [`dot`], [`axpy`] and [`copy`] may have any that promotes to the result's.
//!
//! A `beta` of zero does not read the output, and an `alpha` of zero does not read the inputs. The triangle that
//! is not named is neither read nor written.
//!
//! ```
//! # mod nd4j { pub use {nd_array::*, nd_linalg::*}; }
//! use nd4j::blas::{self, Triangle};
//! use nd4j::{DType, NDArray, array};
//!
//! let a = array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
//! let mut gram = NDArray::zeros([2, 2], DType::F64)?;
//! blas::syrk(1.0, a.t(), 0.0, &mut gram, Triangle::Lower)?;
//! assert_eq!(gram, array![[35.0, 0.0], [44.0, 56.0]]);
//! # Ok::<(), nd_array::Error>(())
//! ```

mod band;
mod call;
mod general;
mod packed;
mod rank_update;
mod rotation;
mod symmetric;
mod triangular;
mod vector;

pub use band::BandMatrix;
pub use call::{Conjugate, Input, conj};
pub use general::{gbmv, gemm, gemm_batched, gemv, ger};
pub use nd_ops::blas::{Diagonal, Side, Triangle};
pub use packed::PackedMatrix;
pub use rank_update::{her, her2, her2k, herk, hpr, hpr2, spr, spr2, syr, syr2, syr2k, syrk};
pub use rotation::{ModifiedRotation, Rotation, rot, rotg, rotm, rotmg};
pub use symmetric::{hbmv, hemm, hemv, hpmv, sbmv, spmv, symm, symv};
pub use triangular::{tbmv, tbsv, tpmv, tpsv, trmm, trmv, trsm, trsv};
pub use vector::{asum, axpy, copy, dot, iamax, nrm2, scal, swap};

/// Who computes these routines and `matmul` in this build: `"builtin"`, or `"openblas"` with the feature of
/// that name.
#[doc(alias = "getBlasVendor")]
pub fn provider() -> &'static str {
    nd_blas::blas::PROVIDER
}
