//! The paths of large arrays, forced on small ones. The conformance suite covers each op's arithmetic.

use nd_array::{Binary, DType, ErrorKind, NDArray, Scalar, Unary};
use nd_conformance::{Arrangement, Expected, Tolerance, Values, check, sample, values};
use nd_cuda::Tuning;
use nd_cuda_suite::gpu;
use nd_ops::{Cast, Executor, Op, Ternary};

use crate::subject::{subject, twin};

fn specialise() {
    Tuning { specialised_from: 0, ..Tuning::current() }.set();
}

fn on_cpu(op: &Op, inputs: &[&NDArray]) -> Expected {
    let result = nd_array::dispatch::dispatch(op.clone(), inputs).unwrap();
    Expected { shape: result.shape().to_vec(), dtype: result.dtype(), values: values(&result) }
}

fn agrees(op: impl Into<Op>, inputs: &[&NDArray], tolerance: Tolerance) {
    let op = op.into();
    check(&subject(), op.clone(), inputs, &[on_cpu(&op, inputs)], tolerance);
}

fn layouts() {
    // Whole packs, a short last one, rows that no pack fits, tiles with ragged edges, and a batch of tiles.
    for shape in [&[][..], &[64], &[67], &[6, 8], &[5, 7], &[33, 70], &[2, 17, 3, 20]] {
        for (number, arrangement) in Arrangement::ALL.into_iter().enumerate() {
            let x = sample(shape, DType::F32, Arrangement::C, Values::Extreme, 1);
            let y = sample(shape, DType::F32, arrangement, Values::Extreme, number as u64);
            agrees(Binary::Sub, &[&x, &y], Tolerance::Exact);
        }
    }
}

#[test]
fn generated_kernels_take_every_layout() {
    specialise();
    layouts();
    let x = sample(&[6, 8], DType::F32, Arrangement::C, Values::Ordinary, 1);
    for shape in [&[8][..], &[6, 1], &[]] {
        agrees(
            Binary::Sub,
            &[&x, &sample(shape, DType::F32, Arrangement::C, Values::Ordinary, 2)],
            Tolerance::Exact,
        );
    }
}

#[test]
fn wide_indices_give_the_same_results() {
    Tuning { wide_from: 0, ..Tuning::current() }.set();
    layouts();
    specialise();
    layouts();
}

/// Runs into the layout that the rule asks for only, which takes one compilation.
fn agrees_packed(op: impl Into<Op>, inputs: &[&NDArray], tolerance: Tolerance) {
    let (op, gpu) = (op.into(), gpu());
    let twins: Vec<_> = inputs.iter().map(|x| (x.rank() > 0).then(|| twin(gpu, x).unwrap())).collect();
    let operands: Vec<_> =
        twins.iter().zip(inputs).map(|(twin, x)| twin.as_ref().unwrap_or(x.tensor())).collect();
    let (result, expected) = (gpu.compute(op.clone(), &operands).unwrap(), on_cpu(&op, inputs));
    assert_eq!(result.dtype(), expected.dtype);
    let actual: Vec<Scalar> = nd_buffer::with_type!(result.dtype(), T in Any =>
        gpu.download::<T>(&result).unwrap().into_iter().map(Scalar::from).collect(), else => unreachable!());
    for (at, (&actual, &wanted)) in actual.iter().zip(&expected.values).enumerate() {
        assert!(tolerance.accepts(actual, wanted, expected.dtype), "{op:?} of {inputs:?} at {at}: {actual}");
    }
}

#[test]
fn each_op_has_a_generated_kernel() {
    specialise();
    let unary = Unary::ALL.iter().map(|&op| (Op::from(op), 1));
    let binary = Binary::ALL.iter().map(|&op| (Op::from(op), 2));
    let ternary = Ternary::ALL.iter().map(|&op| (Op::from(op), 3));
    // The general kernels never work in a narrow integer, so each op takes its turn at one of those.
    let narrow = [DType::I8, DType::U16, DType::I32, DType::U8, DType::I16, DType::U32];
    for (turn, (op, arity)) in unary.chain(binary).chain(ternary).enumerate() {
        let dtype = narrow[turn % narrow.len()];
        let inputs = [0, 1, 2].map(|seed| sample(&[99], dtype, Arrangement::C, Values::Extreme, seed));
        let exponents = sample(&[99], DType::U8, Arrangement::C, Values::Small, 3);
        let second = if op == Op::Binary(Binary::Pow) { &exponents } else { &inputs[1] };
        agrees_packed(op, &[&inputs[0], second, &inputs[2]][..arity], Tolerance::Scaled(8.0, 1.0));
    }
}

#[test]
fn numbers_of_each_dtype_are_passed_by_value() {
    for specialised_from in [usize::MAX, 0] {
        Tuning { specialised_from, ..Tuning::current() }.set();
        for &dtype in DType::NUMERIC {
            let x = sample(&[37], dtype, Arrangement::C, Values::Extreme, 1);
            let number = sample(&[], dtype, Arrangement::Offset, Values::Ordinary, 2);
            agrees_packed(Binary::Add, &[&number, &x], Tolerance::Exact);
        }
    }
}

#[test]
fn large_copies_convert_and_transpose() {
    specialise();
    use DType::*;
    for (from, to) in [(U8, U8), (BF16, BF16), (C64, C64), (C128, C128), (F64, F16), (F32, I8), (I64, BF16)] {
        for (shape, arrangement) in [(&[131][..], Arrangement::C), (&[35, 66], Arrangement::F)] {
            let x = sample(shape, from, arrangement, Values::Extreme, 1);
            agrees_packed(Cast { dtype: to, order: Some(nd_array::Order::C) }, &[&x], Tolerance::Exact);
        }
    }
}

#[test]
fn a_result_is_rounded_and_then_cast_to_its_output() {
    let gpu = gpu();
    let (x, output) = (gpu.upload_slice(&[100_i8, -100]).unwrap(), gpu.zeros(&[2, 2], DType::F32).unwrap());
    // SAFETY: an elementwise op takes an output of another dtype that the inputs broadcast to.
    unsafe { gpu.execute(&Binary::Add.into(), &[&x, &x], &[&output]) }.unwrap();
    assert_eq!(gpu.download::<f32>(&output).unwrap(), [-56.0, 56.0, -56.0, 56.0]);
}

#[test]
fn a_negative_power_of_integers_is_refused_before_any_write() {
    let gpu = gpu();
    let (x, y) = (gpu.upload_slice(&[2, 3]).unwrap(), gpu.upload_slice(&[2, -4]).unwrap());
    // SAFETY: the op runs in place.
    let error = unsafe { gpu.execute(&Binary::Pow.into(), &[&x, &y], &[&x]) }.unwrap_err();
    assert!(error.kind() == ErrorKind::Value && error.to_string().contains("-4"), "{error}");
    assert_eq!(gpu.download::<i32>(&x).unwrap(), [2, 3]);
}
