//! Indexing, shaping, products and Fourier transforms, through the public API.

mod einsum;
mod numpy;
mod refusals;

use nd_array::fft::{self, Options};
use nd_array::{DType, NDArray, Order, Result, s};
use nd_conformance::{Arrangement, Values, sample};

fn random_indices(count: usize, below: usize) -> NDArray {
    let mut random = fastrand::Rng::with_seed(9);
    NDArray::from_vec((0..count).map(|_| random.u32(..below as u32)).collect(), count).unwrap()
}

/// The result of `work`, which must be the same on 1, 2 and 7 threads.
fn at_any_thread_count(work: impl Fn() -> Result<NDArray> + Sync) -> Result<NDArray> {
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work);
    let alone = on(1)?;
    assert!(on(2)? == alone && on(7)? == alone && work()? == alone);
    Ok(alone)
}

#[test]
fn repeated_indices_keep_their_order_at_any_thread_count() -> Result<()> {
    for (rows, width, count) in [(50, 16, 20_000), (4_300_000, 1, 200_000), (3, 9000, 20)] {
        let indices = random_indices(count, rows);
        let values = sample(&[count, width], DType::F32, Arrangement::C, Values::Ordinary, 1);
        let (mut last, mut sums) = (vec![0.0_f32; rows * width], vec![0.0_f32; rows * width]);
        for (&row, values) in indices.as_slice::<u32>()?.iter().zip(values.as_slice::<f32>()?.chunks(width)) {
            for (at, value) in (row as usize * width..).zip(values) {
                (last[at], sums[at]) = (*value, sums[at] + value);
            }
        }
        for (adds, expected) in [(false, last), (true, sums)] {
            let actual = at_any_thread_count(|| {
                let mut target = NDArray::zeros([rows, width], DType::F32)?.flip(0)?;
                if adds {
                    target.scatter_add(&[&indices], &values, 0)?
                } else {
                    target.scatter(&[&indices], &values, 0)?
                }
                Ok(target)
            })?;
            assert!(actual.to_vec::<f32>()? == expected, "{rows} x {width}");
        }
    }
    Ok(())
}

#[test]
fn transforms_have_the_same_bits_at_any_thread_count() -> Result<()> {
    for shape in [[1, 1 << 18], [3, 1 << 17], [200, 300]] {
        let signal = sample(&shape, DType::F32, Arrangement::C, Values::Ordinary, 2);
        let spectrum = at_any_thread_count(|| fft::rfftn(&signal, [0, 1], &Options::new()))?;
        let back = at_any_thread_count(|| fft::irfftn(&spectrum, [0, 1], &Options::new()))?;
        assert!(back.all_close(&signal, 0.0, 1e-5)?);
    }
    Ok(())
}

#[test]
fn results_too_large_for_the_caches() -> Result<()> {
    // Rows of whole cache lines, and rows that end within one.
    for width in [64, 301] {
        let count = (26 << 20) / (4 * width);
        let table = NDArray::arange(0, 100 * width as u32, 1)?.reshape((100, width))?;
        let indices = random_indices(count, 100);
        let taken = table.take(&indices, 0)?;
        assert!(taken == indices.expand_dims(1)? * width + table.row(0)?);
        let joined = NDArray::concat(&[&table, &taken], 0)?;
        assert!(joined.slice(s![..100])? == table && joined.slice(s![100..])? == taken);
        let joined = NDArray::concat(&[&taken, &indices.expand_dims(1)?], 1)?;
        assert!(joined.slice(s![.., ..width])? == taken && joined.column(-1)? == indices);
    }
    Ok(())
}

#[test]
fn writes_show_through_no_other_handle() -> Result<()> {
    let original = NDArray::zeros(1, DType::I32)?.broadcast_to([2, 3])?;
    let mut copy = original.clone();
    copy.row_mut(1)?.scatter_add(&[&NDArray::from_vec(vec![2_u8, 0, 2], 3)?], 5, 0)?;
    copy.column_mut(1)?.masked_assign(NDArray::from_vec(vec![true, false], 2)?, 7)?;
    assert_eq!(copy.to_vec::<i32>()?, [0, 7, 0, 5, 0, 10]);
    assert_eq!(original.to_vec::<i32>()?, [0; 6]);
    Ok(())
}

#[test]
fn parts_and_windows_share_the_storage() -> Result<()> {
    let a = NDArray::arange(0, 5, 1)?;
    let windows = a.flip(0)?.sliding_windows(3, 0)?;
    assert_eq!(windows.to_vec::<i32>()?, [4, 3, 2, 3, 2, 1, 2, 1, 0]);
    assert_eq!([windows.storage_id(), a.split_at_indices(1, 0)?[0].storage_id()], [a.storage_id(); 2]);
    Ok(())
}

#[test]
fn a_padded_allocation_keeps_its_layout_when_written() -> Result<()> {
    for (order, strides, offset) in [(Order::C, [7, 1], 10), (Order::F, [1, 5], 16)] {
        let mut a = NDArray::zeros_padded([2, 3], &[(1, 2), (3, 1)], DType::F32, order)?;
        a += 1.0;
        assert_eq!((a.strides(), a.offset()), (&strides[..], offset));
        assert_eq!(a, NDArray::ones([2, 3], DType::F32)?);
    }
    Ok(())
}

#[test]
fn empty_arrays_with_huge_axes_cost_nothing() -> Result<()> {
    let empty = |shape: &[usize]| NDArray::zeros(shape, DType::F64);
    let mask = NDArray::zeros(0, DType::Bool)?;
    assert_eq!(empty(&[2, 0, 1 << 60])?.t().compress(&mask, 1)?.shape(), [1 << 60, 0, 2]);
    let counts = NDArray::from_vec(vec![1_i64 << 50, 1], 2)?;
    assert_eq!(empty(&[2, 0])?.repeat_each(&counts, 0)?.shape(), [(1 << 50) + 1, 0]);
    assert_eq!(empty(&[0, 1 << 40])?.kron(empty(&[1 << 40, 0])?)?, empty(&[0, 0])?);
    let mut generator = nd_array::random::Generator::new(1);
    assert_eq!(generator.shuffled(empty(&[1 << 50, 0])?, 0)?.shape(), [1 << 50, 0]);
    Ok(())
}
