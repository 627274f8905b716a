//! Every routine of BLAS against the CPU, with random shapes, layouts, forms and conjugations. Values are small
//! whole numbers, so most answers are exact, and what must not be read is NaN.

use std::ffi::c_char;

use nd_array::{Complex, DType, NDArray, Scalar};
use nd_conformance::{Arrangement, Values, arrange, indices, sample};
use nd_cuda_suite::{gpu, is_emulated};
use nd_ops::Matmul;
use nd_ops::blas::{BlasOp, Diagonal, Form, Product, Routine, Side, Storage, Triangle};

use crate::compare::agrees_within;
use crate::subject::twin;

const FULL: [DType; 4] = [DType::F32, DType::F64, DType::C64, DType::C128];
const ALL: [DType; 6] = [DType::F32, DType::F64, DType::C64, DType::C128, DType::F16, DType::BF16];

/// A seeded source of operands of one dtype.
struct Maker {
    dtype: DType,
    random: fastrand::Rng,
}

impl Maker {
    fn each(dtypes: &[DType], count: u64) -> impl Iterator<Item = Self> {
        let seeded = |dtype, seed| Self { dtype, random: fastrand::Rng::with_seed(seed << 8 | dtype as u64) };
        dtypes.iter().flat_map(move |&dtype| (0..count).map(move |seed| seeded(dtype, seed)))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn len(&mut self) -> usize {
        self.pick(&[0, 1, 1, 2, 3, 4, 5, 6, 7, 9])
    }

    /// Never zero, so that any triangle has an inverse.
    fn value(&mut self) -> Complex<f64> {
        let (re, im) = (self.pick(&[-2.0, -1.0, 1.0, 2.0]), self.pick(&[-1.0, 0.0, 1.0]));
        Complex::new(re, if self.dtype.is_complex() { im } else { 0.0 })
    }

    fn factor(&mut self) -> Complex<f64> {
        let other = self.value();
        self.pick(&[Complex::ZERO, Complex::ONE, other, other, other])
    }

    fn array_where(&mut self, shape: &[usize], is_read: impl Fn(&[usize]) -> bool) -> NDArray {
        let element =
            |index: Vec<usize>| if is_read(&index) { self.value().into() } else { Scalar::Float(f64::NAN) };
        let values: Vec<_> = indices(shape).map(element).collect();
        let layouts = &Arrangement::ALL[..if indices(shape).all(|index| is_read(&index)) { 7 } else { 6 }];
        arrange(&values, shape, self.dtype, self.pick(&[layouts, &[Arrangement::C, Arrangement::F]].concat()))
    }

    fn array(&mut self, shape: &[usize]) -> NDArray {
        self.array_where(shape, |_| true)
    }

    /// An operand that is read unless its factor is zero.
    fn scaled(&mut self, shape: &[usize], factor: Complex<f64>) -> NDArray {
        self.array_where(shape, |_| factor != Complex::ZERO)
    }

    /// One triangle of a square matrix, in any storage unless `is_dense`.
    fn triangle(&mut self, side: usize, is_dense: bool, has_diagonal: bool) -> (Form, NDArray) {
        let (triangle, transposed) = (self.pick(&[Triangle::Lower, Triangle::Upper]), self.random.bool());
        let form = |storage| Form { storage, transposed, triangle: Some(triangle) };
        match if is_dense { 0 } else { self.random.usize(..3) } {
            0 => {
                let is_read = |at: &[usize]| {
                    if at[0] == at[1] {
                        has_diagonal
                    } else {
                        (at[0] > at[1]) == (triangle == Triangle::Lower)
                    }
                };
                (Form::dense(triangle), self.array_where(&[side, side], is_read))
            }
            1 => (form(Storage::Packed), self.array(&[side * (side + 1) / 2])),
            _ => {
                let (storage, stored) = self.band([side, side]);
                (form(storage), stored)
            }
        }
    }

    fn band(&mut self, [rows, columns]: [usize; 2]) -> (Storage, NDArray) {
        let (below, above) = (self.random.usize(..4), self.random.usize(..4));
        let is_read = |at: &[usize]| (above..rows + above).contains(&(at[0] + at[1]));
        (Storage::Band { rows, above }, self.array_where(&[below + above + 1, columns], is_read))
    }

    /// Where a square matrix stands, and the shape of the other operands.
    fn side(&mut self, len: usize) -> (Option<Side>, Vec<usize>) {
        match self.pick(&[None, Some(Side::Left), Some(Side::Right)]) {
            None => (None, vec![len]),
            side @ Some(Side::Left) => (side, vec![len, self.len()]),
            side => (side, vec![self.len(), len]),
        }
    }

    #[track_caller]
    fn check(
        &mut self,
        routine: Routine,
        [alpha, beta]: [Complex<f64>; 2],
        inputs: &[&NDArray],
        epsilons: f64,
    ) {
        let conjugate =
            [routine == Routine::Dot && self.random.bool(), self.random.bool(), self.random.bool()];
        let conjugate =
            if matches!(routine, Routine::Swap | Routine::Rotate(_)) { [false; 3] } else { conjugate };
        agrees_within(
            BlasOp { name: "blas", routine, alpha: alpha.into(), beta: beta.into(), conjugate },
            inputs,
            epsilons,
        );
    }
}

#[test]
fn level_1_agrees_with_the_cpu() {
    for mut maker in Maker::each(&ALL, 16) {
        let (len, alpha, plain) =
            (maker.pick(&[0, 1, 2, 7, 33, 300]), maker.factor(), [Complex::ONE, Complex::ZERO]);
        let (x, y, unless_unused) = (maker.array(&[len]), maker.array(&[len]), maker.scaled(&[len], alpha));
        let with_nan = maker.array_where(&[len + 3], |at| at[0] % 5 != 2);
        for routine in [
            Routine::Copy,
            Routine::Swap,
            Routine::Dot,
            Routine::Rotate([[0; 2]; 2].map(|row| row.map(|_| maker.value()))),
        ] {
            maker.check(routine, plain, &[&x, &y], 0.0);
        }
        maker.check(Routine::Axpy, [alpha; 2], &[&y, &unless_unused], 0.0);
        for x in [&x, &with_nan] {
            maker.check(Routine::Scale, [alpha; 2], &[x], 0.0);
            maker.check(Routine::Norm, plain, &[x], 4.0);
            maker.check(Routine::AbsoluteSum, plain, &[x], 0.0);
            if !x.is_empty() {
                maker.check(Routine::Largest, plain, &[x], 0.0);
            }
        }
    }
}

#[test]
fn general_products_agree_with_the_cpu() {
    for mut maker in Maker::each(&ALL, 40) {
        let ([m, n, k], factors @ [alpha, beta]) =
            ([0; 3].map(|_| maker.len()), [0; 2].map(|_| maker.factor()));
        let [first, second] = [0; 2].map(|_| maker.pick(&[[2, 3], [1, 3], [2, 1], [1, 1]]));
        let cases: [(Product, [&[usize]; 3]); 4] = [
            (Product::Matrices, [&[m, n], &[m, k], &[k, n]]),
            (Product::MatrixVector, [&[m], &[m, k], &[k]]),
            (Product::Outer, [&[m, n], &[m], &[n]]),
            (Product::Batch, [&[2, 3, m, n], &[first[0], first[1], m, k], &[second[1], k, n]]),
        ];
        for (product, [c, a, b]) in cases {
            let (c, a, b) = (maker.scaled(c, beta), maker.scaled(a, alpha), maker.array(b));
            maker.check(Routine::General(product), factors, &[&c, &a, &b], 0.0);
        }
    }
}

#[test]
fn band_and_symmetric_products_agree_with_the_cpu() {
    for mut maker in Maker::each(&FULL, 100) {
        let ([m, n], factors @ [alpha, beta]) = ([0; 2].map(|_| maker.len()), [0; 2].map(|_| maker.factor()));
        let ((storage, a), transposed) = (maker.band([m, n]), maker.random.bool());
        let [rows, columns] = if transposed { [n, m] } else { [m, n] };
        let (y, x) = (maker.scaled(&[rows], beta), maker.scaled(&[columns], alpha));
        maker.check(Routine::Band(Form { storage, transposed, triangle: None }), factors, &[&y, &a, &x], 0.0);

        let ((side, shape), hermitian) = (maker.side(n), maker.random.bool());
        let ((form, a), c, b) = (
            maker.triangle(n, side.is_some(), true),
            maker.scaled(&shape, beta),
            maker.scaled(&shape, alpha),
        );
        maker.check(Routine::Symmetric { form, hermitian, side }, factors, &[&c, &a, &b], 0.0);
    }
}

#[test]
fn triangular_routines_agree_with_the_cpu() {
    for mut maker in Maker::each(&FULL, 200) {
        let (n, solve, diagonal) =
            (maker.len(), maker.random.bool(), maker.pick(&[Diagonal::Unit, Diagonal::NonUnit]));
        let ((side, shape), alpha) = (maker.side(n), maker.factor());
        let ((form, a), b) =
            (maker.triangle(n, side.is_some(), diagonal == Diagonal::NonUnit), maker.scaled(&shape, alpha));
        maker.check(
            Routine::Triangular { form, diagonal, solve, side },
            [alpha; 2],
            &[&b, &a],
            if solve { 200.0 } else { 0.0 },
        );
    }
}

#[test]
fn rank_updates_agree_with_the_cpu() {
    for mut maker in Maker::each(&FULL, 150) {
        let (n, rank, hermitian, terms) =
            (maker.len(), maker.pick(&[1, 2, 2]), maker.random.bool(), maker.pick(&[1, 2]));
        let real_if = |condition: bool, value: Complex<f64>| if condition { value.re.into() } else { value };
        let alpha = real_if(hermitian && terms == 1, maker.factor());
        let beta = if rank == 1 { Complex::ONE } else { real_if(hermitian, maker.factor()) };
        let (mut form, mut c) = maker.triangle(n, rank == 2, beta != Complex::ZERO);
        while matches!(form.storage, Storage::Band { .. }) {
            (form, c) = maker.triangle(n, false, true);
        }
        let shape = &[n, maker.len()][..rank];
        let (a, b) = (maker.scaled(shape, alpha), maker.array(shape));
        maker.check(
            Routine::RankUpdate { form, hermitian, rank },
            [alpha, beta],
            &[&c, &a, &b][..=terms],
            0.0,
        );
    }
}

#[test]
fn long_rows_are_shared_by_a_block() {
    let mut maker = Maker::each(&[DType::F32], 1).next().unwrap();
    let (y, a, x) = (maker.array(&[2]), maker.array(&[1200, 2]), maker.array(&[1100]));
    let form = Form { storage: Storage::Band { rows: 1100, above: 1 }, transposed: true, triangle: None };
    maker.check(Routine::Band(form), [Complex::ONE; 2], &[&y, &a, &x], 0.0);
}

#[test]
fn integer_products_wrap_and_span_tiles() {
    for (turn, dtype) in [DType::Bool, DType::I8, DType::U16, DType::I32, DType::I64].into_iter().enumerate()
    {
        let kind = if dtype == DType::Bool { Values::Small } else { Values::Extreme };
        let depth = if dtype == DType::Bool { 3 } else { 35 };
        let a = sample(&[2, 33, depth], dtype, Arrangement::nth(turn), kind, 1);
        agrees_within(Matmul, &[&a, &sample(&[depth, 65], dtype, Arrangement::nth(turn + 1), kind, 2)], 0.0);
    }
}

#[test]
fn halves_are_summed_in_f32() {
    for dtype in [DType::F16, DType::BF16] {
        let ones = NDArray::ones([2, 3000], dtype).unwrap();
        agrees_within(Matmul, &[&ones, &ones.t()], 0.0);
    }
}

/// Only the emulated driver counts its calls.
#[test]
fn transposes_padding_and_batches_cost_one_call_and_no_wait() {
    if !is_emulated() {
        return;
    }
    // SAFETY: this is its type, and it only reads the name.
    let count = unsafe { nd_cuda_suite::hook::<extern "C" fn(*const c_char) -> u64>("emulator_count") };
    let names = [c"launches", c"device_copies", c"synchronisations", c"library_calls"];
    let counts = || names.map(|name| count(name.as_ptr()));
    let layouts = [Arrangement::C, Arrangement::F, Arrangement::Offset];
    let shapes: [[&[usize]; 2]; 3] = [[&[5, 7], &[7, 3]], [&[5, 7], &[7]], [&[4, 5, 7], &[7, 3]]];
    for (number, ([a, b], turn)) in
        shapes.into_iter().flat_map(|shapes| (0..9).map(move |turn| (shapes, turn))).enumerate()
    {
        let first = if a.len() == 3 && turn % 3 == 1 { Arrangement::C } else { layouts[turn % 3] };
        let [a, b] = [(a, first), (b, layouts[turn / 3])].map(|(shape, layout)| {
            twin(gpu(), &sample(shape, DType::F32, layout, Values::Small, 1)).unwrap()
        });
        let before = counts();
        let _result = gpu().compute(Matmul, &[&a, &b]).unwrap();
        let spent: Vec<_> = counts().iter().zip(before).map(|(after, before)| after - before).collect();
        // The first product may have made the handle.
        assert!(spent[..3] == [0; 3] && (spent[3] == 1 || number == 0), "{spent:?} for {a:?} and {b:?}");
    }
}
