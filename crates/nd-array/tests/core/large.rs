//! Arrays of more than 2^31 elements, in which a position that wrapped would land in the middle of a row.
#![cfg(target_pointer_width = "64")]

use nd_array::{DType, NDArray, Order, Result, array, s};

const ROWS: usize = 65_600;
const COLUMNS: usize = 32_771;
const LEN: usize = ROWS * COLUMNS;

/// Each row counts from 0 to 250 over and over, and the last element but one is 255.
fn expected(row: usize, column: usize) -> u8 {
    if (row, column) == (ROWS - 1, COLUMNS - 2) { 255 } else { (column % 251) as u8 }
}

/// Checks the shape, and the rows at both ends and where positions pass 2^31.
#[track_caller]
fn check(matrix: &NDArray, shape: [usize; 2], element: impl Fn(usize, usize) -> u8) -> Result<()> {
    assert_eq!(matrix.shape(), shape);
    let [rows, columns] = shape;
    for row in [0, rows / 2, ((1 << 31) / columns).min(rows - 1), rows - 1] {
        assert!(
            matrix.row(row)?.iter::<u8>()?.eq((0..columns).map(|column| element(row, column))),
            "row {row}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs 5 GiB of memory"]
fn ops_reach_past_31_bits() -> Result<()> {
    let mut x = NDArray::full([ROWS, COLUMNS], 7, DType::U8)?;
    assert_eq!(x.sum(..)?.item::<u64>()?, 7 * LEN as u64);
    x.assign(NDArray::from_iter((0..COLUMNS).map(|column| expected(0, column))))?;
    x.set([-1, -2], 255)?;
    let (shape, peak) = ([ROWS, COLUMNS], LEN as i64 - 2);
    check(&x, shape, expected)?;

    check(&(&x + 3), shape, |i, j| expected(i, j).wrapping_add(3))?;
    check(&x.cast(DType::Bool)?, shape, |i, j| (expected(i, j) != 0).into())?;
    check(&x.flip(..)?.dup(Order::C)?, shape, |i, j| expected(ROWS - 1 - i, COLUMNS - 1 - j))?;
    check(&x.slice(s![..;-1, 1..;2])?.dup(Order::C)?, [ROWS, COLUMNS / 2], |i, j| {
        expected(ROWS - 1 - i, 2 * j + 1)
    })?;
    check(&x.t().dup(Order::C)?, [COLUMNS, ROWS], |i, j| expected(j, i))?;

    let of_row = |row| (0..COLUMNS).map(|column| u64::from(expected(row, column))).sum::<u64>();
    assert_eq!(x.sum(..)?.item::<u64>()?, (ROWS as u64 - 1) * of_row(0) + of_row(ROWS - 1));
    assert_eq!(x.sum(1)?.get::<u64>(-1)?, of_row(ROWS - 1));
    assert_eq!(x.argmax(0)?.get::<u64>(-2)?, ROWS as u64 - 1);
    assert_eq!([x.argmax(..)?.item::<i64>()?, x.flatten()?.flip(0)?.argmax(0)?.item()?], [peak, 1]);

    check(&x.cummax(0)?, shape, expected)?;
    let running = x.flatten()?.cummax(0)?;
    assert_eq!(running.slice(s![-3..])?.to_vec::<u8>()?, [250, 255, 255]);
    drop(running);

    assert_eq!(x.flatten()?.take(array![peak, -2, 1], 0)?, array![255_u8, 255, 1]);
    check(&x.take(NDArray::arange(ROWS as i64 - 1, -1, -1)?, 0)?, shape, |i, j| expected(ROWS - 1 - i, j))?;
    let mask = x.equal(255)?;
    assert_eq!((x.masked_select(&mask)?, mask.flatten()?.argwhere()?), (array![255_u8], array![[peak]]));
    drop(mask);
    let all = x.masked_select(NDArray::scalar(true)?.broadcast_to(ROWS)?)?;
    check(&all, shape, expected)?;
    drop(all);

    let joined = NDArray::concat(&[&x, &*x.slice(s![.., -2..])?], 1)?;
    check(&joined, [ROWS, COLUMNS + 2], |i, j| expected(i, if j < COLUMNS { j } else { j - 2 }))?;
    drop(joined);

    let mut reversed = x.slice_mut(s![..;-1, ..;-1])?;
    reversed ^= 1;
    check(&x, shape, |i, j| expected(i, j) ^ 1)?;
    x.slice_mut(s![.., 1..;2])?.fill(9)?;
    check(&x, shape, |i, j| if j % 2 == 1 { 9 } else { expected(i, j) ^ 1 })
}
