//! Products of matrices that have no symmetry.

use nd_array::{Check, DType, NDArray, Order, Result, array, checked, s};
use nd_linalg::blas::{self, BandMatrix, Diagonal, Triangle};
use nd_ops::profile::{Activity, Profiler};

use crate::model::{ALL_DTYPES, FULL_DTYPES, Maker, Model, NAN, Value, maybe_conj};

const SIZES: [usize; 9] = [0, 1, 2, 3, 8, 17, 40, 67, 150];

#[test]
fn gemm_gemv_and_ger() -> Result<()> {
    for mut make in Maker::each(&ALL_DTYPES, 150) {
        let (name, [mut n, mut k]) =
            (make.pick(&["gemm", "gemv", "ger"]), [(); 2].map(|()| make.pick(&SIZES)));
        let (m, alpha, mut beta) = (make.pick(&SIZES), make.factor(), make.factor());
        match name {
            "gemv" => n = 1,
            "ger" => (k, beta) = (1, Value::ONE),
            _ => {}
        }
        let (left, right, old) = (make.model(m, k), make.model(k, n), make.model(m, n).unless_unused(beta));
        let conjugate = [make.flip(), make.flip()];
        let expected =
            left.conj_if(conjugate[0]).times(&right.conj_if(conjugate[1])).mixed(alpha, beta, &old);
        let (left, right) = (left.unless_unused(alpha), right.unless_unused(alpha));
        let (a, b, mut c) = match name {
            "gemm" => (make.array(&left, 2), make.array(&right, 2), make.array(&old, 2)),
            "gemv" => (make.array(&left, 2), make.array(&right, 1), make.array(&old, 1)),
            _ => (make.array(&left, 1), make.array(&right.t(), 1), make.array(&old, 2)),
        };
        maybe_conj!(conjugate[0], a => maybe_conj!(conjugate[1], b => match name {
            "gemm" => blas::gemm(alpha, a, b, beta, &mut c)?,
            "gemv" => blas::gemv(alpha, a, b, beta, &mut c)?,
            _ => blas::ger(alpha, a, b, &mut c)?,
        }));
        expected.assert_is(&c, &format!("{name} {m}x{n}x{k} {conjugate:?} {alpha} {beta}"));
    }
    Ok(())
}

#[test]
fn gbmv_and_band_storage() -> Result<()> {
    for mut make in Maker::each(&FULL_DTYPES, 150) {
        let [rows, columns] = [(); 2].map(|()| make.pick(&SIZES));
        let [below, above] = [(); 2].map(|()| make.pick(&[0, 1, 2, 15, 200]));
        let is_inside = |i: usize, j: usize| i <= j + below && j <= i + above;
        let mut model =
            make.model(rows, columns).map(|i, j, value| if is_inside(i, j) { value } else { Value::ZERO });
        let mut a = if make.flip() {
            let dense = model.map(|i, j, value| if is_inside(i, j) { value } else { NAN });
            BandMatrix::from_dense(make.array(&dense, 2), below, above)?
        } else {
            let row_of = |stored: usize, j: usize| (stored + j).checked_sub(above).filter(|i| *i < rows);
            let stored =
                Model::new(below + above + 1, columns, |r, j| row_of(r, j).map_or(NAN, |i| model.at(i, j)));
            let band = BandMatrix::new(make.array(&stored, 2), rows, above)?;
            assert_eq!((band.bandwidths(), band.t().bandwidths()), ([below, above], [above, below]));
            band
        };
        if make.flip() {
            (model, a) = (model.t(), a.t());
        }
        assert_eq!((a.shape(), a.dtype()), ([model.rows, model.columns], make.dtype));
        model.assert_is(&a.to_dense()?, "to_dense");

        let (alpha, beta, conjugate) = (make.factor(), make.factor(), make.flip());
        let (input, old) = (make.model(model.columns, 1), make.model(model.rows, 1).unless_unused(beta));
        let (x, mut y) = (make.array(&input.unless_unused(alpha), 1), make.array(&old, 1));
        maybe_conj!(conjugate, a => blas::gbmv(alpha, a, &x, beta, &mut y)?);
        let case = format!("gbmv {rows}x{columns} {below} {above} {conjugate}");
        model.conj_if(conjugate).times(&input).mixed(alpha, beta, &old).assert_is(&y, &case);
    }
    Ok(())
}

#[test]
fn a_batch_broadcasts_to_its_output() -> Result<()> {
    for mut make in Maker::each(&ALL_DTYPES, 3) {
        let (alpha, beta) = (make.factor(), make.factor());
        let [a, b, old] = [[2 * 4, 5], [3 * 5, 6], [2 * 3 * 4, 6]].map(|[rows, columns]| {
            let model = make.model(rows, columns);
            make.array(&model, 2)
        });
        let (a, b, old) = (a.reshape([2, 1, 4, 5])?, b.reshape([3, 5, 6])?, old.reshape([2, 3, 4, 6])?);
        let mut c = old.dup(Order::F)?;
        blas::gemm_batched(alpha, blas::conj(&a), &b, beta, &mut c)?;
        for (i, j) in (0..2).flat_map(|i| (0..3).map(move |j| (i, j))) {
            let mut one = old.slice(s![i, j])?.dup(Order::C)?;
            blas::gemm(alpha, blas::conj(a.slice(s![i, 0])?), b.slice(s![j])?, beta, &mut one)?;
            assert_eq!(*c.slice(s![i, j])?, one);
        }
    }
    Ok(())
}

#[test]
fn inputs_promote_to_the_output() -> Result<()> {
    let mut y = array![0.5, 0.25];
    blas::gemv(2, array![[1_i32, 2], [3, 4]], array![1.0_f32, -1.5], 1, &mut y)?;
    assert_eq!(y, array![-3.5, -5.75]);
    blas::axpy(1, array![1_u8, 2], &mut y)?;
    assert_eq!(blas::dot(&y, array![true, true])?.item::<f64>()?, -6.25);
    Ok(())
}

#[test]
fn awkward_operands() -> Result<()> {
    let mut z = NDArray::full([3, 2], -1, DType::F64)?.dup(Order::F)?;
    blas::gemv(1, array![[1.0, 2.0], [3.0, 4.0]], array![5.0, 6.0], 0, z.row_mut(1)?)?;
    assert_eq!(z, array![[-1.0, -1.0], [17.0, 39.0], [-1.0, -1.0]]);

    let mut y = array![f64::NAN];
    blas::gemv(1, array![[2.0], [3.0], [4.0]].t(), array![1.0, 10.0, 100.0], 0, &mut y)?;
    assert_eq!(y, array![432.0]);

    // The output shares its storage with both inputs until it is written.
    let a = array![[1.0, 2.0], [5.0, 7.0]];
    let mut c = a.clone();
    blas::gemm(1, &a, a.t(), 1, &mut c)?;
    assert_eq!((a, c), (array![[1.0, 2.0], [5.0, 7.0]], array![[6.0, 21.0], [24.0, 81.0]]));

    let mut repeated = array![2.0].broadcast_to([3])?;
    blas::axpy(1, array![1.0].broadcast_to([3])?, &mut repeated)?;
    assert_eq!(repeated, array![3.0, 3.0, 3.0]);
    Ok(())
}

#[test]
fn the_profiler_and_the_nan_check_see_calls() -> Result<()> {
    let profiler = Profiler::start();
    let mut x = array![1.0, f64::INFINITY];
    let outcome = checked(Check::Nan, || blas::scal(0, &mut x));
    assert!(profiler.stop().get(Activity::Op, "scal").is_some());
    assert_eq!(outcome.unwrap_err().to_string(), "scal: the result, of shape [2], holds a NaN");
    Ok(())
}

#[test]
fn views_are_inputs_and_outputs() -> Result<()> {
    let a = array![[4.0, 1.0], [2.0, 3.0]];
    let mut wide = NDArray::ones([2, 4], DType::F64)?;
    blas::gemm(2.0, a.t(), &a, 1.0, wide.slice_mut(s![.., ..;2])?)?;
    assert_eq!(wide, array![[41.0, 1.0, 21.0, 1.0], [21.0, 1.0, 21.0, 1.0]]);

    let (mut top, mut bottom) = wide.view_mut()?.split_at(1, 0)?;
    blas::swap(top.row_mut(0)?, bottom.row_mut(0)?)?;
    blas::axpy(-1.0, a.column(1)?, wide.column_mut(0)?)?;
    blas::trsv(&a, Triangle::Lower, Diagonal::NonUnit, wide.column_mut(0)?)?;
    assert_eq!(wide, array![[5.0, 1.0, 21.0, 1.0], [28.0 / 3.0, 1.0, 21.0, 1.0]]);
    Ok(())
}
