//! Elementwise ops.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, LN_10};

use nd_array::{DType, NDArray};
use nd_ops::{Binary, Rule, Ternary, TypeRule, Unary};

use super::net::call;
use super::step::{Lack, Outcome, Step};
use super::var::{Operand, Var, wide};
use crate::nd4j::{Call, Class};

pub(super) fn unary<'a>(step: &Step<'a, '_>, op: Unary) -> Outcome<Var<'a>> {
    use Unary::*;
    let dtype = op.type_rule().signature(step.dtype(0)).map_err(|_| Lack::ANY)?.input;
    if matches!(op, LogicalNot | BitwiseNot) && dtype == DType::Bool {
        return Ok(step.input(0).cast(dtype).map("not"));
    }
    let x = step.input_as(0, dtype);
    Ok(match op {
        Positive | Real | Conj => x,
        Floor | Ceil | Trunc | Round if !dtype.is_float() => x,
        Reciprocal if !dtype.is_float() => x * x.map("abs").is("equals", 1.0),
        Neg | Abs | Sign | Square | Reciprocal | Sqrt | Floor | Ceil | Exp | Expm1 | Log | Log1p | Sin
        | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Acosh | Atanh | Erf | Erfc | Lgamma
        | Sigmoid | Selu | Softsign | Swish => x.map(op.name()),
        Trunc => x.map("abs").map("floor") * x.map("sign"),
        // ND4J's loses the digits of a negative number.
        Asinh => x.map("abs").map("asinh") * x.map("sign"),
        Cbrt => x.map("abs").with("Pow", 1.0 / 3.0) * x.map("sign"),
        Round => x.map("rint"),
        Log2 => x.map("log") / LN_2,
        Log10 => x.map("log") / LN_10,
        Imag => x.map("zeroslike"),
        IsNan => x.map("isnan"),
        IsInfinite => x.map("isinf"),
        IsFinite => x.map("isfinite"),
        Signbit => (x + x.map("reciprocal")).is("less", 0.0),
        BitwiseNot => -x - 1.0,
        Relu => relu(x),
        Relu6 => relu(x).with("minimum", 6.0),
        HardTanh => clip(x, -1.0, 1.0),
        HardSigmoid => clip(x / 6.0 + 0.5, 0.0, 1.0),
        HardSwish => x * clip(x / 6.0 + 0.5, 0.0, 1.0),
        Gelu => x * (x * -FRAC_1_SQRT_2).map("erfc") * 0.5,
        GeluTanh => x * ((x + x.map("cube") * 0.044715) * (2.0 * FRAC_2_PI.sqrt())).map("sigmoid"),
        Softplus => softplus(x),
        LogSigmoid => -softplus(-x),
        Mish => x * softplus(x).map("tanh"),
        _ => return Err(Lack::ANY),
    })
}

fn relu(x: Var) -> Var {
    match NDArray::zeros((), x.dtype) {
        Ok(zero) if x.dtype.is_float() => {
            x.net.node(Call { scalar: Some(zero), ..call(Class::Scalar, "relu") }, &[x], x.dtype)
        }
        _ => x.with("maximum", 0.0),
    }
}

fn clip<'a>(x: Var<'a>, low: impl Operand<'a>, high: impl Operand<'a>) -> Var<'a> {
    x.with("maximum", low).with("minimum", high)
}

/// ND4J's own overflows.
fn softplus(x: Var) -> Var {
    logaddexp(x, 0.0.beside(x))
}

fn logaddexp<'a>(x: Var<'a>, y: Var<'a>) -> Var<'a> {
    let (larger, smaller) = (x.with("maximum", y), x.with("minimum", y));
    larger + x.is("equals", y).select(0.0.beside(x), smaller - larger).map("exp").map("log1p")
}

pub(super) fn binary<'a>(step: &Step<'a, '_>, op: Binary) -> Outcome<Var<'a>> {
    let (rule, dtypes) = (op.type_rule(), [step.dtype(0), step.dtype(1)]);
    let common = match rule {
        TypeRule::RealInexact => step.result.dtype,
        _ => dtypes[0].promote(dtypes[1]).map_err(|_| Lack::ANY)?,
    };
    combine(step, op, rule.signature(common).map_err(|_| Lack::ANY)?.input)
}

/// The op on the first two inputs, once they have this dtype.
pub(super) fn combine<'a>(step: &Step<'a, '_>, op: Binary, dtype: DType) -> Outcome<Var<'a>> {
    use Binary::*;
    let [x, y] = [0, 1].map(|position| step.input_as(position, dtype));
    let truth = |name| step.input(0).cast(DType::Bool).is(name, step.input(1));
    let width = 8.0 * wide(dtype).size() as f64;
    let count_fits = || y.is("greater_equal", 0.0).is("boolean_and", y.is("less", width));
    Ok(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Div => x / y,
        FloorDivide if dtype.is_float() => {
            y.is("equals", 0.0).select(x / y, ((x - x.with("floormod", y)) / y).map("rint"))
        }
        Remainder if dtype.is_float() => x.with("floormod", y),
        Fmod if dtype.is_float() => x.map("abs").with("floormod", y.map("abs")) * x.map("sign"),
        FloorDivide | Remainder | Fmod => divide_integers(op, x, y),
        Pow if dtype.is_float() => x.with("Pow", y),
        Pow => return Err(Lack::INTEGERS),
        Atan2 => x.with("tf_atan2", y),
        Logaddexp => logaddexp(x, y),
        Elu => x.is("greater", 0.0).select(x, y * x.map("expm1")),
        LeakyRelu => x.is("less", 0.0).select(x * y, x),
        Maximum | Minimum => x.with(op.name(), y),
        Equal => x.is("equals", y),
        NotEqual => x.is("not_equals", y),
        Less | LessEqual | Greater | GreaterEqual => x.is(op.name(), y),
        LogicalAnd => truth("boolean_and"),
        LogicalOr => truth("boolean_or"),
        LogicalXor => truth("boolean_xor"),
        BitwiseAnd | BitwiseOr | BitwiseXor => x.with(op.name(), y),
        LeftShift => count_fits().select(x.with("shift_bits", y), 0.0),
        RightShift => x.with("rshift_bits", count_fits().select(y, width - 1.0)),
        _ => return Err(Lack::ANY),
    })
}

/// ND4J cuts toward zero, and crashes where the processor does: on 0, and on -1 under the least integer.
fn divide_integers<'a>(op: Binary, x: Var<'a>, y: Var<'a>) -> Var<'a> {
    let is_risky = y.is("equals", 0.0).is("boolean_or", y.is("equals", -1.0));
    let divisor = is_risky.select(1.0.beside(y), y);
    let quotient = x / divisor;
    let rest = x - quotient * divisor;
    let is_short = (rest.map("sign") * divisor.map("sign")).is("less", 0.0);
    match op {
        Binary::Fmod => rest,
        Binary::Remainder => rest + divisor * is_short,
        _ => (quotient - is_short) * is_risky.select(y, 1.0),
    }
}

pub(super) fn ternary<'a>(step: &Step<'a, '_>, op: Ternary) -> Var<'a> {
    let (second, third) = (step.result_like(1), step.result_like(2));
    match op {
        Ternary::Where => step.input(0).cast(DType::Bool).select(second, third),
        Ternary::Clip => clip(step.result_like(0), second, third),
    }
}
