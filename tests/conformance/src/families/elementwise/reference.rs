//! What each elementwise op gives for one element, worked out in `i128`, `f64` or `Complex<f64>`.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2};

use nd_array::{Binary, Complex, DType, Scalar, Unary, bf16, f16};
use nd_ops::{Op, TypeRule};

type Wide = Complex<f64>;

pub(super) fn is_true(value: Scalar) -> bool {
    value.to_complex() != Complex::ZERO
}

pub(super) fn whole(value: Scalar) -> i128 {
    match value {
        Scalar::Int(value) => value,
        other => is_true(other).into(),
    }
}

/// Whether the textbook formula for complex numbers holds for infinities, NaN and the ends of the range.
pub(super) fn takes_complex_extremes(op: &Op) -> bool {
    use {Binary::*, Unary::*};
    match op {
        Op::Unary(op) => matches!(op, Neg | Abs | Round | Real | Imag | Conj | IsNan | IsInfinite | IsFinite),
        Op::Binary(op) => {
            matches!(op, Add | Sub | Maximum | Minimum) || op.type_rule() == TypeRule::Comparison
        }
        _ => true,
    }
}

/// The operand is a value of the dtype that the op converts its input to.
pub fn unary(op: Unary, x: Scalar) -> Scalar {
    let z = x.to_complex();
    match (op, x) {
        (Unary::Positive, _) => x,
        (Unary::IsNan, _) => z.is_nan().into(),
        (Unary::IsInfinite, _) => (z.re.is_infinite() || z.im.is_infinite()).into(),
        (Unary::IsFinite, _) => z.is_finite().into(),
        (Unary::Signbit, _) => z.re.is_sign_negative().into(),
        (Unary::LogicalNot, _) | (Unary::BitwiseNot, Scalar::Bool(_)) => (!is_true(x)).into(),
        (_, Scalar::Complex(z)) => complex_unary(op, z).into(),
        (_, Scalar::Float(x)) => real_unary(op, x).into(),
        _ => Scalar::Int(integer_unary(op, whole(x))),
    }
}

fn integer_unary(op: Unary, x: i128) -> i128 {
    match op {
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round | Unary::Real | Unary::Conj => x,
        Unary::Imag => 0,
        Unary::Neg => -x,
        Unary::Abs => x.abs(),
        Unary::Sign => x.signum(),
        Unary::Square => x.wrapping_mul(x),
        Unary::Reciprocal => 1_i128.checked_div(x).unwrap_or(0),
        Unary::BitwiseNot => !x,
        Unary::Relu => x.max(0),
        Unary::Relu6 => x.clamp(0, 6),
        Unary::HardTanh => x.clamp(-1, 1),
        _ => panic!("{op:?} has no reference for integers"),
    }
}

fn sigmoid(x: f64) -> f64 {
    if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }
}

fn softplus(x: f64) -> f64 {
    if x > 40.0 { x } else { x.exp().ln_1p() }
}

fn real_unary(op: Unary, x: f64) -> f64 {
    let gated = |gate: f64| if gate == 0.0 { 0.0 } else { x * gate };
    match op {
        Unary::Real | Unary::Conj => x,
        Unary::Imag => 0.0,
        Unary::Neg => -x,
        Unary::Abs => x.abs(),
        Unary::Sign if x == 0.0 => 0.0,
        Unary::Sign => x.signum(),
        Unary::Square => x * x,
        Unary::Reciprocal => 1.0 / x,
        Unary::Sqrt => x.sqrt(),
        Unary::Floor => x.floor(),
        Unary::Ceil => x.ceil(),
        Unary::Trunc => x.trunc(),
        Unary::Round => x.round_ties_even(),
        Unary::Exp => x.exp(),
        Unary::Expm1 => x.exp_m1(),
        Unary::Log => x.ln(),
        Unary::Log1p => x.ln_1p(),
        Unary::Log2 => x.log2(),
        Unary::Log10 => x.log10(),
        Unary::Sin => x.sin(),
        Unary::Cos => x.cos(),
        Unary::Tan => x.tan(),
        Unary::Asin => x.asin(),
        Unary::Acos => x.acos(),
        Unary::Atan => x.atan(),
        Unary::Sinh => x.sinh(),
        Unary::Cosh => x.cosh(),
        Unary::Tanh => x.tanh(),
        Unary::Asinh => libm::asinh(x),
        Unary::Acosh if x < 1.0 => f64::NAN,
        Unary::Acosh => libm::acosh(x),
        Unary::Atanh => libm::atanh(x),
        Unary::Erf => libm::erf(x),
        Unary::Erfc => libm::erfc(x),
        Unary::Cbrt => x.cbrt(),
        Unary::Lgamma => libm::lgamma(x),
        Unary::Sigmoid => sigmoid(x),
        Unary::LogSigmoid => -softplus(-x),
        Unary::HardSigmoid => ((x + 3.0) / 6.0).clamp(0.0, 1.0),
        Unary::HardTanh => x.clamp(-1.0, 1.0),
        Unary::Relu => x.clamp(0.0, f64::INFINITY),
        Unary::Relu6 => x.clamp(0.0, 6.0),
        Unary::Selu => 1.0507009873554805 * real_binary(Binary::Elu, x, 1.6732632423543772, DType::F64),
        Unary::Gelu => gated(libm::erfc(-x * FRAC_1_SQRT_2) / 2.0),
        Unary::GeluTanh => gated(sigmoid(2.0 * FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3)))),
        Unary::Softplus => softplus(x),
        Unary::Softsign if x.is_infinite() => x.signum(),
        Unary::Softsign => x / (1.0 + x.abs()),
        Unary::Swish => gated(sigmoid(x)),
        Unary::HardSwish => gated(real_unary(Unary::HardSigmoid, x)),
        Unary::Mish => gated(softplus(x).tanh()),
        _ => panic!("{op:?} has no reference for floats"),
    }
}

fn complex_unary(op: Unary, z: Wide) -> Wide {
    match op {
        Unary::Neg => -z,
        Unary::Abs => z.norm().into(),
        Unary::Sign => z / z.norm(),
        Unary::Square => z * z,
        Unary::Reciprocal => z.inv(),
        Unary::Sqrt => z.sqrt(),
        Unary::Round => Complex::new(z.re.round_ties_even(), z.im.round_ties_even()),
        Unary::Exp => z.exp(),
        Unary::Expm1 => z.exp() - 1.0,
        Unary::Log => z.ln(),
        Unary::Log1p => (z + 1.0).ln(),
        Unary::Log2 => z.log2(),
        Unary::Log10 => z.log10(),
        Unary::Sin => z.sin(),
        Unary::Cos => z.cos(),
        Unary::Tan => z.sin() / z.cos(),
        Unary::Asin => z.asin(),
        Unary::Acos => z.acos(),
        Unary::Atan => z.atan(),
        Unary::Sinh => z.sinh(),
        Unary::Cosh => z.cosh(),
        Unary::Tanh => z.sinh() / z.cosh(),
        Unary::Asinh => z.asinh(),
        Unary::Acosh => z.acosh(),
        Unary::Atanh => z.atanh(),
        Unary::Real => z.re.into(),
        Unary::Imag => z.im.into(),
        Unary::Conj => z.conj(),
        _ => panic!("{op:?} has no reference for complex numbers"),
    }
}

fn order(x: Scalar, y: Scalar) -> Option<Ordering> {
    if let (Scalar::Int(x), Scalar::Int(y)) = (x, y) {
        return Some(x.cmp(&y));
    }
    let (x, y) = (x.to_complex(), y.to_complex());
    Some(x.re.partial_cmp(&y.re)?.then(x.im.partial_cmp(&y.im)?))
}

/// The operands are values of `dtype`.
pub fn binary(op: Binary, x: Scalar, y: Scalar, dtype: DType) -> Scalar {
    let holds = |test: fn(Ordering) -> bool| order(x, y).is_some_and(test);
    let first_if = |test| if holds(test) || x.to_complex().is_nan() { x } else { y };
    match (op, x, y) {
        (Binary::Equal, ..) => holds(Ordering::is_eq).into(),
        (Binary::NotEqual, ..) => (!holds(Ordering::is_eq)).into(),
        (Binary::Less, ..) => holds(Ordering::is_lt).into(),
        (Binary::LessEqual, ..) => holds(Ordering::is_le).into(),
        (Binary::Greater, ..) => holds(Ordering::is_gt).into(),
        (Binary::GreaterEqual, ..) => holds(Ordering::is_ge).into(),
        (Binary::Maximum, ..) => first_if(Ordering::is_ge),
        (Binary::Minimum, ..) => first_if(Ordering::is_le),
        (Binary::LogicalAnd, ..) => (is_true(x) && is_true(y)).into(),
        (Binary::LogicalOr, ..) => (is_true(x) || is_true(y)).into(),
        (Binary::LogicalXor, ..) => (is_true(x) != is_true(y)).into(),
        (_, Scalar::Complex(x), Scalar::Complex(y)) => complex_binary(op, x, y).into(),
        (_, Scalar::Float(x), Scalar::Float(y)) => real_binary(op, x, y, dtype).into(),
        _ => Scalar::Int(integer_binary(op, whole(x), whole(y))),
    }
}

fn integer_binary(op: Binary, x: i128, y: i128) -> i128 {
    let count = if (0..64).contains(&y) { y } else { 64 };
    match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x.wrapping_mul(y),
        Binary::FloorDivide | Binary::Remainder | Binary::Fmod if y == 0 => 0,
        Binary::FloorDivide => (x * y.signum()).div_euclid(y.abs()),
        Binary::Remainder => x - y * integer_binary(Binary::FloorDivide, x, y),
        Binary::Fmod => x % y,
        Binary::Pow => (0..y).fold(1, |power, _| x.wrapping_mul(power)),
        Binary::BitwiseAnd => x & y,
        Binary::BitwiseOr => x | y,
        Binary::BitwiseXor => x ^ y,
        Binary::LeftShift => x << count,
        Binary::RightShift => x >> count,
        _ => panic!("{op:?} has no reference for integers"),
    }
}

fn real_binary(op: Binary, x: f64, y: f64, dtype: DType) -> f64 {
    let floored_rest = || if x % y != 0.0 && (x < 0.0) != (y < 0.0) { x % y + y } else { x % y };
    match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div => x / y,
        Binary::FloorDivide if y == 0.0 => x / y,
        Binary::FloorDivide => ((x - x % y) / y).round() - f64::from(floored_rest() != x % y),
        Binary::Remainder => floored_rest(),
        Binary::Fmod => x % y,
        Binary::Pow => x.powf(y),
        Binary::Atan2 => x.atan2(y),
        Binary::Hypot => x.hypot(y),
        Binary::Logaddexp if x == y => x + LN_2,
        Binary::Logaddexp => x.max(y) + softplus(-(x - y).abs()),
        Binary::Copysign => x.copysign(y),
        Binary::Nextafter => nextafter(x, y, dtype),
        Binary::Elu if x > 0.0 => x,
        Binary::Elu => y * x.exp_m1(),
        Binary::LeakyRelu if x < 0.0 => y * x,
        Binary::LeakyRelu => x,
        _ => panic!("{op:?} has no reference for floats"),
    }
}

fn nextafter(x: f64, y: f64, dtype: DType) -> f64 {
    // The encodings next to that of `x`, and those next to zero, hold both neighbours.
    let among = |bits: u16, decode: fn(u16) -> f64| {
        let beyond = [bits.wrapping_sub(1), bits.wrapping_add(1), 1, 0x8001].map(decode).into_iter();
        if y > x {
            beyond.filter(|&value| value > x).fold(f64::INFINITY, f64::min)
        } else {
            beyond.filter(|&value| value < x).fold(f64::NEG_INFINITY, f64::max)
        }
    };
    match dtype {
        _ if x.is_nan() || y.is_nan() => f64::NAN,
        _ if x == y => y,
        DType::F16 => among(f16::from_f64(x).to_bits(), |bits| f16::from_bits(bits).into()),
        DType::BF16 => among(bf16::from_f64(x).to_bits(), |bits| bf16::from_bits(bits).into()),
        DType::F32 => libm::nextafterf(x as f32, y as f32).into(),
        _ => libm::nextafter(x, y),
    }
}

fn complex_binary(op: Binary, x: Wide, y: Wide) -> Wide {
    match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div if y == Complex::ZERO => x / 0.0,
        Binary::Div => x / y,
        Binary::Pow if y == Complex::ZERO => Complex::ONE,
        Binary::Pow if x == Complex::ZERO && y.re <= 0.0 => Complex::new(f64::NAN, f64::NAN),
        Binary::Pow => x.powc(y),
        _ => panic!("{op:?} has no reference for complex numbers"),
    }
}
