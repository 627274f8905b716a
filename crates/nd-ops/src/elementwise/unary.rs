//! The table of elementwise ops of one array.

/// Passes the table to a macro. Each row is a variant, the method's name and a [`TypeRule`](crate::TypeRule).
#[doc(hidden)]
#[macro_export]
macro_rules! unary_table {
    ($consumer:ident { $($first:tt)* }) => {
        $consumer! {
            $($first)*
            /// `-x`. Integers wrap.
            #[doc(alias = "negative")]
            Neg, try_neg, Number;
            /// `+x`, a copy.
            Positive, positive, Number;
            /// The absolute value, which is real for a complex number. The most negative integer stays as it is.
            Abs, abs, Magnitude;
            /// -1, 0 or 1, and NaN for NaN. For a complex number, `x / |x|`.
            Sign, sign, Number;
            /// `x * x`. Integers wrap.
            Square, square, Arithmetic;
            /// `1 / x`. Integers stay integers, as in NumPy, so all but 1 and -1 give 0.
            Reciprocal, reciprocal, Arithmetic;
            /// The square root. NaN for a negative real number.
            Sqrt, sqrt, Inexact;
            /// The real cube root, which has the sign of `x`.
            Cbrt, cbrt, RealInexact;

            /// The nearest integer toward `-inf`, in the same dtype.
            Floor, floor, Real;
            /// The nearest integer toward `inf`, in the same dtype.
            Ceil, ceil, Real;
            /// The nearest integer toward zero, in the same dtype.
            Trunc, trunc, Real;
            /// The nearest integer, and the even one of two. Each part of a complex number is rounded.
            #[doc(alias = "rint")]
            Round, round, Rounding;

            /// `e` to the power of `x`.
            Exp, exp, Inexact;
            /// `exp(x) - 1`, keeping its digits near zero.
            Expm1, expm1, Inexact;
            /// The natural logarithm: `-inf` at 0, and NaN for a negative real number.
            Log, log, Inexact;
            /// `log(1 + x)`, keeping its digits near zero.
            Log1p, log1p, Inexact;
            /// The logarithm to base 2, exact for powers of 2.
            Log2, log2, Inexact;
            /// The logarithm to base 10, exact for powers of 10.
            Log10, log10, Inexact;

            /// The sine of an angle in radians, of any size.
            Sin, sin, Inexact;
            /// The cosine of an angle in radians, of any size.
            Cos, cos, Inexact;
            /// The tangent of an angle in radians, of any size.
            Tan, tan, Inexact;
            /// The inverse sine. NaN for a real number beyond ±1.
            #[doc(alias = "arcsin")]
            Asin, asin, Inexact;
            /// The inverse cosine. NaN for a real number beyond ±1.
            #[doc(alias = "arccos")]
            Acos, acos, Inexact;
            /// The inverse tangent.
            #[doc(alias = "arctan")]
            Atan, atan, Inexact;
            /// The hyperbolic sine.
            Sinh, sinh, Inexact;
            /// The hyperbolic cosine.
            Cosh, cosh, Inexact;
            /// The hyperbolic tangent.
            Tanh, tanh, Inexact;
            /// The inverse hyperbolic sine.
            #[doc(alias = "arcsinh")]
            Asinh, asinh, Inexact;
            /// The inverse hyperbolic cosine. NaN for a real number below 1.
            #[doc(alias = "arccosh")]
            Acosh, acosh, Inexact;
            /// The inverse hyperbolic tangent: infinite at ±1, and NaN for a real number beyond.
            #[doc(alias = "arctanh")]
            Atanh, atanh, Inexact;

            /// The error function.
            Erf, erf, RealInexact;
            /// `1 - erf(x)`, keeping its digits for large `x`.
            Erfc, erfc, RealInexact;
            /// The logarithm of the size of the gamma function: `inf` at 0 and at the negative integers.
            #[doc(alias = "gammaln")]
            Lgamma, lgamma, RealInexact;

            /// A copy of the real part.
            Real, real, Magnitude;
            /// A copy of the imaginary part, which is zero for a real number.
            Imag, imag, Magnitude;
            /// The complex conjugate.
            #[doc(alias = "conjugate")]
            Conj, conj, Arithmetic;

            /// True where `x`, or either part of it, is NaN.
            #[doc(alias = "isnan")]
            IsNan, is_nan, Predicate;
            /// True where `x`, or either part of it, is infinite.
            #[doc(alias = "isinf")]
            IsInfinite, is_infinite, Predicate;
            /// True where no part of `x` is NaN or infinite.
            #[doc(alias = "isfinite")]
            IsFinite, is_finite, Predicate;
            /// True where the sign bit is set, as it is in `-0.0`.
            Signbit, signbit, RealPredicate;
            /// True where `x` is zero.
            LogicalNot, logical_not, Logical;
            /// `!x`: each bit of an integer or a `bool`, flipped.
            #[doc(alias = "invert", alias = "bitwise_invert")]
            BitwiseNot, bitwise_not, Bits;

            /// `1 / (1 + exp(-x))`, accurate far into both tails.
            #[doc(alias = "expit")]
            Sigmoid, sigmoid, RealInexact;
            /// `log(sigmoid(x))`, accurate far into both tails.
            LogSigmoid, log_sigmoid, RealInexact;
            /// `clip(x / 6 + 1 / 2, 0, 1)`, as in PyTorch and JAX.
            HardSigmoid, hard_sigmoid, RealInexact;
            /// `clip(x, -1, 1)`. NaN stays NaN.
            HardTanh, hard_tanh, Real;
            /// `max(x, 0)`. NaN stays NaN.
            Relu, relu, Real;
            /// `clip(x, 0, 6)`. NaN stays NaN.
            Relu6, relu6, Real;
            /// `1.0507 * elu(x, 1.6733)`, with both constants at full precision.
            Selu, selu, RealInexact;
            /// `x * (1 + erf(x / sqrt(2))) / 2`, accurate far into the negative tail. Zero at `-inf`.
            Gelu, gelu, RealInexact;
            /// `x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2`, which is within 0.0005 of `gelu`.
            GeluTanh, gelu_tanh, RealInexact;
            /// `log(1 + exp(x))`, which does not overflow.
            Softplus, softplus, RealInexact;
            /// `x / (1 + |x|)`, and ±1 at the infinities.
            Softsign, softsign, RealInexact;
            /// `x * sigmoid(x)`. Zero at `-inf`.
            #[doc(alias = "silu")]
            Swish, swish, RealInexact;
            /// `x * hard_sigmoid(x)`. Zero at `-inf`.
            HardSwish, hard_swish, RealInexact;
            /// `x * tanh(softplus(x))`. Zero at `-inf`.
            Mish, mish, RealInexact;
        }
    };
}

use super::define_ops;

unary_table!(define_ops {
    /// An elementwise op of one array. Each has a method of the same name.
    Unary, 1;
});
