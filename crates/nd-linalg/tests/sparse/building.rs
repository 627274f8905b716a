use std::collections::BTreeMap;

use nd_array::ErrorKind::{self, Index, Memory, Shape, Value};
use nd_array::{DType, NDArray, Result, Scalar, array, s};
use nd_conformance::Arrangement;
use nd_linalg::sparse::{Coo, Csc, Csr};

use crate::{assert_refused, assert_same, mostly_zero};

#[test]
fn every_conversion_keeps_the_matrix() -> Result<()> {
    for (seed, &dtype) in DType::NUMERIC.iter().enumerate() {
        for arrangement in Arrangement::ALL {
            for shape in [[7, 11], [1, 5], [0, 4], [4, 0]] {
                let dense = mostly_zero(&shape, dtype, arrangement, seed as u64);
                let (coo, csr, csc) =
                    (Coo::from_dense(&dense)?, Csr::from_dense(&dense)?, Csc::from_dense(&dense)?);
                assert_eq!(
                    [coo.nnz(), csr.nnz(), csc.nnz()],
                    [dense.count_nonzero(..)?.item::<u64>()? as usize; 3]
                );
                let indices = coo.indices()?;
                let (rows, columns) = (indices.column(0)?, indices.column(1)?);
                for copy in [
                    Coo::new(&indices, coo.values()?, shape)?.to_dense()?,
                    Csr::from_triplets(&rows, &columns, coo.values()?, shape)?.to_dense()?,
                    Csc::from_triplets(&rows, &columns, coo.values()?, shape)?.to_dense()?,
                    Csc::from_parts(csc.starts(), csc.indices(), csc.values(), shape)?.to_dense()?,
                    coo.to_csr()?.to_csc()?.to_coo()?.to_dense()?,
                    coo.to_csc()?.to_csr()?.to_coo()?.to_dense()?,
                    csr.t().to_csr()?.to_dense()?.t(),
                ] {
                    assert_same(&copy, &dense);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn coo_has_any_rank() -> Result<()> {
    for shape in [&[][..], &[9], &[3, 4, 5], &[2, 1, 3, 2, 4], &[2, 0, 3]] {
        let dense = mostly_zero(shape, DType::F32, Arrangement::Reversed, 5);
        let coo = Coo::from_dense(&dense)?;
        assert_same(&coo.t()?.to_dense()?, &dense.t());
        for index in nd_conformance::indices(shape) {
            assert_eq!(coo.get::<f32>(&index)?, dense.get::<f32>(&index)?);
        }
    }
    Ok(())
}

#[test]
fn edits_agree_with_a_map() -> Result<()> {
    let (mut coo, mut map) = (Coo::zeros([20, 30, 10], DType::I16)?, BTreeMap::new());
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..20_000 {
        let (index, value) = ([random.i64(0..20), random.i64(0..30), random.i64(0..10)], random.i16(-4..5));
        assert_eq!(coo.get::<i16>(index)?, map.get(&index).copied().unwrap_or(0));
        if random.u8(..4) == 0 {
            assert_eq!(coo.remove(index)?, map.remove(&index).map(Scalar::from));
        } else {
            coo.set(index, value)?;
            let _ = if value == 0 { map.remove(&index) } else { map.insert(index, value) };
        }
        assert_eq!(coo.nnz(), map.len());
        if step % 1777 == 0 {
            assert_eq!(coo.indices()?.to_vec::<i64>()?, map.keys().flatten().copied().collect::<Vec<_>>());
            assert_eq!(coo.values()?.to_vec::<i16>()?, map.values().copied().collect::<Vec<_>>());
        }
    }
    Ok(())
}

#[test]
fn an_edit_is_rounded_or_refused_and_shows_in_no_clone() -> Result<()> {
    let mut coo = Coo::zeros([3], DType::F32)?;
    let before = coo.clone();
    coo.set(-1, 0.1)?;
    coo.set(0, 1e-60)?;
    assert_eq!((coo.get::<f64>(2)?, coo.nnz(), before.nnz()), (f64::from(0.1_f32), 1, 0));
    assert_refused(Coo::zeros([3], DType::U8)?.set(0, 300), Value, "set: the value 300 does not fit u8");
    assert_refused(coo.set(3, 1.0), Index, "index 3 is out of range for axis 0 of length 3");
    assert_refused(coo.remove([0, 0]), Index, "needs 1 indices, not 2");
    Ok(())
}

#[test]
fn duplicates_are_summed() -> Result<()> {
    let coo = Coo::new(array![[1, 2], [0, 0], [1, 2], [1, 2]], array![1.0, 5.0, 2.0, 4.0], [2, 3])?;
    assert_eq!((coo.indices()?, coo.values()?), (array![[0_i64, 0], [1, 2]], array![5.0, 7.0]));
    let csr = Csr::from_parts(array![0, 3, 4], array![2, 0, 2, 1], array![100_i8, 2, 100, 4], [2, 3])?;
    assert_same(&csr.to_dense()?, &array![[2_i8, 0, -56], [0, 4, 0]]);
    let truths = Coo::new(array![[0], [0]], array![true, true], [1])?;
    assert_same(&truths.to_dense()?, &array![true]);
    let many = Coo::new(NDArray::zeros([3000, 1], DType::U8)?, NDArray::ones(3000, DType::F16)?, [1])?;
    assert_eq!(many.get::<f64>(0)?, 3000.0);
    Ok(())
}

#[test]
fn slices_and_elements_match_the_dense_ones() -> Result<()> {
    let dense = mostly_zero(&[9, 6], DType::F64, Arrangement::C, 3);
    let (csr, csc) = (Csr::from_dense(&dense)?, Csc::from_dense(&dense)?);
    for (start, end) in [(0, 9), (1, 8), (4, 5), (9, 9), (0, 0)] {
        let (part, wanted) = (csr.rows(start..end)?, dense.slice(s![start..end])?);
        assert_same(&part.to_dense()?, &wanted);
        assert_same(&part.matmul(dense.t())?, &wanted.matmul(dense.t())?);
    }
    assert_same(&csc.columns(2..=4)?.to_dense()?, &*dense.slice(s![.., 2..5])?);
    for index in nd_conformance::indices(&[9, 6]) {
        assert_eq!([csr.get::<f64>(&index)?, csc.get(&index)?], [dense.get::<f64>(&index)?; 2]);
    }
    assert_refused(csr.rows(3..10), Index, "rows: the range 3..10 is not within 0..9");
    assert_refused(csc.get::<f64>([0, -7]), Index, "index -7 is out of range for axis 1 of length 6");
    Ok(())
}

#[test]
fn indices_widen_past_32_bits() -> Result<()> {
    let width = 1 << 40;
    let wide = Csr::from_triplets(
        array![0, 1, 1],
        array![5, width - 1, 5],
        array![1.0, 2.0, 3.0],
        [2, width as usize],
    )?;
    let small = Csr::from_dense(array![[1.0, 1.0], [0.0, 2.0]])?;
    assert_eq!([small.indices().dtype(), wide.indices().dtype()], [DType::I32, DType::I64]);
    let result = small.matmul_sparse(&wide)?.add(&wide)?;
    assert_eq!(result.indices().to_vec::<i64>()?, [5, width - 1, 5, width - 1]);
    assert_eq!(result.values().to_vec::<f64>()?, [5.0, 2.0, 9.0, 6.0]);
    assert_eq!(result.t().to_coo()?.get::<f64>([-1, 1])?, 6.0);
    assert_eq!(result.sum(..)?.item::<f64>()?, 22.0);
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    let (two, shape) = (&array![1.0, 2.0], [2, 3]);
    let triplets = |rows, columns| Csc::from_triplets(rows, columns, two, shape);
    let message = "from_triplets: index 3 of entry 1 is out of range for axis 1 of length 3";
    assert_refused(triplets(array![0, 1], array![0, 3]), Index, message);
    assert_refused(triplets(array![-1, 1], array![0, 0]), Index, "index -1 of entry 0");
    assert_refused(triplets(array![0, u64::MAX], array![0, 0]), Index, "index 18446744073709551615");
    assert_refused(triplets(array![0], array![0, 0]), Shape, "axis 0 has 1 indices for 2 values");
    assert_refused(triplets(array![0.0, 1.0], array![0, 0]), ErrorKind::DType, "must be integers, not f64");

    let parts = |indices, starts| Csr::from_parts(starts, indices, two, shape);
    assert_refused(
        parts(array![0, 3], array![0, 1, 2]),
        Index,
        "index 3 of entry 1 is out of range for axis 1",
    );
    assert_refused(parts(array![0, 1], array![0, 2]), Shape, "needs 3 starts, not 2");
    assert_refused(
        parts(array![0, 1], array![1, 1, 2]),
        Value,
        "from 0 to 2, the number of values, not from 1 to 2",
    );
    assert_refused(parts(array![0, 1], array![0, 5, 2]), Value, "start 1 is 5 and the next is 2");
    assert_refused(parts(array![0, 1], array![0, -1, 2]), Value, "start 0 is 0 and the next is -1");

    assert_refused(Coo::new(array![0, 1], two, [2]), Shape, "not [entries, rank] = [2, 1]");
    assert_refused(Coo::zeros([1 << 32, 1 << 32], DType::F32), Shape, "too large");
    assert_refused(Coo::zeros([1 << 62, 2], DType::F32)?.to_csr(), Memory, "to_csr");
    assert_refused(Coo::from_dense(two)?.to_csr(), Shape, "a matrix is needed, not an array of shape [2]");
    assert_refused(Coo::from_dense(NDArray::from_strings(["a"], 1)?), ErrorKind::DType, "utf8");
    Ok(())
}
