//! Empty arrays whose other axes are huge, and arrays of the highest rank.

use nd_array::{Buffer, Condition, DType, Metric, NDArray, Order, Result, array, s};

const HUGE: usize = isize::MAX as usize;

/// Arrays of shape `[0, HUGE]`, with every kind of stride that one can have.
fn empties() -> Result<Vec<NDArray>> {
    let strided = |strides| NDArray::from_strided(Buffer::from_vec(vec![0.0; 8]), [0, HUGE], strides, 3);
    Ok(vec![
        NDArray::zeros([0, HUGE], DType::F64)?,
        NDArray::zeros([HUGE, 0], DType::F16)?.t(),
        NDArray::zeros([0, HUGE], DType::C64)?.complex_part(1).try_clone()?,
        NDArray::zeros([0, 1], DType::I8)?.broadcast_to([0, HUGE])?,
        strided([1, 8])?,
        strided([-8, -8])?,
    ])
}

#[test]
fn the_far_end_of_an_empty_array_can_be_named() -> Result<()> {
    for mut a in empties()? {
        assert_eq!(a.column(-1)?.shape(), [0]);
        assert_eq!(a.slice(s![..;-1, ..;-(HUGE as i64 - 1)])?.shape(), [0, 2]);
        assert_eq!(a.tad(-1, 0)?.shape(), [0]);
        assert_eq!(a.view_mut()?.split_at(-1, 1)?.1.shape(), [0, 1]);
        a.copy_within(s![.., 1..], s![.., ..-1])?;
    }
    Ok(())
}

#[test]
fn ops_on_an_empty_array_end_at_once() -> Result<()> {
    for a in empties()? {
        let results = [a.exp()?, &a + 1, a.dup(Order::F)?, a.cumsum(0)?, a.cummax(1)?, a.softmax(1)?];
        assert!(results.iter().all(|result| result.shape() == [0, HUGE] && *result == a));
        let nan = Condition::NAN;
        for result in [a.sum(1)?, a.argmax(1)?, a.var(1, 0)?, a.norm1(1)?, a.last_where(nan, 1)?] {
            assert_eq!(result.shape(), [0]);
        }
        assert_eq!(a.norm2(..)?.item::<f64>()?, 0.0);
        assert_eq!(a.first_where(nan, ..)?.item::<i64>()?, -1);
        assert_eq!(a.diff(1, HUGE - 2)?.shape(), [0, 2]);
        assert_eq!(a.histogram(2)?.counts, array![0, 0]);
        assert_eq!(a.matmul(a.t())?.shape(), [0, 0]);
        assert_eq!(a.cov(1, 0)?.shape(), [0, 0]);
        assert_eq!(a.pairwise_distances(&a, Metric::Euclidean, 1)?.shape(), [0, 0]);
        assert!(a.to_vec::<f64>()?.is_empty() && a.sum(0).is_err());
    }
    Ok(())
}

#[test]
fn the_highest_rank_works_and_cannot_be_passed() -> Result<()> {
    let mut shape = [1; 32];
    (shape[0], shape[31]) = (3, 2);
    let a = NDArray::arange(0.0, 6.0, 1.0)?.reshape(shape)?.t();
    assert_eq!(a.sum(0)?.flatten()?, array![1, 5, 9]);
    assert_eq!(a.cumsum(-1)?.flatten()?, array![0, 2, 6, 1, 4, 9]);
    assert_eq!(a.argmax(..)?.item::<i64>()?, 5);
    assert_eq!(a.matmul(a.swap_axes(-1, -2)?)?.flatten()?, array![20, 35]);
    assert!(a.expand_dims(0).is_err() && a.slice(s![nd_array::NewAxis]).is_err());
    Ok(())
}
