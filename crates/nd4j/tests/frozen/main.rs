//! Files that a release wrote, which every later one must open.
//!
//! `ND4J_FREEZE=1` writes those that are missing. One that exists is never written again.

mod arrays;
mod graphs;

use std::fs;
use std::path::{Path, PathBuf};

use nd4j::Result;

/// The path of a frozen file, which `write` makes if it is to be frozen now.
fn frozen(name: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/0.1").join(name);
    if !path.exists() {
        assert!(std::env::var_os("ND4J_FREEZE").is_some(), "{name} is not frozen: run with ND4J_FREEZE=1");
        write(&path)?;
    }
    Ok(path)
}

fn frozen_bytes(name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    Ok(fs::read(frozen(name, |path| Ok(fs::write(path, make()?)?))?)?)
}
