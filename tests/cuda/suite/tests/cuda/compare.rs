//! Comparing an op's results, and its errors, with the CPU's.

use nd_array::{Complex, DType, NDArray, Scalar};
use nd_buffer::Result;
use nd_conformance::{Arrangement, Expected, Subject, Tolerance, Values, arrange, check, sample, values};
use nd_cpu::Cpu;
use nd_cuda::Tuning;
use nd_ops::Op;

use crate::subject::{OnGpu, subject};

/// Passes over no case, since these tests choose their own sizes.
struct AnySize(OnGpu);

impl Subject for AnySize {
    fn name(&self) -> String {
        self.0.name()
    }

    unsafe fn run(&self, op: &Op, inputs: &[&NDArray], outputs: &[&NDArray]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.run(op, inputs, outputs) }
    }
}

/// The results of an op, in new arrays.
pub fn results(subject: &dyn Subject, op: &Op, inputs: &[&NDArray]) -> Result<Vec<NDArray>> {
    let outputs = op.rule().infer(&inputs.iter().map(|input| input.tensor()).collect::<Vec<_>>())?;
    let blank = |output: &nd_ops::Output| {
        sample(output.layout.shape(), output.dtype, Arrangement::C, Values::Small, 0)
    };
    let outputs: Vec<_> = outputs.iter().map(blank).collect();
    // SAFETY: the outputs are new, and have the shapes and dtypes that the rule gave.
    unsafe { subject.run(op, inputs, &outputs.iter().collect::<Vec<_>>())? };
    Ok(outputs)
}

#[track_caller]
pub fn gives(op: impl Into<Op>, inputs: &[&NDArray], expected: &[NDArray], tolerance: Tolerance) {
    gives_on(&AnySize(subject()), op, inputs, expected, tolerance);
}

#[track_caller]
pub fn gives_on(
    subject: &dyn Subject,
    op: impl Into<Op>,
    inputs: &[&NDArray],
    expected: &[NDArray],
    tolerance: Tolerance,
) {
    let describe = |array: &NDArray| Expected {
        shape: array.shape().to_vec(),
        dtype: array.dtype(),
        values: values(array),
    };
    check(subject, op, inputs, &expected.iter().map(describe).collect::<Vec<_>>(), tolerance);
}

#[track_caller]
pub fn agrees(op: impl Into<Op>, inputs: &[&NDArray], tolerance: Tolerance) {
    let op = op.into();
    gives(op.clone(), inputs, &results(&Cpu::best(), &op, inputs).unwrap(), tolerance);
}

/// Agrees to within some epsilons of the largest finite result.
#[track_caller]
pub fn agrees_within(op: impl Into<Op>, inputs: &[&NDArray], epsilons: f64) {
    let op = op.into();
    let expected = results(&Cpu::best(), &op, inputs).unwrap();
    let sizes = expected.iter().flat_map(numbers).map(|value| value.re.abs().max(value.im.abs()));
    let scale = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    gives(op, inputs, &expected, Tolerance::Scaled(epsilons, scale));
}

/// The elements in C order.
pub fn numbers(array: &NDArray) -> Vec<Complex<f64>> {
    values(array).into_iter().map(|value| value.to_complex()).collect()
}

#[track_caller]
pub fn fails_alike(op: impl Into<Op>, inputs: &[&NDArray]) {
    let op = op.into();
    let failure = |subject: &dyn Subject| {
        let error = results(subject, &op, inputs).expect_err("the inputs should be refused");
        (error.kind(), error.to_string())
    };
    assert_eq!(failure(&subject()), failure(&Cpu::best()));
}

/// From now on, this thread's small arrays take the kernels of large ones.
pub fn specialise() {
    Tuning { specialised_from: 0, ..Tuning::current() }.set();
}

/// From now on, this thread's positions have 64 bits.
pub fn widen() {
    Tuning { wide_from: 0, ..Tuning::current() }.set();
}

/// A packed array with ordinary values.
pub fn ordinary(shape: &[usize], dtype: DType) -> NDArray {
    sample(shape, dtype, Arrangement::C, Values::Ordinary, shape.iter().sum::<usize>() as u64)
}

/// A packed array whose elements are made from their positions in C order.
pub fn tabulate<T: Into<Scalar>>(
    shape: &[usize],
    dtype: DType,
    mut element: impl FnMut(usize) -> T,
) -> NDArray {
    let elements: Vec<_> = (0..shape.iter().product()).map(|at| element(at).into()).collect();
    arrange(&elements, shape, dtype, Arrangement::C)
}

/// A packed array of seeded integers below `limit`.
pub fn below(limit: usize, shape: &[usize], dtype: DType) -> NDArray {
    let mut random = fastrand::Rng::with_seed(limit as u64);
    tabulate(shape, dtype, |_| random.usize(..limit))
}
