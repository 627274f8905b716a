//! Every way of saving and loading, and what they do without memory.

use std::fs;
use std::path::Path;

use nd4j::compress::Codec;
use nd4j::graph::train::{Adam, Trainer};
use nd4j::graph::{Graph, Results};
use nd4j::io::{CsvOptions, Format};
use nd4j::random::Generator;
use nd4j::sparse::{Coo, matrix_market};
use nd4j::{DType, NDArray, Result};

use crate::budget::starve;

type Action = Box<dyn Fn(&Path) -> Result<()> + Sync>;

pub struct Kind {
    pub name: String,
    pub save: Action,
    load: Action,
}

fn kind<T>(
    name: impl ToString,
    save: impl Fn(&Path) -> Result<()> + Sync + 'static,
    load: impl Fn(&Path) -> Result<T> + Sync + 'static,
) -> Kind {
    Kind { name: name.to_string(), save: Box::new(save), load: Box::new(move |path| load(path).map(drop)) }
}

/// In no order, so that writers must pack it.
fn numbers() -> Result<NDArray> {
    Generator::new(1).normal(0.0, 1.0, [230, 230], DType::F64)?.flip(1)
}

fn strings() -> Result<NDArray> {
    NDArray::from_strings((0..230 * 230).map(|number| format!("w{number:07}")), [230, 230])
}

pub fn kinds() -> Result<Vec<Kind>> {
    let (x, words, mut kinds) = (numbers()?, strings()?, Vec::new());
    for (&format, array) in Format::ALL.iter().flat_map(|format| [(format, &x), (format, &words)]) {
        let is_text = array.dtype() == DType::Utf8;
        if format.write(std::io::sink(), array.slice(nd4j::s![..1])?).is_ok() {
            let (name, array) = (format!("{format} of {}", array.dtype()), array.clone());
            let load = move |path: &Path| match format {
                Format::Csv | Format::Tsv if is_text => {
                    CsvOptions::new().dtype(DType::Utf8).load(path).map(drop)
                }
                _ => format.load(path).map(drop),
            };
            kinds.push(kind(name, move |path| format.save(path, &array), load));
        }
    }
    let (row, pair, dense) = (x.reshape((1, -1))?, [("a", x.clone()), ("b", x.t())], x.clone());
    let sparse = Coo::from_dense(&x)?;
    let builder = Graph::builder().variable("w", &x).constant("words", &words);
    let graph = builder.trace(|arrays| Ok((arrays["w"].exp()?.sum(..)?, arrays["words"].t())))?;
    let (results, trainer) = (graph.execute([])?, Trainer::new(graph.clone(), Adam::new(0.1))?);
    let untrained = trainer.clone();
    kinds.extend([
        kind(
            "a wide table",
            move |path| CsvOptions::new().save(path, &row),
            |path| CsvOptions::new().load(path),
        ),
        kind("a set", move |path| Format::Npz.save_all(path, pair.clone()), |path| nd4j::io::load_all(path)),
        kind(
            "a sparse matrix",
            move |path| matrix_market::save(path, &sparse),
            |path| matrix_market::load(path),
        ),
        kind(
            "a dense matrix",
            move |path| matrix_market::save_dense(path, &dense),
            |path| matrix_market::load(path),
        ),
        kind("a graph", move |path| graph.save(path), |path| Graph::load(path)),
        kind("results", move |path| results.save(path), |path| Results::load(path)),
        kind("a checkpoint", move |path| trainer.save(path), move |path| untrained.clone().restore(path)),
    ]);
    Ok(kinds)
}

#[track_caller]
pub fn assert_only_the_old_file_is_there(path: &Path, name: &str) {
    assert_eq!(fs::read(path).unwrap(), b"old", "{name}");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1, "{name} left a temporary file");
}

#[test]
fn saving_and_loading() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("file");
    for Kind { name, save, load } in kinds()? {
        fs::write(&path, "old")?;
        starve(&name, || save(&path), || assert_only_the_old_file_is_there(&path, &name));
        assert!(starve(&name, || load(&path), || ()) > 0, "{name}");
    }
    Ok(())
}

#[test]
fn readers_and_codecs() -> Result<()> {
    let x = numbers()?;
    for format in [Format::Npy, Format::NpzCompressed, Format::FlatArray] {
        let mut bytes = Vec::new();
        format.write(&mut bytes, &x)?;
        assert!(starve(format.name(), || nd4j::io::read(&bytes[..]), || ()) > 0);
    }
    for codec in [Codec::Noop, Codec::Gzip, Codec::Threshold(0.1)] {
        assert!(starve(&format!("{codec:?}"), || codec.compress(&x)?.decompress(), || ()) > 0);
    }
    Ok(())
}

#[test]
fn deserializing() -> Result<()> {
    for array in [numbers()?, strings()?] {
        let text = serde_json::to_string(&array).unwrap();
        let read = || {
            serde_json::from_str::<NDArray>(&text).map_err(|error| {
                assert!(error.to_string().contains("out of memory"), "{error}");
                nd4j::Error::new(nd4j::ErrorKind::Memory, error.to_string())
            })
        };
        assert!(starve("serde", read, || ()) > 0);
    }
    Ok(())
}
