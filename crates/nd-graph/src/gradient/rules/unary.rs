//! Elementwise ops of one array.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use nd_array::{Complex, NDArray, Result};
use nd_ops::{Rule, Unary};

use super::{conj, no_rule, nonzero, widened};
use crate::gradient::step::{Slopes, Step, distinct};

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const GELU_CUBIC: f64 = 0.044715;
/// Beyond this, the slope of each smooth activation is 0 or 1. Stopping there keeps `0 * inf` out of it.
const SATURATED: f64 = 1000.0;

pub fn reverse(op: Unary, step: &Step) -> Result<Slopes> {
    step.each_spread(|_| slope(op, step.inputs[0], step.outputs[0], &distinct(step.upstream())?))
}

fn slope(op: Unary, x: &NDArray, y: &NDArray, g: &NDArray) -> Result<Option<NDArray>> {
    use Unary::*;
    let is_complex = x.dtype().is_complex();
    Ok(Some(match op {
        Positive | Real => g.try_clone()?,
        Neg => -g,
        Conj => conj(g)?,
        Imag if is_complex => widened(g)? * Complex::<f64>::I,
        Abs => g * x.sign()?,
        Sign if is_complex => {
            x.equal(0)?.select(0, (g - y.square()? * g.conj()?) / (nonzero(&x.abs()?)? * 2))?
        }
        // Testing the result lets the input be freed.
        Relu => y.less_equal(0)?.select(0, g)?,
        Relu6 => (y.less_equal(0)? | y.greater_equal(6)?).select(0, g)?,
        HardTanh => y.abs()?.greater_equal(1)?.select(0, g)?,
        HardSigmoid => x.abs()?.less(3)?.select(g / 6, 0)?,
        Imag | Sign | Floor | Ceil | Trunc | Round => return Ok(None),
        IsNan | IsInfinite | IsFinite | Signbit | LogicalNot | BitwiseNot => return Ok(None),
        _ => smooth(op, &widened(x)?, &widened(y)?, &widened(g)?)?,
    }))
}

fn smooth(op: Unary, x: &NDArray, y: &NDArray, g: &NDArray) -> Result<NDArray> {
    use Unary::*;
    let times = |derivative: NDArray| Ok(g * conj(&derivative)?);
    let over = |reciprocal: NDArray| Ok(g / conj(&reciprocal)?);
    let bounded = || x.clip(-SATURATED, SATURATED);
    match op {
        Square => times(x * 2),
        Reciprocal => times(-y.square()?),
        Sqrt => over(y * 2),
        Cbrt => over(y.square()? * 3),
        Exp => times(y.try_clone()?),
        Expm1 => times(x.exp()?),
        Log => over(x.try_clone()?),
        Log1p => over(x + 1),
        Log2 => over(x * LN_2),
        Log10 => over(x * LN_10),
        Sin => times(x.cos()?),
        Cos => times(-x.sin()?),
        Tan => times(y.square()? + 1),
        Asin => over(((1 - x) * (x + 1)).sqrt()?),
        Acos => over(-((1 - x) * (x + 1)).sqrt()?),
        Atan => over(x.square()? + 1),
        Sinh => times(x.cosh()?),
        Cosh => times(x.sinh()?),
        Tanh => times(1 - y.square()?),
        Asinh if x.dtype().is_complex() => over((x.square()? + 1).sqrt()?),
        Asinh => over(x.hypot(1)?),
        Acosh => over((x - 1).sqrt()? * (x + 1).sqrt()?),
        Atanh => over((1 - x) * (x + 1)),
        Erf => times((-x.square()?).exp()? * FRAC_2_SQRT_PI),
        Erfc => times((-x.square()?).exp()? * -FRAC_2_SQRT_PI),
        Lgamma => times(digamma(x)?),
        Sigmoid => times(y * (1 - y)),
        LogSigmoid => times((-x).sigmoid()?),
        Softplus => times(x.sigmoid()?),
        Softsign => over((x.abs()? + 1).square()?),
        Selu => {
            let is_positive = x.greater(0)?;
            times(is_positive.select(1, is_positive.select(0, x)?.exp()? * SELU_ALPHA)? * SELU_SCALE)
        }
        Gelu => {
            let t = bounded()? * FRAC_1_SQRT_2;
            times(((-&t).erfc()? + (-t.square()?).exp()? * &t * FRAC_2_SQRT_PI) * 0.5)
        }
        GeluTanh => {
            let (x, gain) = (bounded()?, (8.0 / PI).sqrt());
            let cubic = x.square()? * GELU_CUBIC;
            let gate = ((&cubic + 1) * &x * gain).sigmoid()?;
            times(((1 - &gate) * (cubic * 3 + 1) * x * gain + 1) * gate)
        }
        Swish => {
            let gate = x.sigmoid()?;
            times(((1 - &gate) * bounded()? + 1) * gate)
        }
        HardSwish => {
            x.less_equal(-3)?.select(0, x.greater_equal(3)?.select(g, g * (x.clip(-3, 3)? / 3 + 0.5))?)
        }
        Mish => {
            let gate = x.softplus()?.tanh()?;
            times((1 - gate.square()?) * x.sigmoid()? * bounded()? + gate)
        }
        _ => Err(no_rule(op.name())),
    }
}

/// The derivative of `lgamma`: the reflection formula below 1/2, then the recurrence up to where the
/// asymptotic series has all the digits of `f64`.
fn digamma(x: &NDArray) -> Result<NDArray> {
    const SHIFT: i32 = 10;
    /// Each even Bernoulli number over its index, from the 14th down.
    const SERIES: [f64; 7] =
        [1.0 / 12.0, -691.0 / 32760.0, 1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
    let reflects = x.less(0.5)?;
    let positive = reflects.select(1 - x, x)?;
    let far = &positive + SHIFT;
    let inverse = far.reciprocal()?;
    let square = inverse.square()?;
    let series = SERIES[1..].iter().fold(&square * SERIES[0], |sum, &factor| (sum + factor) * &square);
    let mut sum = far.log()? - inverse * 0.5 - series;
    for step in (0..SHIFT).rev() {
        sum -= (&positive + step).reciprocal()?;
    }
    let fraction = reflects.select(x - x.round()?, 0.25)?;
    Ok(sum - reflects.select(PI / (fraction * PI).tan()?, 0)?)
}
