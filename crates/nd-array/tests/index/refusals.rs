//! Bad input gets an error that names the op and the values, and changes nothing.

use nd_array::fft::{self, Options};
use nd_array::{DType, NDArray, Order, Padding, Result};

#[track_caller]
fn refuses<T: std::fmt::Debug>(outcome: Result<T>, start: &str) {
    let message = outcome.expect_err(start).to_string();
    assert!(message.starts_with(start), "{message}");
}

fn zeros(shape: &[usize]) -> NDArray {
    NDArray::zeros(shape, DType::F32).unwrap()
}

#[test]
fn bad_indices() -> Result<()> {
    let (mut a, i) = (zeros(&[3, 2]), NDArray::from_vec(vec![0, -4, 7], 3)?);
    refuses(a.take(&i, 0), "take: index -4 is out of range for axis 0 of length 3");
    refuses(a.take(NDArray::scalar(u64::MAX)?, 1), "take: index 18446744073709551615 is out");
    refuses(a.take(zeros(&[1]), 0), "take: indices must be integers, not f32");
    refuses(zeros(&[0]).take(&i, 0), "take: index 0 is out of range for axis 0 of length 0");
    refuses(a.take_along_axis(&i, 0), "take_along_axis: indices of shape [3] must have the rank");
    refuses(a.gather(&[&i], [0, 1]), "gather: 2 axes need as many arrays of indices, not 1");
    refuses(a.masked_select(zeros(&[2]).equal(0)?), "masked_select: a mask of shape [2] does not match");
    refuses(a.masked_select(&i), "masked_select: a mask must be bool, not i32");
    refuses(zeros(&[]).nonzero(), "nonzero: an array of rank 0");

    refuses(a.put(&i, 1), "put: index 7 is out of range for 6 elements");
    refuses(a.put(&i, zeros(&[0])), "put: there are no values for 3 indices");
    refuses(a.scatter(&[&i], 1, 0), "scatter: index -4 is out");
    refuses(a.column_mut(1)?.scatter_add(&[&i], 1, 0), "scatter_add: index -4 is out");
    refuses(
        a.masked_assign(i.less(1)?, zeros(&[3, 2]) + 1.0),
        "masked_assign: values of shape [3, 2] do not",
    );
    refuses(
        NDArray::ones([2, 2], DType::F32)?.pull_rows_into(&i, 1, &mut a),
        "pull_rows_into: index -4 is out",
    );
    refuses(i.clone().scatter_add(&[&i], 0.5, 0), "scatter_add: values of f64 cannot be added");
    refuses(NDArray::from_strings(["a"], 1)?.put(&i, "b"), "put: an array of utf8 strings cannot be written");
    assert_eq!(a, zeros(&[3, 2]));
    Ok(())
}

#[test]
fn bad_shapes() -> Result<()> {
    let (a, counts) = (zeros(&[3, 2]), NDArray::from_vec(vec![1, -1], 2)?);
    refuses(NDArray::concat(&[], 0), "concat: at least one array");
    refuses(
        NDArray::concat(&[&a, &a.t()], 0),
        "concat: input 1 has shape [2, 3]; it must match [3, 2] except",
    );
    refuses(NDArray::concat(&[&counts, &NDArray::from_strings(["a"], 1)?], 0), "concat: ");
    refuses(NDArray::stack(&[&a, &a.t()], 0), "stack: input 1 has shape [2, 3]");
    refuses(a.split(2, 0), "split: axis 0 of length 3 does not divide into 2");
    refuses(zeros(&[0]).split(0, 0), "split: ");
    refuses(a.repeat_each(&counts, 1), "repeat_each: the count -1 is negative");
    refuses(zeros(&[0]).pad(&[(1, 0)], Padding::Wrap), "pad: axis 0 of shape [0] is empty");
    refuses(a.pad(&[(1, 1); 3], Padding::Edge), "pad: widths");
    refuses(counts.pad_constant(&[(1, 1)], 0.5), "pad_constant: ");
    refuses(a.sliding_windows(4, 0), "sliding_windows: a window of 4 does not fit");
    refuses(counts.one_hot(2, DType::F32), "one_hot: the label -1 is negative");
    refuses(counts.abs()?.one_hot(1, DType::F32), "one_hot: index 1 is out of range");
    refuses(counts.tril(0), "tril: shape [2] must have at least two axes");
    Ok(())
}

#[test]
fn sizes_that_overflow() -> Result<()> {
    let (a, most) = (zeros(&[3]), usize::MAX);
    let long = zeros(&[]).broadcast_to(1 << 62)?;
    refuses(NDArray::concat(&[&long; 5], 0), "concat: ");
    refuses(a.tile(most), "tile: ");
    refuses(a.repeat(most / 2, 0), "repeat: ");
    refuses(a.repeat_each(NDArray::full(3, i64::MAX, DType::I64)?, 0), "repeat_each: ");
    refuses(a.pad(&[(most, most)], Padding::Edge), "pad: ");
    refuses(NDArray::zeros_padded(3, &[(most, 1)], DType::U8, Order::C), "zeros_padded: ");
    refuses(a.diag(i64::MIN), "diag: ");
    refuses(long.unstack(0), "unstack: ");
    refuses(a.kron(&long), "kron: ");
    refuses(fft::fft(&a, 0, &Options::new().lengths(most)), "fft: ");
    assert_eq!(a.roll(i64::MIN, 0)?, a);
    assert_eq!(zeros(&[2, 2]).triu(i64::MIN)?.tril(i64::MAX)?, zeros(&[2, 2]));
    Ok(())
}

#[test]
fn bad_products_and_transforms() -> Result<()> {
    let a = zeros(&[3, 2]);
    for (subscripts, message) in [
        ("ij", "the subscripts are for 1 operands, not 2"),
        ("ij,jk", "'j' has length 3 in operand 1, of shape [3, 2], but 2 before"),
        ("ii,jk", "'i' has length 2 in operand 0"),
        ("i,jk", "\"i\" does not fit operand 0"),
        ("ij,ké", "'é' is not a letter"),
        ("i..j,kl", "'.' is not a letter"),
        ("ij,kl->i->j", "'-' is not a letter"),
        ("ij,kl->m", "'m' is in the output but in no operand"),
        ("ij,kl->ii", "'i' is in the output twice"),
        ("...j,kl->j", "the output \"j\" needs '...'"),
    ] {
        refuses(NDArray::einsum(subscripts, &[&a, &a]), &format!("einsum: {message}"));
    }
    refuses(
        NDArray::einsum(&",".repeat(64), &[&zeros(&[]); 65]),
        "einsum: 65 operands are over the limit of 64",
    );
    refuses(NDArray::einsum("i", &[&NDArray::from_strings(["a"], 1)?]), "einsum: utf8 strings");
    refuses(a.tensordot(&a, 0, 1), "tensordot: axis 0 of shape [3, 2] and axis 1");
    refuses(a.vecdot(zeros(&[1]), -1), "vecdot: axis -1 must have one length");
    refuses(fft::rfft(a.cast(DType::C64)?, 0, &Options::new()), "rfft: complex64 is not supported");
    refuses(fft::irfft(zeros(&[1]), 0, &Options::new()), "irfft: the signal along axis 0 has length 0");
    refuses(fft::fftn(&a, [0, 1], &Options::new().lengths(4)), "fftn: 2 axes need as many lengths");
    refuses(fft::fftfreq(0, 1.0), "fftfreq: the length 0");
    Ok(())
}
