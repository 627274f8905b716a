//! npy, npz and safetensors, and the checkpoints that are stored as npz.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use nd_fuzz::checks::parsed;
use nd_fuzz::{formats, mutate, seeds};
use nd4j::graph::Graph;
use nd4j::graph::train::{Adam, DataSet, Schedule, Trainer};
use nd4j::io::Format;
use nd4j::{NDArray, array};
use tempfile::NamedTempFile;

const FORMATS: &[Format] = &[Format::Npy, Format::Npz, Format::NpzCompressed, Format::Safetensors];
/// Starts a checkpoint's arrays, each as npy. A zip's checksums would turn nearly every change away.
const CHECKPOINT: u8 = b'C';

static SAMPLES: LazyLock<NDArray> = LazyLock::new(|| array![[1.0, 2.0], [3.0, 4.0]]);
static TRAINER: LazyLock<Trainer> = LazyLock::new(|| {
    let builder = Graph::builder().input("x", &*SAMPLES).variable("w", array![1.0, -1.0]);
    Trainer::new(builder.trace(|arrays| (&arrays["x"] * &arrays["w"]).sum(..)).unwrap(), Adam::new(0.1))
        .unwrap()
});
static SAVED: LazyLock<nd4j::io::NamedArrays> = LazyLock::new(|| {
    let file = NamedTempFile::new().unwrap();
    TRAINER.save(&file).and_then(|()| Format::Npz.load_all(&file)).unwrap()
});

fn inputs() -> Vec<Vec<u8>> {
    let mut checkpoint = vec![CHECKPOINT];
    SAVED.iter().for_each(|(_, array)| Format::Npy.write(&mut checkpoint, array).unwrap());
    [formats::seeds(FORMATS), vec![checkpoint]].concat()
}

fn restore(mut bytes: &[u8]) -> Option<()> {
    let arrays = SAVED.names().map(|name| Some((name, parsed(Format::Npy.read(&mut bytes))?)));
    let (arrays, mut file) = (arrays.collect::<Option<Vec<_>>>()?, NamedTempFile::new().unwrap());
    Format::Npz.write_all(&mut file, arrays).ok()?;
    let mut trainer = TRAINER.clone();
    parsed(trainer.restore(&file))?;
    _ = trainer.clone().step([&*SAMPLES]);
    let data = DataSet::multi(&[&SAMPLES], &[]).unwrap();
    trainer.fit(&data, &Schedule::new(2, 2), |_, _| Ok(std::ops::ControlFlow::Continue(()))).ok().map(drop)
}

fuzz_target!(init: seeds::plant(inputs), |input: &[u8]| match input {
    [CHECKPOINT, arrays @ ..] => _ = restore(arrays),
    _ => formats::check(FORMATS, input),
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::numbers(data, size, most, seed)
});
