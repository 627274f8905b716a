//! Making, reading and sharing arrays.

use nd_array::{Buffer, DType, NDArray, NewAxis, Order, Result, View, array, keep, s};

#[test]
fn constructors_place_their_elements() -> Result<()> {
    let expected = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(NDArray::from_rows(&[vec![1, 2, 3], vec![4, 5, 6]])?, expected);
    assert_eq!(NDArray::from_buffer(Buffer::from_vec(vec![1, 4, 2, 5, 3, 6]), [2, 3], Order::F)?, expected);
    assert_eq!(
        NDArray::from_strided(Buffer::from_vec(vec![6, 5, 4, 0, 3, 2, 1]), (2, 3), [-4, -1], 6)?,
        expected
    );
    assert_eq!(View::from_slice(&[1_u8, 2, 3, 4, 5, 6], [2, 3])?, expected);
    assert_eq!((1..=6).collect::<NDArray>().reshape((2_usize, -1))?, expected);
    assert_eq!(NDArray::eye(2, DType::C64)?, array![[1, 0], [0, 1]]);
    assert_eq!(NDArray::linspace(-f64::MAX, f64::MAX, 3)?, array![-f64::MAX, 0.0, f64::MAX]);
    assert_eq!(NDArray::arange(u64::MAX - 2, u64::MAX, 1)?, array![u64::MAX - 2, u64::MAX - 1]);
    assert_eq!(NDArray::scalar(7_usize)?.dtype(), DType::I64);
    assert_eq!(NDArray::ones([1; 32], DType::I8)?.sum(keep(..))?.rank(), 32);
    Ok(())
}

#[test]
fn elements_are_read_exactly_or_not_at_all() -> Result<()> {
    let a = array![[1_i64, 300], [i64::MAX, -4]];
    assert_eq!(a.get::<i64>((1_usize, 0))?, i64::MAX);
    assert_eq!(a.t().row(1)?.to_vec::<i16>()?, [300, -4]);
    assert_eq!(a.t().iter::<f64>()?.skip(2).collect::<Vec<_>>(), [300.0, -4.0]);
    assert!(a.get::<u8>([0, 1]).is_err() && a.to_vec::<i32>().is_err() && a.iter::<i32>().is_err());
    assert!(a.as_slice::<i64>().is_ok() && a.t().as_slice::<i64>().is_err() && a.as_slice::<f64>().is_err());
    Ok(())
}

#[test]
fn axes_move_without_a_copy() -> Result<()> {
    let a = NDArray::arange(0, 24, 1)?.reshape([2, 3, 4])?;
    for (moved, shape) in [
        (a.permute([2, 0, 1])?, &[4, 2, 3][..]),
        (a.swap_axes(0, -1)?, &[4, 3, 2]),
        (a.move_axis(0, -1)?, &[3, 4, 2]),
        (a.expand_dims(-1)?, &[2, 3, 4, 1]),
        (a.slice(s![NewAxis, ..., NewAxis])?.squeeze(..)?, &[2, 3, 4]),
        (a.t().reshape_in([12, 2], Order::F)?, &[12, 2]),
    ] {
        assert_eq!((moved.shape(), moved.storage_id()), (shape, a.storage_id()));
    }
    assert_eq!(a.tads([0, 2])?.map(|tad| tad.sum(..)?.item()).collect::<Result<Vec<i64>>>()?, [60, 92, 124]);
    assert_eq!(a.slice_at(1, -1)?, array![[1, 5, 9], [13, 17, 21]]);
    // A part of a part borrows from the array, and outlives the first part.
    let corner = a.row(1)?.t().slice(s![..2, ..1])?;
    assert_eq!(corner, array![[12], [13]]);
    Ok(())
}

#[test]
fn results_follow_their_operands_order() -> Result<()> {
    let c = NDArray::ones([3, 4], DType::F32)?;
    let f = c.dup(Order::F)?;
    assert_eq!([&f + &f, &f * c.row(0)?, f.exp()?].map(|result| result.strides().to_vec()), [[1, 3]; 3]);
    assert_eq!((&f + &c).strides(), [4, 1]);
    Ok(())
}

#[test]
fn an_owned_handle_of_a_small_view_is_a_copy() -> Result<()> {
    let mut table = NDArray::zeros([10, 10], DType::F32)?;
    let storage = table.storage_id();
    assert_eq!(table.slice(s![..5])?.clone().storage_id(), storage);
    let small =
        [table.row(0)?.clone(), table.row(0)?.reshape([2, 5])?, table.row(0)?.broadcast_to([1000, 10])?];
    assert_eq!(small[2].strides(), [0, 1]);
    table += 1;
    assert_eq!(table.storage_id(), storage);
    assert!(
        small.iter().all(|handle| handle.storage_id() != storage && *handle == handle.zeros_like().unwrap())
    );
    Ok(())
}

#[test]
fn operators_reuse_what_they_own() -> Result<()> {
    let a = array![1.0, 2.0];
    let storage = a.storage_id();
    let result = -(10.0 - (a + 1.0) * array![[2.0, 3.0]].row(0)?);
    assert_eq!((result.storage_id(), &result), (storage, &array![-6, -1]));
    let kept = result.clone();
    assert_eq!((result / 2, kept), (array![-3.0, -0.5], array![-6, -1]));
    assert_eq!(array![1, 2] / 2, array![0.5, 1.0]);
    assert_eq!(array![1.0] + array![1.0, 2.0], array![2, 3]);
    Ok(())
}

#[test]
fn closures_map_over_any_layout() -> Result<()> {
    let a = NDArray::arange(0, 60_000, 1)?.reshape([200, 300])?;
    assert_eq!(a.t().map(|x: f64| x * 0.5)?, a.t() * 0.5);
    assert_eq!(a.zip_map(a.row(0)?, |x: i64, y: i32| x == i64::from(y))?.sum(..)?.item::<i64>()?, 300);
    assert!(a.map(|x: u8| x).is_err());
    let mut b = a.clone();
    b.slice_mut(s![.., ..;2])?.map_in_place(|x: i32| x + 1)?;
    assert_eq!((b - &a).sum(0)?.slice(s![..3])?, array![200, 0, 200]);
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| a.map(|x: i32| 1 / (x - 59_999)))).is_err()
    );
    Ok(())
}

#[test]
fn a_range_of_floats_has_the_length_that_numpy_gives() -> Result<()> {
    for (stop, step, len) in [(1.0_f32, 0.01, 100), (0.3, 0.1, 3), (1.0, 0.1, 10), (-1.0, -0.01, 100)] {
        assert_eq!(NDArray::arange(0.0, stop, step)?.len(), len);
    }
    let [zero, one, tenth] = [0.0, 1.0, 0.1].map(nd_array::f16::from_f32);
    assert_eq!(NDArray::arange(zero, one, tenth)?.len(), 10);
    assert_eq!(NDArray::arange(-f32::MAX, f32::MAX, f32::MAX)?, array![-f32::MAX, 0.0]);
    Ok(())
}

#[test]
fn a_sequence_of_one_is_its_start() -> Result<()> {
    assert_eq!(NDArray::arange(2.0, 3.0, f64::INFINITY)?, array![2.0]);
    assert_eq!(NDArray::linspace(2.0, f64::INFINITY, 1)?, array![2.0]);
    Ok(())
}

#[test]
fn cross_products_broadcast_along_any_axis() -> Result<()> {
    let rows = array![[1, 2, 3], [0, 0, 1]];
    assert_eq!(rows.cross(array![4, 5, 6], -1)?, array![[-3, 6, -3], [-5, 4, 0]]);
    assert_eq!(rows.t().cross(array![[4], [5], [6]], 0)?, array![[-3, -5], [6, 4], [-3, 0]]);
    assert!(rows.cross(&rows, 0).unwrap_err().to_string().contains("length 3"));
    Ok(())
}

#[test]
fn a_correction_may_be_a_fraction() -> Result<()> {
    let x = array![1.0, 2.0, 3.0, 6.0];
    for (correction, variance) in [(0.5, 4.0), (2.0, 7.0), (-3.0, 2.0)] {
        assert!(x.var_corrected(.., correction)?.all_close(NDArray::scalar(variance)?, 1e-15, 0.0)?);
        assert!(x.std_corrected(0, correction)?.all_close(NDArray::scalar(variance)?.sqrt()?, 1e-15, 0.0)?);
    }
    assert_eq!(x.var_corrected(.., 4.5)?.item::<f64>()?, f64::INFINITY);
    Ok(())
}

#[test]
fn indices_come_from_and_go_to_usize() -> Result<()> {
    let a = array![3.0, 9.0, -1.0];
    assert_eq!(a.argmax(..)?.item::<usize>()?, 1);
    let order: Vec<usize> = a.argsort(0)?.to_vec()?;
    assert_eq!(a.take(NDArray::from_indices(&order)?, 0)?, array![-1.0, 3.0, 9.0]);
    assert_eq!(a.get::<isize>(2)?, -1);
    assert!(a.get::<usize>(2).is_err() && a.to_vec::<usize>().is_err());
    Ok(())
}

#[test]
fn an_array_is_close_to_a_number() -> Result<()> {
    assert_eq!(array![0.1_f32, 0.2].is_close(0.1, 0.0, 0.0)?, array![true, false]);
    assert!(array![1, 2].all_close(1.5, 0.0, 0.5)?);
    Ok(())
}
