//! The decompositions: against the CPU where the answer is unique, by residuals where it is not, and their errors.

use nd_array::{DType, ErrorKind, NDArray, Scalar, array, s};
use nd_conformance::{Arrangement, Values, arrange, indices, sample};
use nd_cuda_suite::is_emulated;
use nd_ops::blas::{Diagonal, Triangle};
use nd_ops::decompose::Basis;
use nd_ops::decompose::DecomposeOp::{self, *};

use crate::compare::{agrees_within, fails_alike, numbers, results};
use crate::subject::subject;

const DTYPES: [DType; 4] = [DType::F32, DType::F64, DType::C64, DType::C128];
const SOLVE: DecomposeOp = Solve { strict: true };

/// Each dtype with a layout that changes as `turn` does.
fn cases(turn: usize) -> impl Iterator<Item = (DType, Arrangement)> {
    DTYPES.into_iter().enumerate().map(move |(number, dtype)| (dtype, Arrangement::ALL[(turn + number) % 6]))
}

/// Matrices with no symmetry and `boost` times the row's number added to the diagonal, times `scale`. What
/// `is_read` rejects is NaN.
fn matrices(
    shape: &[usize],
    (dtype, layout): (DType, Arrangement),
    [boost, scale]: [f64; 2],
    is_read: impl Fn(usize, usize) -> bool,
) -> NDArray {
    let drawn = numbers(&sample(shape, dtype, Arrangement::C, Values::Ordinary, shape.len() as u64));
    let element = |(at, value): (Vec<usize>, nd_array::Complex<f64>)| match at[at.len() - 2..] {
        [i, j] if is_read(i, j) => {
            Scalar::from((value + if i == j { boost * (i + 1) as f64 } else { 0.0 }) * scale)
        }
        _ => Scalar::Float(f64::NAN),
    };
    arrange(&indices(shape).zip(drawn).map(element).collect::<Vec<_>>(), shape, dtype, layout)
}

fn plain(shape: &[usize], case: (DType, Arrangement)) -> NDArray {
    matrices(shape, case, [0.0, 1.0], |_, _| true)
}

fn wide(array: &NDArray) -> NDArray {
    array.cast(DType::C128).unwrap()
}

fn adjoint(array: &NDArray) -> NDArray {
    wide(array).swap_axes(-2, -1).unwrap().conj().unwrap()
}

#[track_caller]
fn assert_product(left: &NDArray, right: &NDArray, wanted: &NDArray, dtype: DType) {
    let size = |array: NDArray| array.norm_max(..).unwrap().item::<f64>().unwrap();
    let error = size(wide(left).matmul(wide(right)).unwrap() - wide(wanted));
    let epsilon = if dtype.real() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    assert!(error <= 100.0 * epsilon * size(wide(wanted)), "{dtype} {:?} is off by {error}", wanted.shape());
}

#[track_caller]
fn assert_orthonormal_columns(q: &NDArray) {
    assert_product(&adjoint(q), q, &NDArray::eye(q.shape()[q.rank() - 1], q.dtype()).unwrap(), q.dtype());
}

const OBLONG: [&[usize]; 8] =
    [&[1, 1], &[7, 4], &[3, 8], &[2, 3, 5, 5], &[2, 9, 2], &[2, 2, 6], &[3, 0], &[2, 0, 3]];
const SQUARE: [&[usize]; 6] = [&[1, 1], &[6, 6], &[2, 3, 4, 4], &[19, 19], &[2, 0, 0], &[0, 3, 3]];

#[test]
fn lu_and_determinants_agree_with_the_cpu() {
    for (turn, shape) in OBLONG.into_iter().enumerate() {
        cases(turn).for_each(|case| agrees_within(Lu, &[&plain(shape, case)], 100.0));
    }
    for (turn, shape) in SQUARE.into_iter().enumerate() {
        cases(turn).for_each(|case| agrees_within(Determinant, &[&plain(shape, case)], 1000.0));
    }
    let singular = array![[1.0, 2.0, 0.0], [2.0, 4.0, 0.0], [4.0, 8.0, 1.0]];
    [Lu, Determinant].into_iter().for_each(|op| agrees_within(op, &[&singular], 0.0));
    // The logarithm is right though the determinant overflows.
    agrees_within(
        Determinant,
        &[&matrices(&[3, 3], (DType::F64, Arrangement::C), [9.0, 1e305], |_, _| true)],
        4.0,
    );
}

#[test]
fn solutions_agree_with_the_cpu() {
    let shapes: [[&[usize]; 2]; 6] = [
        [&[5, 5], &[5]],
        [&[5, 5], &[5, 3]],
        [&[3, 4, 4], &[4]],
        [&[4, 4], &[2, 4, 3]],
        [&[2, 1, 3, 3], &[4, 3, 2]],
        [&[1, 1], &[1, 0]],
    ];
    for (turn, [a, b]) in shapes.into_iter().enumerate() {
        for case @ (dtype, _) in cases(turn) {
            let b = sample(b, dtype, Arrangement::nth(turn + 3), Values::Ordinary, 5);
            agrees_within(SOLVE, &[&plain(a, case), &b], 2000.0);
            for (triangle, diagonal) in [
                (Triangle::Lower, Diagonal::NonUnit),
                (Triangle::Upper, Diagonal::NonUnit),
                (Triangle::Upper, Diagonal::Unit),
                (Triangle::Lower, Diagonal::Unit),
            ] {
                let is_read = |i, j| {
                    if i == j {
                        diagonal == Diagonal::NonUnit
                    } else {
                        (i > j) == (triangle == Triangle::Lower)
                    }
                };
                agrees_within(
                    SolveTriangular(triangle, diagonal),
                    &[&matrices(a, case, [9.0, 1.0], is_read), &b],
                    100.0,
                );
            }
        }
    }
}

#[test]
fn hermitian_matrices_are_read_from_one_triangle() {
    for (turn, shape) in SQUARE.into_iter().enumerate() {
        for (case, triangle) in
            cases(turn).flat_map(|case| [(case, Triangle::Lower), (case, Triangle::Upper)])
        {
            let a =
                matrices(shape, case, [40.0, 1.0], |i, j| i == j || (i > j) == (triangle == Triangle::Lower));
            agrees_within(Cholesky(triangle), &[&a], 20.0);
            [false, true]
                .into_iter()
                .for_each(|vectors| agrees_within(Eigh { triangle, vectors }, &[&a], 50.0));
        }
    }
}

#[test]
fn qr_and_svd_rebuild_the_matrix() {
    for (turn, shape) in OBLONG.into_iter().enumerate() {
        for (case @ (dtype, _), basis) in
            cases(turn).flat_map(|case| [(case, Basis::Thin), (case, Basis::Full)])
        {
            let (a, k) = (plain(shape, case), shape[shape.len() - 2].min(shape[shape.len() - 1]));
            let [r, q] = &results(&subject(), &Qr(basis).into(), &[&a]).unwrap()[..] else { panic!() };
            assert_product(q, r, &a, dtype);
            assert_orthonormal_columns(q);
            let mut below =
                indices(r.shape()).zip(numbers(r)).filter(|(at, _)| at[at.len() - 2] > at[at.len() - 1]);
            assert!(below.all(|(_, value)| value.norm() == 0.0));
            assert_eq!(
                results(&subject(), &Qr(Basis::None).into(), &[&a]).unwrap()[0],
                *r.slice(s![..., ..k, ..]).unwrap()
            );

            let [values, u, vt] = &results(&subject(), &Svd(basis).into(), &[&a]).unwrap()[..] else {
                panic!()
            };
            let scaled = &u.slice(s![..., ..k]).unwrap() * &values.expand_dims(-2).unwrap();
            assert_product(&scaled, &vt.slice(s![..., ..k, ..]).unwrap(), &a, dtype);
            assert_orthonormal_columns(u);
            assert_orthonormal_columns(&vt.swap_axes(-2, -1).unwrap());
            agrees_within(Svd(if basis == Basis::Thin { basis } else { Basis::None }), &[&a], 200.0);
        }
    }
}

#[test]
fn long_singular_vectors_are_turned_by_a_block() {
    for shape in [[700, 3], [3, 700]] {
        agrees_within(Svd(Basis::Thin), &[&plain(&shape, (DType::C128, Arrangement::C))], 200.0);
    }
}

#[test]
fn eigenvectors_have_small_residuals_and_the_cpus_phase() {
    for (turn, shape) in SQUARE[..4].iter().enumerate() {
        for case @ (dtype, _) in cases(turn) {
            let (a, n) = (plain(shape, case), shape[shape.len() - 1]);
            let [values, vectors] = &results(&subject(), &Eig { vectors: true }.into(), &[&a]).unwrap()[..]
            else {
                panic!()
            };
            assert_product(&a, vectors, &(vectors * &values.expand_dims(-2).unwrap()), dtype);
            for vector in numbers(&vectors.swap_axes(-2, -1).unwrap()).chunks(n) {
                let largest = vector.iter().max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap();
                assert!((largest - largest.norm()).norm() < 1e-5, "{largest}");
                assert!((vector.iter().map(|value| value.norm_sqr()).sum::<f64>() - 1.0).abs() < 1e-5);
            }
            let alone = numbers(&results(&subject(), &Eig { vectors: false }.into(), &[&a]).unwrap()[0]);
            assert!(
                numbers(values).iter().all(|value| alone.iter().any(|other| (value - other).norm() < 1e-3))
            );
        }
    }
}

#[test]
fn matrices_near_overflow_and_underflow_are_scaled() {
    for (dtype, scale) in
        [(DType::F32, 1e35), (DType::C64, 1e-36), (DType::F64, 1e-305), (DType::C128, 1e303)]
    {
        let a = matrices(&[2, 4, 4], (dtype, Arrangement::Offset), [20.0, scale], |_, _| true);
        for op in
            [Cholesky(Triangle::Upper), Svd(Basis::None), Eigh { triangle: Triangle::Lower, vectors: false }]
        {
            agrees_within(op, &[&a], 50.0);
        }
        agrees_within(SOLVE, &[&a, &a.slice(s![1, .., ..2]).unwrap()], 50.0);
        let [order, l, u] = &results(&subject(), &Lu.into(), &[&a]).unwrap()[..] else { panic!() };
        assert_eq!(*order, array![[0_i64, 1, 2, 3], [0, 1, 2, 3]]);
        assert_product(l, u, &a, dtype);
        let [r, q] = &results(&subject(), &Qr(Basis::Thin).into(), &[&a]).unwrap()[..] else { panic!() };
        assert_product(q, r, &a, dtype);
    }
}

#[test]
fn bad_matrices_give_the_cpus_errors() {
    let upper = SolveTriangular(Triangle::Upper, Diagonal::NonUnit);
    for case @ (dtype, _) in cases(0) {
        let good = matrices(&[2, 2, 5, 5], case, [40.0, 1.0], |_, _| true);
        let (mut singular, b) = (good.clone(), good.slice(s![0, 0]).unwrap().try_clone().unwrap());
        singular.slice_mut(s![1, .., .., 3]).unwrap().fill(0).unwrap();
        [SOLVE, upper].into_iter().for_each(|op| fails_alike(op, &[&singular, &b]));
        fails_alike(Cholesky(Triangle::Lower), &[&singular]);
        agrees_within(Solve { strict: false }, &[&singular, &b], 50.0);

        for value in [f64::NAN, f64::NEG_INFINITY] {
            let mut bad = good.clone();
            [[1, 0, 1, 3], [1, 0, 2, 2], [1, 1, 0, 0]].into_iter().for_each(|at| bad.set(at, value).unwrap());
            let eigh = Eigh { triangle: Triangle::Upper, vectors: true };
            for op in
                [Lu, Determinant, Cholesky(Triangle::Upper), Qr(Basis::Full), eigh, Eig { vectors: true }]
            {
                fails_alike(op, &[&bad]);
            }
            fails_alike(Svd(Basis::Thin), &[&bad.slice(s![..., ..2, ..]).unwrap()]);
            for op in [SOLVE, Solve { strict: false }, upper] {
                fails_alike(op, &[&bad, &b]);
                fails_alike(op, &[&b, &bad]);
            }
        }
        let huge =
            NDArray::full([2, 2], if dtype.real() == DType::F32 { 3e38 } else { 1.7e308 }, dtype).unwrap();
        [Svd(Basis::Thin), Qr(Basis::None), Eig { vectors: false }]
            .into_iter()
            .for_each(|op| fails_alike(op, &[&huge]));
    }
    fails_alike(SOLVE, &[&array![[1e-200]], &array![1e200]]);
}

/// Only the emulated library can be made to fail.
#[test]
fn what_the_library_reports_is_an_error() {
    if !is_emulated() {
        return;
    }
    // SAFETY: this is its type.
    let plant = unsafe { nd_cuda_suite::hook::<extern "C" fn(u32, i32)>("emulator_plant_info") };
    let a = plain(&[3, 4, 4], (DType::F64, Arrangement::C));
    for op in [Svd(Basis::Thin), Eigh { triangle: Triangle::Lower, vectors: true }, Eig { vectors: false }] {
        plant(1, 2);
        let error = results(&subject(), &op.into(), &[&a]).unwrap_err();
        assert_eq!(
            (error.kind(), &*error.to_string()),
            (ErrorKind::Numerical, "at batch index [1]: the iteration did not converge")
        );
    }
    // The second half of the routines are those that form `q`, or substitute.
    for (op, inputs, skipped) in
        [(Qr(Basis::Thin), 1, 2), (Qr(Basis::Thin), 1, 5), (SOLVE, 2, 2), (SOLVE, 2, 5)]
    {
        plant(skipped, -4);
        let error = results(&subject(), &op.into(), &[&a, &a][..inputs]).unwrap_err();
        assert_eq!(error.to_string(), "at batch index [2]: cuSOLVER refused its argument 4");
    }
}
