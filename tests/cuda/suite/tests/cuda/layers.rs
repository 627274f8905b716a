//! What the conformance suite leaves out of the layers, the sparse ops and the Fourier transforms: the paths of
//! large arrays, mixed dtypes, hard values and errors.

use nd_array::{DType, ErrorKind, NDArray, array};
use nd_conformance::{Arrangement, Values, sample};
use nd_cuda::Tuning;
use nd_ops::Reduction;
use nd_ops::fft::{FftOp, Fourier};
use nd_ops::nn::{NnOp, Slide, Window};
use nd_ops::sparse::SparseOp;

use crate::compare::{agrees_within, fails_alike, results, specialise, tabulate};
use crate::subject::subject;

fn drawn(shape: &[usize], dtype: DType, turn: usize) -> NDArray {
    sample(shape, dtype, Arrangement::nth(turn), Values::Small, turn as u64)
}

#[test]
fn convolutions_are_unfolded_in_pieces() {
    let slides = [
        Slide { size: 3, stride: 2, dilation: 1, before: 1, after: 1 },
        Slide { size: 1, stride: 1, dilation: 1, before: 0, after: 0 },
    ];
    let cases = [DType::F32, DType::BF16].into_iter().flat_map(|dtype| slides.map(|slide| (dtype, slide)));
    for (turn, ((dtype, slide), channels_last)) in
        cases.flat_map(|case| [(case, false), (case, true)]).enumerate()
    {
        let (window, groups) = (|| Window { slides: [slide].into(), channels_last }, 2);
        let shape =
            |channels: usize, len: usize| if channels_last { [3, len, channels] } else { [3, channels, len] };
        let windows = if slide.size == 1 { 7 } else { 4 };
        let (x, gradient) = (drawn(&shape(10, 7), dtype, turn), drawn(&shape(4, windows), dtype, turn + 1));
        // Large enough that sums are not exact in bf16.
        let (weights, bias) = (drawn(&[4, 5, slide.size], dtype, turn + 2) * 37.0, drawn(&[4], dtype, turn));
        for channels in [0, 2, 10] {
            Tuning {
                unfolded_bytes: channels * groups * slide.size * windows * dtype.size(),
                ..Tuning::current()
            }
            .set();
            agrees_within(NnOp::Conv { window: window(), groups }, &[&x, &weights, &bias], 0.0);
            let backward = NnOp::ConvInputGradient { window: window(), groups, shape: x.shape().into() };
            agrees_within(backward, &[&gradient, &weights], 0.0);
            agrees_within(
                NnOp::ConvWeightGradient { window: window(), groups },
                &[&gradient, &(&x * 37.0)],
                0.0,
            );
        }
    }
}

/// Odd lengths and layouts must still take the plain path.
#[test]
fn large_norms_and_dropout_load_16_bytes_at_a_time() {
    specialise();
    let cases: [(&[usize], usize, DType); 6] = [
        (&[5, 3, 6, 44], 1, DType::F16),
        (&[3, 7, 9, 24], 3, DType::F16),
        (&[150, 4], 1, DType::F32),
        (&[3, 2, 12], 1, DType::F32),
        (&[3, 2, 7], 1, DType::F32),
        (&[2, 5, 6], 2, DType::F64),
    ];
    for (shape, axis, dtype) in cases {
        let [x, gradient] = [1, 2].map(|seed| sample(shape, dtype, Arrangement::C, Values::Ordinary, seed));
        let [scale, other] = [1, 2].map(|turn| drawn(&[shape[axis]], dtype.working(), turn));
        let (variance, epsilon, epsilons) =
            (&scale * &scale, 0.5, if dtype.size() == 2 { 1.0 } else { 16.0 });
        agrees_within(NnOp::BatchNorm { axis, epsilon, training: true }, &[&x, &scale, &other], epsilons);
        let op = NnOp::BatchNormGradient { axis, epsilon, training: true };
        agrees_within(op, &[&gradient, &x, &scale, &other, &variance], 8.0 * epsilons);
    }
    let (x, scale) = (drawn(&[70, 8], DType::F32, 0), drawn(&[8], DType::F32, 0));
    for turn in 0..Arrangement::ALL.len() {
        agrees_within(
            NnOp::LayerNormGradient { epsilon: 0.5 },
            &[&drawn(&[70, 8], DType::F32, turn), &x, &scale],
            16.0,
        );
    }
    let x = sample(&[9, 8], DType::F16, Arrangement::C, Values::Extreme, 0);
    agrees_within(NnOp::Dropout { scale: 1.0 / 0.7 }, &[&x, &drawn(&[9, 8], DType::Bool, 0)], 0.0);
}

#[test]
fn statistics_keep_their_digits_far_from_zero() {
    let (x, ones) = (array![[20001.0_f32, 20002.0, 20003.0]], array![1.0_f32, 1.0, 1.0]);
    agrees_within(NnOp::LayerNorm { epsilon: 1e-5 }, &[&x, &ones, &(&ones * 0.0)], 4.0);
    let (op, one) = (NnOp::BatchNorm { axis: 1, epsilon: 1e-5, training: true }, array![1.0_f32]);
    let results = results(&subject(), &op.into(), &[&x.t(), &one, &(&one * 0.0)]).unwrap();
    assert!(results[0].all_close(array![[-1.224_736_f32], [0.0], [1.224_736]], 1e-6, 0.0).unwrap());
    assert_eq!(results[1..], [array![20002.0_f32], array![2.0_f32 / 3.0]]);
}

#[test]
fn half_data_takes_gradients_and_labels_of_f32() {
    let (x, scale) = (drawn(&[6, 5], DType::F16, 0), drawn(&[5], DType::F32, 0));
    let (gradient, variance) = (drawn(&[6, 5], DType::F32, 1) * 1.001, &scale * &scale);
    agrees_within(NnOp::LayerNormGradient { epsilon: 0.5 }, &[&gradient, &x, &scale], 8.0);
    let op = NnOp::BatchNormGradient { axis: 1, epsilon: 0.5, training: true };
    agrees_within(op, &[&gradient, &x, &scale, &scale, &variance], 8.0);
    agrees_within(NnOp::CrossEntropy { axis: 1, soft: true }, &[&x, &gradient.abs().unwrap()], 8.0);
}

#[test]
fn cross_entropy_refuses_bad_labels_and_takes_infinite_logits() {
    let (logits, ones) = (array![[0.0, f64::NEG_INFINITY, 800.0], [1.0, 2.0, 3.0]], array![[1.0], [1.0]]);
    agrees_within(
        NnOp::CrossEntropy { axis: 1, soft: true },
        &[&logits, &array![[0.5, 0.0, 0.5], [0.0, 1.0, 0.0]]],
        4.0,
    );
    let soft = |bad: f64| (true, array![[0.0, 0.0, 1.0], [0.5, bad, 0.5]]);
    let hard =
        [array![[0_i32], [3]], array![[-1_i8], [0]], array![[0], [u64::MAX]]].map(|labels| (false, labels));
    for (soft, labels) in hard.into_iter().chain([-0.25, f64::NAN, f64::INFINITY].map(soft)) {
        fails_alike(NnOp::CrossEntropy { axis: 1, soft }, &[&logits, &labels]);
        fails_alike(NnOp::CrossEntropyGradient { axis: 1, soft }, &[&ones, &logits, &labels]);
    }
}

#[test]
fn sparse_extremes_count_the_zeros_that_are_not_stored() {
    let (starts, columns) = (array![0_i32, 3, 4, 4, 7], array![0_i32, 1, 2, 0, 0, 1, 2]);
    for (turn, dtype) in
        [DType::F32, DType::C128, DType::I64, DType::U64].into_iter().cycle().take(12).enumerate()
    {
        let values = sample(
            &[7],
            dtype,
            Arrangement::C,
            if dtype.is_complex() { Values::Small } else { Values::Extreme },
            turn as u64,
        );
        for (kind, per_row) in
            [Reduction::Min, Reduction::Max].into_iter().flat_map(|kind| [(kind, true), (kind, false)])
        {
            agrees_within(SparseOp::Reduce { kind, width: 3, per_row }, &[&starts, &columns, &values], 0.0);
        }
    }
    for dtype in [DType::Bool, DType::F16] {
        agrees_within(SparseOp::Transpose { width: 3 }, &[&starts, &columns, &drawn(&[7], dtype, 0)], 0.0);
    }
}

#[test]
fn a_sparse_solution_is_refused() {
    let inputs = [&array![0_i64, 1], &array![0_i64], &array![2.0], &array![[4.0]]];
    assert_eq!(
        results(&subject(), &SparseOp::Solve.into(), &inputs).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
}

#[test]
fn a_sparse_row_is_shared_by_a_block() {
    let (starts, columns) = (array![0_i64, 3000, 3001], tabulate(&[3001], DType::I64, |at| at % 3000));
    let (values, x) = (drawn(&[3001], DType::F32, 0), drawn(&[3000], DType::F32, 0));
    agrees_within(
        SparseOp::DenseProduct { width: 3000, transposed: false },
        &[&starts, &columns, &values, &x],
        0.0,
    );
}

#[test]
fn an_inverse_real_transform_keeps_its_input() {
    let spectrum = drawn(&[2, 5], DType::C64, 0);
    let (gpu, op) = (subject().gpu, FftOp { kind: Fourier::RealInverse, axis: 1, len: 8, scale: 1.0 });
    let there = gpu.upload(spectrum.tensor()).unwrap();
    gpu.compute(op, &[&there]).unwrap();
    assert_eq!(gpu.download::<nd_array::Complex<f32>>(&there).unwrap(), spectrum.to_vec().unwrap());
}
