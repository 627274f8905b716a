//! Answers that are known exactly, or certified.

use nd_array::{Complex, DType, NDArray, Order, Result, array};
use nd_linalg::linalg::{self, Norm, Triangle};

use crate::support::*;

/// Longley's employment data of 1967 and its coefficients, from NIST's Statistical Reference Datasets.
#[test]
fn longley_has_nine_certified_digits() -> Result<()> {
    let table = array![
        [60323.0, 83.0, 234289.0, 2356.0, 1590.0, 107608.0, 1947.0],
        [61122.0, 88.5, 259426.0, 2325.0, 1456.0, 108632.0, 1948.0],
        [60171.0, 88.2, 258054.0, 3682.0, 1616.0, 109773.0, 1949.0],
        [61187.0, 89.5, 284599.0, 3351.0, 1650.0, 110929.0, 1950.0],
        [63221.0, 96.2, 328975.0, 2099.0, 3099.0, 112075.0, 1951.0],
        [63639.0, 98.1, 346999.0, 1932.0, 3594.0, 113270.0, 1952.0],
        [64989.0, 99.0, 365385.0, 1870.0, 3547.0, 115094.0, 1953.0],
        [63761.0, 100.0, 363112.0, 3578.0, 3350.0, 116219.0, 1954.0],
        [66019.0, 101.2, 397469.0, 2904.0, 3048.0, 117388.0, 1955.0],
        [67857.0, 104.6, 419180.0, 2822.0, 2857.0, 118734.0, 1956.0],
        [68169.0, 108.4, 442769.0, 2936.0, 2798.0, 120445.0, 1957.0],
        [66513.0, 110.8, 444546.0, 4681.0, 2637.0, 121950.0, 1958.0],
        [68655.0, 112.6, 482704.0, 3813.0, 2552.0, 123366.0, 1959.0],
        [69564.0, 114.2, 502601.0, 3931.0, 2514.0, 125368.0, 1960.0],
        [69331.0, 115.7, 518173.0, 4806.0, 2572.0, 127852.0, 1961.0],
        [70551.0, 116.9, 554894.0, 4007.0, 2827.0, 130081.0, 1962.0],
    ];
    let certified = array![
        -3482258.63459582,
        15.0618722713733,
        -0.035819179292591,
        -2.02022980381683,
        -1.03322686717359,
        -0.0511041056535807,
        1829.15146461355,
    ];
    let mut design = table.clone();
    design.column_mut(0)?.fill(1.0)?;
    let fit = linalg::lstsq(&design, table.column(0)?)?;
    assert!(fit.x.all_close(&certified, 1e-10, 0.0)?, "{}", (&fit.x - &certified) / &certified);
    assert_eq!(fit.rank.item::<i64>()?, 7);
    assert!((fit.residual_norms.item::<f64>()?.powi(2) / 836424.055505915 - 1.0).abs() < 1e-9);
    Ok(())
}

#[test]
fn pca_of_points_on_a_line_is_the_line_in_either_order() -> Result<()> {
    let points = array![[3.0, 4.0, 7.0], [-1.0, -2.0, -5.0], [1.0, 1.0, 1.0]];
    for order in [Order::C, Order::F] {
        let input = points.dup(order)?;
        let pca = linalg::pca(&input, 1)?;
        assert!(pca.components.all_close(array![[2.0, 3.0, 6.0]] / 7.0, 1e-14, 0.0)?);
        assert!(pca.scores.all_close(array![[7.0], [-7.0], [0.0]], 1e-14, 1e-14)?);
        assert!(pca.singular_values.all_close(array![9.899495], 1e-7, 0.0)?);
        let (other, score) = (array![[5.0, 7.0, 13.0]], array![[14.0]]);
        assert!(pca.transform(&other)?.all_close(&score, 1e-14, 0.0)?);
        assert!(pca.inverse_transform(&score)?.all_close(&other, 1e-14, 0.0)?);
        assert!(pca.transform(&score).is_err());
        assert_eq!((pca.mean, &input), (array![1.0, 1.0, 1.0], &points));
    }
    assert_eq!(linalg::pca(NDArray::ones([3, 2], DType::F64)?, 2)?.variance_ratio, array![0.0, 0.0]);
    Ok(())
}

#[test]
fn a_triangle_is_the_same_in_either_order() -> Result<()> {
    for order in [Order::C, Order::F] {
        let a = array![[2.0, 1.0], [99.0, 2.0]].dup(order)?;
        for (triangle, values) in
            [(Triangle::Upper, array![1.0, 3.0]), (Triangle::Lower, array![-97.0, 101.0])]
        {
            assert!(linalg::eigvalsh_with(&a, triangle)?.all_close(&values, 1e-14, 0.0)?);
            assert!(linalg::eigh_with(&a, triangle)?.values.all_close(&values, 1e-14, 0.0)?);
        }
        assert!(linalg::eigvalsh(&a)?.all_close(array![-97.0, 101.0], 1e-14, 0.0)?);
    }
    let a = array![[Complex::new(4.0, 5.0)]];
    assert_eq!(
        (linalg::eigvalsh(&a)?, linalg::cholesky(&a)?),
        (array![4.0], array![[Complex::new(2.0, 0.0)]])
    );
    Ok(())
}

#[test]
fn a_determinant_is_out_of_range_only_if_its_value_is() -> Result<()> {
    let diagonal = |values: NDArray| NDArray::eye(values.len(), DType::F64).unwrap() * values;
    let det = |a: NDArray| linalg::det(a)?.item::<f64>();
    assert_eq!(det(array![[1, 2], [3, 4]])?, -2.0);
    assert!((det(diagonal(array![1e300, 1e300, -1e-300, 1e-300]))? + 1.0).abs() < 1e-14);
    assert_eq!(det(diagonal(array![1e300, -1e300]))?, f64::NEG_INFINITY);
    assert_eq!(det(diagonal(array![1e-300, 1e-300]))?, 0.0);
    for scale in [1e-300_f64, 1e300] {
        let found = linalg::slogdet(diagonal(NDArray::full([51], -scale, DType::F64)?))?;
        assert_eq!(found.sign.item::<f64>()?, -1.0);
        assert!((found.log_abs.item::<f64>()? / (51.0 * scale.ln()) - 1.0).abs() < 1e-14);
    }
    let singular = linalg::slogdet(array![[1.0, 2.0], [2.0, 4.0]])?;
    assert_eq!((singular.sign.item::<f64>()?, singular.log_abs.item::<f64>()?), (0.0, f64::NEG_INFINITY));
    Ok(())
}

#[test]
fn scaling_loses_neither_end_of_the_range() -> Result<()> {
    let x = linalg::solve(array![[1e300, 0.0], [0.0, 1e-300]], array![2e300, 3e-300])?;
    assert!(x.all_close(array![2.0, 3.0], 1e-14, 0.0)?, "{x}");
    let x = linalg::solve(array![[1e308, 1e308], [-1e308, 1e308]], array![1e308, 0.0])?;
    assert!(x.all_close(array![0.5, 0.5], 1e-14, 0.0)?, "{x}");
    let least = f64::from_bits(1);
    let x = linalg::solve(array![[2.0, 1.0], [1.0, 3.0]] * least, array![4.0, 7.0] * least)?;
    assert!(x.all_close(array![1.0, 2.0], 1e-14, 0.0)?, "{x}");
    assert_eq!(linalg::svdvals(array![[3.0], [4.0]] * least)?, array![5.0 * least]);
    let values = linalg::eigvals(array![[0.0, 1e150], [4e-150, 0.0]])?.abs()?;
    assert!(values.all_close(array![2.0, 2.0], 1e-14, 0.0)?, "{values}");
    Ok(())
}

#[test]
fn a_triangular_matrix_has_its_diagonal_as_eigenvalues() -> Result<()> {
    let jordan = Kind::Jordan.matrix(40, 40, DType::F64, 0).real()?.dup(Order::C)?;
    for a in [jordan.t(), jordan] {
        assert_eq!(linalg::eig(&a)?.values, NDArray::ones([40], DType::C128)?);
    }
    Ok(())
}

/// An allowance that grew with the height would take these columns for equal.
#[test]
fn qr_of_a_million_single_precision_rows_keeps_nearby_columns_apart() -> Result<()> {
    let rows = 1 << 20;
    let column = |place: usize| [1.0_f32, 1.25, 1.0, 0.75][place % 4];
    let a = NDArray::from_vec((0..2 * rows).map(column).collect(), [rows, 2])?;
    let r = linalg::qr_r(&a)?.abs()?;
    assert!(r.all_close(array![[1024.0, 1024.0], [0.0, 256.0]], 1e-4, 0.0)?, "{r}");
    let fit = linalg::lstsq(&a, a.matmul(array![3.0_f32, -2.0])?)?;
    assert_eq!((fit.x, fit.rank.item::<i64>()?), (array![3.0_f32, -2.0], 2));
    Ok(())
}

#[test]
fn a_singular_matrix_has_an_infinite_condition_number_and_spoils_no_other() -> Result<()> {
    let batch = array![[[2.0, 0.0], [0.0, 0.0]], [[4.0, 0.0], [0.0, 1.0]], [[0.0, 0.0], [0.0, 0.0]]];
    let norms = [(Norm::One, 4.0), (Norm::Two, 4.0), (Norm::Frobenius, 4.25), (Norm::Nuclear, 6.25)];
    for dtype in DTYPES {
        for (norm, number) in norms {
            let found = linalg::cond(batch.cast(dtype)?, norm)?;
            assert!(
                found.all_close(array![f64::INFINITY, number, f64::INFINITY], 1e-6, 0.0)?,
                "{norm:?}: {found}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_cutoff_decides_which_singular_values_count() -> Result<()> {
    let a = array![[4.0, 0.0, 0.0], [0.0, 1e-3, 0.0], [0.0, 0.0, 1e-17]];
    assert_eq!(linalg::matrix_rank(&a)?.item::<i64>()?, 2);
    assert_eq!(linalg::matrix_rank_with(&a, 0.0)?.item::<i64>()?, 3);
    assert_eq!(linalg::matrix_rank_with(&a, 0.01)?.item::<i64>()?, 1);
    let ones = array![1.0, 1.0, 1.0];
    assert!(linalg::lstsq(&a, &ones)?.x.all_close(array![0.25, 1000.0, 0.0], 1e-14, 0.0)?);
    assert!(linalg::lstsq_with(&a, &ones, 0.01)?.x.all_close(array![0.25, 0.0, 0.0], 1e-14, 0.0)?);
    assert!(linalg::pinv_with(&a, 0.01)?.sum(0)?.all_close(array![0.25, 0.0, 0.0], 1e-14, 0.0)?);
    Ok(())
}

#[test]
fn powers_of_integers_are_exact() -> Result<()> {
    let step = array![[1_i64, 1], [1, 0]];
    assert_eq!(linalg::matrix_power(&step, 90)?.get::<i64>([0, 1])?, 2_880_067_194_370_816_120);
    assert_eq!(linalg::matrix_power(&step, 1)?, step);
    assert_eq!(linalg::matrix_power(&step, 0)?, array![[1_i64, 0], [0, 1]]);
    assert_eq!(linalg::matrix_power(&step, -5)?, array![[-3.0, 5.0], [5.0, -8.0]]);
    assert_eq!(linalg::matrix_power(array![[-1.0]], i64::MIN)?, array![[1.0]]);
    Ok(())
}
