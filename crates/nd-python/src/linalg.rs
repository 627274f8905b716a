//! Products, decompositions and Fourier transforms.

use nd4j::linalg::lenient::{self, overflowing, propagating};
use nd4j::linalg::{self, Norm, Triangle};
use nd4j::{NDArray, fft};
use pyo3::prelude::*;

use crate::array::{Array, In, Out, elements, outs, run};
use crate::creation::{Integers, Shape};
use crate::dtype::name;
use crate::error::{Fallible, choose, raise};

/// These functions take many steps for each element, so they give up the GIL for smaller arrays than others do.
fn work_of(arrays: &[&NDArray]) -> usize {
    arrays.iter().fold(0, |work, array| array.len().saturating_mul(16).saturating_add(work))
}

#[pyfunction]
pub fn matmul(a: In, b: In) -> Fallible<Out> {
    let (py, a, b) = (a.0.py(), &*a, &*b);
    Ok(Out(run(py, work_of(&[a, b]) / 8, || a.matmul(b))?))
}

pub fn matmul_in_place(target: &Bound<Array>, other: In) -> Fallible<()> {
    let (mut writer, Out(product)) = (target.get().writer()?, matmul(In(target.clone()), other)?);
    if product.shape() != writer.shape() {
        raise!(
            PyValueError,
            "a product of shape {:?} cannot replace an array of shape {:?}",
            product.shape(),
            writer.shape()
        );
    } else if !product.dtype().fits_kind_of(writer.dtype()) {
        raise!(
            PyTypeError,
            "a product of {} cannot be written to an array of {}",
            name(product.dtype()),
            name(writer.dtype())
        );
    }
    Ok(writer.assign(product)?)
}

#[pyfunction]
fn einsum(py: Python, subscripts: &str, operands: Vec<In>) -> Fallible<Out> {
    let operands = elements(&operands);
    Ok(Out(run(py, work_of(&operands), || NDArray::einsum(subscripts, &operands))?))
}

#[pyfunction]
fn tensordot(py: Python, a: In, b: In, a_axes: Integers, b_axes: Integers) -> Fallible<Out> {
    let (a, b) = (&*a, &*b);
    Ok(Out(run(py, work_of(&[a, b]), || a.tensordot(b, &a_axes.0[..], &b_axes.0[..]))?))
}

/// A function of two arrays. `number` is an axis or a cutoff.
#[pyfunction]
#[pyo3(signature = (name, a, b, number=None))]
fn of_two(py: Python, name: &str, a: In, b: In, number: Option<f64>) -> Fallible<Vec<Out>> {
    type Function = fn(&NDArray, &NDArray, Option<f64>) -> nd4j::Result<Vec<NDArray>>;
    const FUNCTIONS: &[(&str, Function)] = &[
        ("vecdot", |a, b, axis| Ok(vec![a.vecdot(b, axis.unwrap_or(-1.0) as i64)?])),
        ("cross", |a, b, axis| Ok(vec![a.cross(b, axis.unwrap_or(-1.0) as i64)?])),
        ("outer", |a, b, _| Ok(vec![a.outer(b)?])),
        ("solve", |a, b, _| Ok(vec![lenient::solve(a, b)?])),
        ("pinv", |a, cutoffs, _| overflowing(a, &[-1], |a| Ok(vec![linalg::pinv_with(a, cutoffs)?]))),
        ("matrix_rank", |a, cutoffs, _| {
            overflowing(a, &[0], |a| Ok(vec![linalg::matrix_rank_with(a, cutoffs)?]))
        }),
        ("lstsq", |a, b, cutoff| {
            let found =
                cutoff.map_or_else(|| linalg::lstsq(a, b), |cutoff| linalg::lstsq_with(a, b, cutoff))?;
            Ok(vec![found.x, found.residual_norms, found.rank, found.singular_values])
        }),
    ];
    let (function, a, b) = (choose("the function", name, FUNCTIONS)?, &*a, &*b);
    Ok(outs(run(py, work_of(&[a, b]), || function(a, b, number))?))
}

#[pyfunction]
fn of_matrices(py: Python, name: &str, a: In) -> Fallible<Vec<Out>> {
    type Function = fn(&NDArray) -> nd4j::Result<Vec<NDArray>>;
    const FUNCTIONS: &[(&str, Function)] = &[
        ("cholesky", |a| Ok(vec![linalg::cholesky(a)?])),
        ("cholesky_upper", |a| Ok(vec![linalg::cholesky_with(a, Triangle::Upper)?])),
        ("det", |a| propagating(a, |a| Ok(vec![linalg::det(a)?]))),
        ("slogdet", |a| propagating(a, |a| linalg::slogdet(a).map(|found| vec![found.sign, found.log_abs]))),
        ("eig", |a| linalg::eig(a).map(|found| vec![found.values, found.vectors])),
        ("eigvals", |a| Ok(vec![linalg::eigvals(a)?])),
        ("eigh", |a| {
            overflowing(a, &[1, 0], |a| linalg::eigh(a).map(|found| vec![found.values, found.vectors]))
        }),
        ("eigvalsh", |a| overflowing(a, &[1], |a| Ok(vec![linalg::eigvalsh(a)?]))),
        ("inv", |a| propagating(a, |a| Ok(vec![linalg::inv(a)?]))),
        ("pinv", |a| overflowing(a, &[-1], |a| Ok(vec![linalg::pinv(a)?]))),
        ("matrix_rank", |a| overflowing(a, &[0], |a| Ok(vec![linalg::matrix_rank(a)?]))),
        ("qr", |a| overflowing(a, &[0, 1], |a| linalg::qr(a).map(|found| vec![found.q, found.r]))),
        ("qr_full", |a| overflowing(a, &[0, 1], |a| linalg::qr_full(a).map(|found| vec![found.q, found.r]))),
        ("svd", |a| {
            overflowing(a, &[0, 1, 0], |a| linalg::svd(a).map(|found| vec![found.u, found.s, found.vt]))
        }),
        ("svd_full", |a| {
            overflowing(a, &[0, 1, 0], |a| linalg::svd_full(a).map(|found| vec![found.u, found.s, found.vt]))
        }),
        ("svdvals", |a| overflowing(a, &[1], |a| Ok(vec![linalg::svdvals(a)?]))),
    ];
    let (function, a) = (choose("the function", name, FUNCTIONS)?, &*a);
    Ok(outs(run(py, work_of(&[a]), || function(a))?))
}

#[pyfunction]
fn matrix_power(py: Python, a: In, exponent: i64) -> Fallible<Out> {
    let a = &*a;
    Ok(Out(run(py, work_of(&[a]), || linalg::matrix_power(a, exponent))?))
}

#[pyfunction]
fn matrix_norm(py: Python, a: In, order: &str) -> Fallible<Out> {
    const NORMS: &[(&str, Norm)] = &[
        ("fro", Norm::Frobenius),
        ("nuc", Norm::Nuclear),
        ("1", Norm::One),
        ("2", Norm::Two),
        ("inf", Norm::Infinity),
        ("-1", Norm::MinusOne),
        ("-2", Norm::MinusTwo),
        ("-inf", Norm::MinusInfinity),
    ];
    let (norm, a) = (choose("ord", order, NORMS)?, &*a);
    Ok(Out(run(py, work_of(&[a]), || overflowing(a, &[1], |a| Ok(vec![linalg::matrix_norm(a, norm)?])))?
        .remove(0)))
}

#[pyfunction]
fn transform(
    py: Python,
    name: &str,
    x: In,
    lengths: Option<Shape>,
    axes: Vec<i64>,
    norm: &str,
) -> Fallible<Out> {
    type Transform = fn(&NDArray, Vec<i64>, &fft::Options) -> nd4j::Result<NDArray>;
    const TRANSFORMS: &[(&str, Transform)] = &[
        ("fft", |x, axes, options| fft::fftn(x, axes, options)),
        ("ifft", |x, axes, options| fft::ifftn(x, axes, options)),
        ("rfft", |x, axes, options| fft::rfftn(x, axes, options)),
        ("irfft", |x, axes, options| fft::irfftn(x, axes, options)),
    ];
    let norms =
        [("backward", fft::Norm::Backward), ("ortho", fft::Norm::Ortho), ("forward", fft::Norm::Forward)];
    let mut options = fft::Options::new().norm(choose("norm", norm, &norms)?);
    if let Some(lengths) = lengths {
        options = options.lengths(&lengths.0[..]);
    }
    let (transform, x) = (choose("the transform", name, TRANSFORMS)?, &*x);
    Ok(Out(run(py, work_of(&[x]) / 4, || transform(x, axes, &options))?))
}

#[pyfunction]
fn frequencies(len: usize, spacing: f64, is_real: bool) -> Fallible<Out> {
    Ok(Out(if is_real { fft::rfftfreq(len, spacing) } else { fft::fftfreq(len, spacing) }?))
}

#[pyfunction]
fn shift(x: In, axes: Option<Integers>, is_inverse: bool) -> Fallible<Out> {
    let axes = crate::reduce::axes_of(axes, false);
    x.run(|x| if is_inverse { fft::ifftshift(x, axes) } else { fft::fftshift(x, axes) }).map(Out)
}

crate::register!(
    matmul,
    einsum,
    tensordot,
    of_two,
    of_matrices,
    matrix_power,
    matrix_norm,
    transform,
    frequencies,
    shift
);
