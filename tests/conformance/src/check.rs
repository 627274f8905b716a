//! Running one case and comparing its results.

use nd_array::{DType, NDArray, Scalar};
use nd_ops::Op;

use crate::sample::{offsets, poison};
use crate::{Arrangement, Subject, arrange, round, values};

/// What a reference says that one result should be.
#[derive(Clone, Debug)]
pub struct Expected {
    /// Its shape.
    pub shape: Vec<usize>,
    /// Its dtype.
    pub dtype: DType,
    /// Its elements in C order. They are rounded or wrapped to the dtype before they are compared.
    pub values: Vec<Scalar>,
}

/// How near a float must be. Integers must be equal, NaN must meet NaN, and an infinity itself.
#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    /// Equal. Zeros of either sign are equal.
    Exact,
    /// Within this many of the dtype's epsilon, relative to the expected value.
    Relative(f64),
    /// Within this many of the dtype's epsilon, relative to the expected value or to a scale if that is larger.
    Scaled(f64, f64),
}

impl Tolerance {
    /// Whether `actual` is near enough to `expected`, as elements of `dtype`.
    pub fn accepts(self, actual: Scalar, expected: Scalar, dtype: DType) -> bool {
        let expected = round(expected, dtype);
        if actual == expected || !dtype.is_inexact() {
            return actual == expected;
        }
        let (epsilon, smallest_normal) = match dtype.real() {
            DType::F16 => (0.5_f64.powi(10), 0.5_f64.powi(14)),
            DType::BF16 => (0.5_f64.powi(7), f32::MIN_POSITIVE.into()),
            DType::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        let (actual, expected) = (actual.to_complex(), expected.to_complex());
        let finite = |part: f64| if part.is_finite() { part.abs() } else { 0.0 };
        let size = finite(expected.re).max(finite(expected.im)).max(smallest_normal);
        let allowed = match self {
            Self::Exact => 0.0,
            Self::Relative(epsilons) => epsilons * epsilon * size,
            Self::Scaled(epsilons, scale) => epsilons * epsilon * size.max(scale),
        };
        let is_near = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= allowed;
        is_near(actual.re, expected.re) && is_near(actual.im, expected.im)
    }
}

/// Runs `op` twice, into the layouts that its rule asks for and into others, and panics unless it gives the
/// expected results and writes nothing else.
#[track_caller]
pub fn check(
    subject: &dyn Subject,
    op: impl Into<Op>,
    inputs: &[&NDArray],
    expected: &[Expected],
    tolerance: Tolerance,
) {
    let op = op.into();
    let case = || {
        let inputs: Vec<_> =
            inputs.iter().map(|input| format!("{} ({:?})", input.dtype(), input.layout())).collect();
        format!("{op:?} on {} of {}", subject.name(), inputs.join(" and "))
    };
    let results = op.rule().infer(&inputs.iter().map(|input| input.tensor()).collect::<Vec<_>>());
    let results = results.unwrap_or_else(|error| panic!("{}: {error}", case()));
    let found: Vec<_> = results.iter().map(|result| (result.layout.shape(), result.dtype)).collect();
    let wanted: Vec<_> = expected.iter().map(|expected| (&expected.shape[..], expected.dtype)).collect();
    assert_eq!(found, wanted, "{}", case());

    let sizes =
        inputs.iter().map(|input| input.len()).chain(results.iter().map(|result| result.layout.len()));
    if sizes.max() > Some(subject.most_elements()) {
        return;
    }

    let variety: usize =
        inputs.iter().map(|input| input.tensor().buffer().len() + input.dtype() as usize).sum();
    for arrangement in [None, Some(Arrangement::ALL[1 + variety % 5])] {
        let blank = |result: &nd_ops::Output| {
            let (layout, dtype) = (&result.layout, result.dtype);
            let blank = arrange(
                &vec![poison(dtype); layout.len()],
                layout.shape(),
                dtype,
                arrangement.unwrap_or(Arrangement::C),
            );
            // SAFETY: both layouts are packed, and of one shape.
            if arrangement.is_none() { unsafe { blank.with_layout(layout.clone()) } } else { blank }
        };
        let outputs: Vec<_> = results.iter().map(blank).collect();
        // SAFETY: the outputs are new, and have the shapes and dtypes that the rule gave.
        unsafe { subject.run(&op, inputs, &outputs.iter().collect::<Vec<_>>()) }
            .unwrap_or_else(|error| panic!("{}: {error}", case()));
        for (number, (output, expected)) in outputs.iter().zip(expected).enumerate() {
            if let Err(fault) = compare(output, expected, tolerance, inputs) {
                panic!("{}: in result {number} ({:?}), {fault}", case(), output.layout());
            }
        }
    }
}

/// Says what is wrong with an output whose buffer was all poison before the op.
pub(crate) fn compare(
    output: &NDArray,
    expected: &Expected,
    tolerance: Tolerance,
    inputs: &[&NDArray],
) -> Result<(), String> {
    let (actual, dtype) = (values(output), output.dtype());
    assert_eq!(actual.len(), expected.values.len(), "the reference's length");
    if let Some(at) = (0..actual.len()).find(|&at| !tolerance.accepts(actual[at], expected.values[at], dtype))
    {
        let beside: Vec<_> = inputs
            .iter()
            .filter(|input| input.shape() == output.shape())
            .map(|input| values(input)[at])
            .collect();
        return Err(format!(
            "element {at} is {} and should be {}; the inputs there are {beside:?}",
            actual[at], expected.values[at]
        ));
    }
    let buffer = output.tensor().buffer();
    let mut is_gap = vec![true; buffer.len()];
    offsets(output.shape(), output.strides(), output.offset())
        .into_iter()
        .for_each(|offset| is_gap[offset] = false);
    let poison = poison(dtype);
    match (0..buffer.len()).find(|&offset| is_gap[offset] && buffer.get_scalar(offset).ok() != Some(poison)) {
        Some(offset) => Err(format!("the gap at offset {offset} was written")),
        None => Ok(()),
    }
}
