//! Powers, which look at the exponents before they choose a kernel.

use nd_buffer::{DType, Kind, Result, Scalar, ensure, error};
use nd_ops::{Reduce, Reduction, Tensor, Unary};
use nd_shape::AxisSet;

use crate::elementwise::kernel::{SCALAR, by_type, scalar_kernel};
use crate::elementwise::{CHEAP, Kernel, MODERATE, kernel, unary_kernel};
use crate::executor::no_kernel;
use crate::math::{Real, complex, integer};
use crate::{Cpu, math, reduce};

/// The kernel for powers in `dtype`, and how many of the two operands it takes. `exponents`, which are not
/// empty, are absent when they are yet to be computed.
pub fn power_kernel(
    cpu: Cpu,
    dtype: DType,
    exponent_dtype: DType,
    exponents: Option<&Tensor>,
) -> Result<(Kernel, usize)> {
    if dtype.is_integer() && exponent_dtype.kind() == Kind::Signed {
        let unknown =
            || error!(Unsupported, "the signed exponents of integers must be an input of the chain");
        let least = least(cpu, exponents.ok_or_else(unknown)?)?;
        ensure!(
            least.to_complex().re >= 0.0,
            Value,
            "integers cannot be raised to the negative power {least}: cast to a float first"
        );
    }
    let fixed = exponents.filter(|exponents| exponents.len() == 1).map(only).transpose()?;
    match fixed.and_then(|exponent| fixed_power(exponent, dtype)) {
        Some(kernel) => Ok((kernel, 1)),
        None => Ok((any_power(dtype).ok_or_else(|| no_kernel(dtype))?, 2)),
    }
}

fn only(tensor: &Tensor) -> Result<Scalar> {
    tensor.buffer().get_scalar(tensor.layout().offset())
}

fn least(cpu: Cpu, tensor: &Tensor) -> Result<Scalar> {
    if tensor.len() == 1 {
        return only(tensor);
    }
    // SAFETY: the reduction of a tensor that is not empty writes the one element of the new result.
    unsafe {
        let least = Tensor::uninit(&[], tensor.dtype())?;
        reduce::run(cpu, &Reduce::new(Reduction::Min, AxisSet::all(tensor.rank())), &[tensor], &least)?;
        only(&least)
    }
}

fn any_power(dtype: DType) -> Option<Kernel> {
    by_type! { dtype;
        T in Float => kernel!(3.0, |fma, x: T, y: T| -> T { math::pow(fma, x, y) }),
        T in Bits => scalar_kernel!(3.0, |x, y: T| integer::pow(x as u64, y as u64) as T),
        T in Complex => scalar_kernel!(SCALAR, |x, y: T| complex::widened(x, |x| complex::pow(x, complex::widen(y)))),
    }
}

/// A kernel of the base alone, for the common exponents.
fn fixed_power(exponent: Scalar, dtype: DType) -> Option<Kernel> {
    let exponent: f64 = exponent.to().ok()?;
    match exponent {
        1.0 => unary_kernel(Unary::Positive, dtype),
        2.0 => unary_kernel(Unary::Square, dtype),
        3.0 => by_type! { dtype;
            T in Float => kernel!(CHEAP, |_, x: T| -> T { x * x * x }),
            T in Bits => kernel!(CHEAP, |_, x: T| -> T { x.wrapping_mul(x).wrapping_mul(x) }),
        },
        4.0 => by_type!(dtype; T in Float => kernel!(CHEAP, |_, x: T| -> T { (x * x) * (x * x) })),
        0.5 => by_type!(dtype; T in Float => kernel!(MODERATE, |_, x: T| -> T { root(x) })),
        -0.5 => by_type!(dtype; T in Float => kernel!(MODERATE, |_, x: T| -> T { 1.0 / root(x) })),
        -1.0 if dtype.is_float() => unary_kernel(Unary::Reciprocal, dtype),
        _ => None,
    }
}

/// `x` to the power of 1/2, which differs from the square root at -0 and -∞.
#[inline(always)]
fn root<T: Real>(x: T) -> T {
    (if x == -T::INFINITY { T::INFINITY } else { x + T::ZERO }).sqrt()
}
