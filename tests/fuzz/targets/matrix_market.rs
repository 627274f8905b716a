//! Matrix Market files.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use nd_fuzz::checks::{assert_same, parsed};
use nd_fuzz::{mutate, seeds};
use nd4j::sparse::matrix_market;

fn inputs() -> Vec<Vec<u8>> {
    let mut inputs = Vec::new();
    let fields =
        [("real", "2.5"), ("integer", "-3"), ("unsigned-integer", "4"), ("complex", "1 0"), ("pattern", "")];
    for (field, value) in fields {
        for (symmetry, count) in [("general", 4), ("symmetric", 3), ("skew-symmetric", 1), ("hermitian", 3)] {
            let banner = |layout| format!("%%MatrixMarket matrix {layout} {field} {symmetry}\n% a comment\n");
            inputs.push(banner("array") + "2 2\n" + &format!("{value}\n").repeat(count));
            inputs.push(banner("coordinate") + &format!("3 3 3\n2 1 {value}\n3 2 {value}\n2 1 {value}\n"));
        }
    }
    inputs.into_iter().map(String::into_bytes).collect()
}

fuzz_target!(init: seeds::plant(inputs), |input: &[u8]| {
    let Some(matrix) = parsed(matrix_market::read(input)) else { return };
    let mut text = Vec::new();
    matrix_market::write(&mut text, &matrix).unwrap();
    let again = matrix_market::read(&text[..]).unwrap();
    assert_eq!(again.shape(), matrix.shape());
    assert_same(&again.indices().unwrap(), &matrix.indices().unwrap());
    assert_same(&again.values().unwrap(), &matrix.values().unwrap());
    if matrix.shape().iter().all(|&len| len <= 64) {
        assert_eq!(matrix.to_csr().unwrap().nnz(), matrix.to_csc().unwrap().nnz());
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::numbers(data, size, most, seed)
});
