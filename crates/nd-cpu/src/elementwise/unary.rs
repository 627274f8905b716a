//! The kernels of [`Unary`] ops.

use nd_buffer::{DType, Result};
use nd_ops::{Tensor, Unary};

use super::kernel::{HEAVY, SCALAR, by_type, quick_kernel, scalar_kernel, two_pass_kernel};
use super::{CHEAP, Kernel, MODERATE, Routine, kernel, walk};
use crate::executor::no_kernel;
use crate::math::{Real, complex};
use crate::reduce::{Inexact, Ordered};
use crate::{Cpu, math};

type Part<T> = <T as Inexact>::Part;

pub unsafe fn unary(cpu: Cpu, op: Unary, inputs: &[&Tensor], output: &Tensor) -> Result<()> {
    let dtype = op.type_rule().signature(inputs[0].dtype())?.input.working();
    let kernel = unary_kernel(op, dtype).ok_or_else(|| no_kernel(dtype))?;
    // SAFETY: the caller's promise.
    unsafe { walk(cpu, &Routine::Kernel(kernel), inputs, output) };
    Ok(())
}

/// There is a kernel only for a dtype that the op's rule takes as it is.
pub fn unary_kernel(op: Unary, dtype: DType) -> Option<Kernel> {
    macro_rules! real {
        ($cost:expr, $function:ident) => {
            by_type!(dtype; T in Float => kernel!($cost, |fma, x: T| -> T { math::$function(fma, x) }))
        };
    }
    macro_rules! inexact {
        ($cost:expr, $function:ident) => {
            by_type! { dtype;
                T in Float => kernel!($cost, |fma, x: T| -> T { math::$function(fma, x) }),
                T in Complex => scalar_kernel!(SCALAR, |z: T| complex::widened(z, complex::$function)),
            }
        };
        ($function:ident, $quick:ident if $suits:ident) => {
            by_type! { dtype;
                T in Float => quick_kernel!(MODERATE, |fma, x: T| if math::$suits(x) => math::$quick(fma, x),
                    else kernel!(MODERATE, |fma, x: T| -> T { math::$function(fma, x) })),
                T in Complex => scalar_kernel!(SCALAR, |z: T| complex::widened(z, complex::$function)),
            }
        };
    }
    macro_rules! rounding {
        ($function:ident) => {
            by_type! { dtype;
                T in Float => kernel!(CHEAP, |fma, x: T| -> T { math::$function(fma, x) }),
                T in Integer | Bool => Kernel::identity::<T>(),
            }
        };
    }
    match op {
        Unary::Neg => by_type! { dtype;
            T in Float | Complex => kernel!(CHEAP, |_, x: T| -> T { -x }),
            T in Bits => kernel!(CHEAP, |_, x: T| -> T { x.wrapping_neg() }),
        },
        Unary::Positive => by_type!(dtype; T in Float | Integer | Complex => Kernel::identity::<T>()),
        Unary::Abs => by_type! { dtype;
            T in Float => kernel!(CHEAP, |_, x: T| -> T { x.abs() }),
            T in Signed => kernel!(CHEAP, |_, x: T| -> T { x.wrapping_abs() }),
            T in Unsigned | Bool => Kernel::identity::<T>(),
            T in Complex => kernel!(MODERATE, |fma, z: T| -> Part<T> { math::hypot(fma, z.re, z.im) }),
        },
        Unary::Sign => by_type! { dtype;
            T in Float => kernel!(CHEAP, |_, x: T| -> T { if x == 0.0 { 0.0 } else { x.signum() } }),
            T in Signed => kernel!(CHEAP, |_, x: T| -> T { x.clamp(-1, 1) }),
            T in Unsigned => kernel!(CHEAP, |_, x: T| -> T { x.min(1) }),
            T in Complex => scalar_kernel!(HEAVY, |z: T| complex::sign(z)),
        },
        Unary::Square => by_type! { dtype;
            T in Float | Complex => kernel!(CHEAP, |_, x: T| -> T { x * x }),
            T in Bits => kernel!(CHEAP, |_, x: T| -> T { x.wrapping_mul(x) }),
        },
        Unary::Reciprocal => by_type! { dtype;
            T in Float => kernel!(MODERATE, |_, x: T| -> T { 1.0 / x }),
            T in Signed => scalar_kernel!(CHEAP, |x: T| if x.unsigned_abs() == 1 { x } else { 0 }),
            T in Unsigned => scalar_kernel!(CHEAP, |x: T| T::from(x == 1)),
            T in Complex => kernel!(MODERATE, |fma, z: T| -> T { complex::divide(fma, T::ONE, z) }),
        },
        Unary::Sqrt => by_type! { dtype;
            T in Float => kernel!(MODERATE, |_, x: T| -> T { x.sqrt() }),
            T in Complex => scalar_kernel!(SCALAR, |z: T| complex::widened(z, complex::sqrt)),
        },
        Unary::Cbrt => by_type!(dtype; T in Float => scalar_kernel!(SCALAR, |x: T| libm::Libm::<T>::cbrt(x))),

        Unary::Floor => rounding!(floor),
        Unary::Ceil => rounding!(ceil),
        Unary::Trunc => rounding!(trunc),
        Unary::Round => by_type! { dtype;
            T in Float => kernel!(CHEAP, |fma, x: T| -> T { math::round(fma, x) }),
            T in Integer => Kernel::identity::<T>(),
            T in Complex => kernel!(CHEAP, |fma, z: T| -> T { T::new(math::round(fma, z.re), math::round(fma, z.im)) }),
        },

        Unary::Exp => by_type! { dtype;
            T in Float => quick_kernel!(MODERATE, |fma, x: T| if math::suits_quick_exp(x) => math::quick_exp(fma, x),
                else kernel!(MODERATE, |fma, x: T| -> T { math::exp(fma, x) })),
            T in Complex => quick_kernel!(HEAVY, |fma, z: T| if complex::suits_quick_exp(z) => complex::quick_exp(fma, z),
                else kernel!(SCALAR, |fma, z: T| -> T { complex::exp(fma, z) })),
        },
        Unary::Expm1 => inexact!(MODERATE, expm1),
        Unary::Log => inexact!(log, quick_log if suits_quick_log),
        Unary::Log1p => inexact!(HEAVY, log1p),
        Unary::Log2 => inexact!(MODERATE, log2),
        Unary::Log10 => inexact!(MODERATE, log10),
        Unary::Sin => inexact!(sin, quick_sin if is_small_angle),
        Unary::Cos => inexact!(cos, quick_cos if is_small_angle),
        Unary::Tan => inexact!(tan, quick_tan if is_small_angle),
        Unary::Asin => inexact!(MODERATE, asin),
        Unary::Acos => inexact!(MODERATE, acos),
        Unary::Atan => inexact!(MODERATE, atan),
        Unary::Sinh => inexact!(MODERATE, sinh),
        Unary::Cosh => inexact!(MODERATE, cosh),
        Unary::Tanh => inexact!(MODERATE, tanh),
        Unary::Asinh => inexact!(HEAVY, asinh),
        Unary::Acosh => inexact!(HEAVY, acosh),
        Unary::Atanh => inexact!(HEAVY, atanh),
        Unary::Erf => match dtype {
            DType::F32 => Some(kernel!(MODERATE, |fma, x: f32| -> f32 { math::erf(fma, x) })),
            DType::F64 => Some(two_pass_kernel!(HEAVY, f64, math::begin_erf, math::finish_erf)),
            _ => None,
        },
        Unary::Erfc => real!(HEAVY, erfc),
        Unary::Lgamma => by_type!(dtype; T in Float => scalar_kernel!(SCALAR, |x: T| math::lgamma(x))),

        Unary::Real => by_type! { dtype;
            T in Float | Integer | Bool => Kernel::identity::<T>(),
            T in Complex => kernel!(CHEAP, |_, z: T| -> Part<T> { z.re }),
        },
        Unary::Imag => by_type! { dtype;
            T in Float | Integer | Bool => scalar_kernel!(CHEAP, |_x: T| T::default()),
            T in Complex => kernel!(CHEAP, |_, z: T| -> Part<T> { z.im }),
        },
        Unary::Conj => by_type! { dtype;
            T in Float | Integer => Kernel::identity::<T>(),
            T in Complex => kernel!(CHEAP, |_, z: T| -> T { z.conj() }),
        },

        Unary::IsNan => {
            by_type!(dtype; T in Float | Complex => kernel!(CHEAP, |_, x: T| -> bool { x.is_missing() }))
        }
        Unary::IsInfinite => by_type! { dtype;
            T in Float => kernel!(CHEAP, |_, x: T| -> bool { x.is_infinite() }),
            T in Complex => kernel!(CHEAP, |_, z: T| -> bool { z.re.is_infinite() | z.im.is_infinite() }),
        },
        Unary::IsFinite => {
            by_type!(dtype; T in Float | Complex => kernel!(CHEAP, |_, x: T| -> bool { x.is_finite() }))
        }
        Unary::Signbit => {
            by_type!(dtype; T in Float => kernel!(CHEAP, |_, x: T| -> bool { x.is_sign_negative() }))
        }
        Unary::LogicalNot => by_type!(dtype; T in Bool => kernel!(CHEAP, |_, x: T| -> T { !x })),
        Unary::BitwiseNot if dtype == DType::Bool => unary_kernel(Unary::LogicalNot, dtype),
        Unary::BitwiseNot => by_type!(dtype; T in Bits => kernel!(CHEAP, |_, x: T| -> T { !x })),

        Unary::Relu => by_type! { dtype;
            T in Float | Signed => kernel!(CHEAP, |_, x: T| -> T { if x < T::default() { T::default() } else { x } }),
            T in Unsigned | Bool => Kernel::identity::<T>(),
        },
        Unary::Relu6 => by_type! { dtype;
            T in Float => kernel!(CHEAP, |_, x: T| -> T { x.at_least(0.0).at_most(6.0) }),
            T in Integer => scalar_kernel!(CHEAP, |x: T| x.clamp(0, 6)),
            T in Bool => Kernel::identity::<T>(),
        },
        Unary::HardTanh => by_type! { dtype;
            T in Float => kernel!(CHEAP, |_, x: T| -> T { x.at_least(-1.0).at_most(1.0) }),
            _T in Integer => unary_kernel(Unary::Sign, dtype)?,
            T in Bool => Kernel::identity::<T>(),
        },
        Unary::Sigmoid => real!(MODERATE, sigmoid),
        Unary::LogSigmoid => real!(HEAVY, log_sigmoid),
        Unary::HardSigmoid => real!(MODERATE, hard_sigmoid),
        Unary::Selu => real!(MODERATE, selu),
        Unary::Gelu => real!(HEAVY, gelu),
        Unary::GeluTanh => real!(HEAVY, gelu_tanh),
        Unary::Softplus => real!(HEAVY, softplus),
        Unary::Softsign => real!(MODERATE, softsign),
        Unary::Swish => real!(HEAVY, swish),
        Unary::HardSwish => real!(MODERATE, hard_swish),
        Unary::Mish => real!(HEAVY, mish),
        _ => None,
    }
}
