//! Makes a module of each page, whose Rust blocks then run as doctests.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Hidden lines that let a block save files and use `?`.
const BEFORE: &str = "# let scratch = tempfile::tempdir()?; std::env::set_current_dir(&scratch)?;";
const AFTER: &str = "# Ok::<(), nd4j::Error>(())";

fn runnable(page: &str) -> String {
    let mut parts = page.split("```rust\n");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (code, rest) = part.split_once("```").expect("a block of code is not closed");
        text += &match code.contains("fn main") {
            true => format!("```rust\n{code}```{rest}"),
            false => format!("```rust\n{BEFORE}\n{code}{AFTER}\n```{rest}"),
        };
    }
    text
}

fn main() -> Result<(), Box<dyn Error>> {
    let (root, out) = (Path::new("../.."), PathBuf::from(env::var("OUT_DIR")?));
    let mut pages = vec![root.join("README.md"), root.join("CONTRIBUTING.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    println!("cargo::rerun-if-changed=../../docs");
    let mut modules = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        println!("cargo::rerun-if-changed={}", page.display());
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        let copy = out.join(format!("{name}.md"));
        fs::write(&copy, runnable(&fs::read_to_string(page)?.replace("\r\n", "\n")))?;
        writeln!(modules, "#[doc = include_str!({copy:?})] mod {name} {{}}")?;
    }
    Ok(fs::write(out.join("pages.rs"), modules)?)
}
