//! The inputs that fuzzing starts from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use nd4j::{DType, NDArray, array};

/// Longer inputs only slow the search.
const LONGEST: usize = 16 << 10;

/// Adds a target's seeds to the corpus that `run` names. libFuzzer reads that folder afterwards.
pub fn plant(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(corpus) = env::var_os("ND4J_FUZZ_CORPUS") else { return };
    for (number, seed) in seeds().iter().filter(|seed| seed.len() <= LONGEST).enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

/// A file in this repository's crates.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates").join(path)
}

/// The fixtures and samples that `run` has gathered.
pub fn files() -> Vec<Vec<u8>> {
    let (mut paths, mut files) =
        (Vec::from_iter(env::var_os("ND4J_FUZZ_FILES").map(PathBuf::from)), Vec::new());
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push(fs::read(path).unwrap()),
        }
    }
    files
}

/// Each dtype as a matrix, in F order, at rank 0 and empty.
pub fn arrays() -> Vec<NDArray> {
    let numbers = array![[1.0, 0.0, 2.5], [100.0, 7.0, 0.25]];
    let strings = NDArray::from_strings(["a", "", "é\"", "=1", "b,c", "d\n"], [2, 3]).unwrap();
    let matrices = DType::NUMERIC.iter().map(|&dtype| numbers.cast(dtype).unwrap()).chain([strings]);
    let forms = |matrix: NDArray| {
        let scalar = matrix.row(0).unwrap().row(0).unwrap().try_clone().unwrap();
        [matrix.t(), scalar, matrix.slice(nd4j::s![..0]).unwrap().try_clone().unwrap(), matrix]
    };
    matrices.flat_map(forms).chain([array![f64::NAN, f64::INFINITY, -0.0, -1e300]]).collect()
}
