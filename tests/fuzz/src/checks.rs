//! What must hold of any outcome.

use nd4j::{Complex, DType, ErrorKind, NDArray, Result};

/// Larger arrays are not written out again, which would only be slow.
pub const MOST_ELEMENTS: usize = 1 << 14;

/// What a parser gave. The process has little memory, so running out shows that a claimed size was believed.
#[track_caller]
pub fn parsed<T>(outcome: Result<T>) -> Option<T> {
    if let Err(error) = &outcome {
        // The threshold codec stores no zeros, so a small file may really hold a large array.
        let is_allowed = error.kind() != ErrorKind::Memory || error.to_string().contains("decompress");
        assert!(is_allowed, "a small input asked for much memory: {error}");
    }
    outcome.ok()
}

/// The elements in C order, in a form in which NaN equals itself.
pub fn elements(array: &NDArray) -> Vec<String> {
    let spell = |number: Complex<f64>| format!("{:?} {:?}", number.re, number.im);
    match array.dtype() {
        DType::Utf8 => array.strings().unwrap().map(String::from).collect(),
        DType::I64 => array.to_vec::<i64>().unwrap().iter().map(i64::to_string).collect(),
        DType::U64 => array.to_vec::<u64>().unwrap().iter().map(u64::to_string).collect(),
        _ => array.cast(DType::C128).unwrap().to_vec().unwrap().into_iter().map(spell).collect(),
    }
}

#[track_caller]
pub fn assert_same(got: &NDArray, expected: &NDArray) {
    assert_eq!((got.dtype(), got.shape()), (expected.dtype(), expected.shape()));
    assert_eq!(elements(got), elements(expected));
}
