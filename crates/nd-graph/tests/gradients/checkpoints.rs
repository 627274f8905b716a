//! Saving training and going on with it.

use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use nd_array::nn::{self, Reduction};
use nd_array::random::Generator;
use nd_array::{DType, NDArray, Result, array};
use nd_graph::Graph;
use nd_graph::train::{Adam, DataSet, Optimizer, Progress, Schedule, Sgd, Trainer};

use crate::differences::{Draw, assert_near};

fn data() -> Result<DataSet> {
    let x = Draw::new(70).real(&[11, 3]).cast(DType::F32)?;
    DataSet::new(&x, x.argmax(1)?)
}

/// Two layers with dropout between them, and variables of three dtypes.
fn network(optimizer: impl Into<Optimizer>) -> Result<Trainer> {
    let (data, mut draw) = (data()?, Draw::new(71));
    let graph = Graph::builder()
        .input("x", &data.inputs()[0])
        .input("labels", &data.outputs()[0])
        .free_axis("batch", [("x", 0), ("labels", 0)])
        .variable("layer 1/w", draw.real(&[3, 5]).cast(DType::F32)?)
        .variable("w2", draw.real(&[5, 3]).cast(DType::BF16)?)
        .variable("gain", array![2])
        .trace(|a| {
            let hidden =
                nn::dropout(a["x"].matmul(&a["layer 1/w"])?.tanh()?, 0.3, &mut Generator::new(1))?.output;
            nn::cross_entropy(hidden.matmul(&a["w2"])? * &a["gain"], &a["labels"], 1, Reduction::Mean)
        })?;
    Trainer::new(graph, optimizer)
}

/// Trains until the given step or the end, with a falling learning rate.
fn train(trainer: &mut Trainer, last_step: u64) -> Result<Vec<Progress>> {
    let mut reports = Vec::new();
    trainer.fit(&data()?, &Schedule::new(3, 4).seed(9), |trainer, progress| {
        reports.push(progress.clone());
        trainer.set_learning_rate(trainer.optimizer().learning_rate() * 0.9)?;
        Ok(if trainer.steps() == last_step { Break(()) } else { Continue(()) })
    })?;
    Ok(reports)
}

fn variables(trainer: &Trainer) -> Vec<(DType, NDArray)> {
    trainer.graph().variables().map(|(_, value)| (value.dtype(), value.clone())).collect()
}

#[test]
fn training_resumes_to_the_same_bits_from_any_step() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("checkpoint");
    for optimizer in [Optimizer::from(Adam::new(0.05)), Sgd::new(0.1).momentum(0.9).nesterov(true).into()] {
        let mut unbroken = network(optimizer)?;
        let expected = train(&mut unbroken, u64::MAX)?;
        for stop in [1, 3, 5, 9] {
            let mut first = network(optimizer)?;
            let mut reports = train(&mut first, stop)?;
            first.graph().run(data()?.arrays())?;
            first.save(&path)?;
            let mut second = network(Sgd::new(1.0))?;
            second.restore(&path)?;
            reports.extend(train(&mut second, u64::MAX)?);
            train(&mut first, u64::MAX)?;
            assert_eq!(reports, expected);
            assert!(variables(&second) == variables(&unbroken) && variables(&first) == variables(&unbroken));
        }
    }
    assert_eq!(std::fs::read_dir(folder.path())?.count(), 1);
    Ok(())
}

#[test]
fn each_step_draws_anew() -> Result<()> {
    let (mut trainer, data) = (network(Sgd::new(0.0))?, data()?);
    assert_ne!(trainer.step(data.arrays())?, trainer.step(data.arrays())?);
    Ok(())
}

/// The file holds `network(Adam::new(0.05))` after `train` to step 4. It must never be written again.
#[test]
fn a_file_of_version_1_still_resumes() -> Result<()> {
    let (mut resumed, mut unbroken) = (network(Sgd::new(1.0))?, network(Adam::new(0.05))?);
    resumed.restore(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gradients/checkpoint_v1.npz"))?;
    assert_eq!((resumed.steps(), resumed.epochs()), (4, 1));
    let (found, expected) = (train(&mut resumed, u64::MAX)?, train(&mut unbroken, u64::MAX)?);
    assert_eq!(found.len(), 5);
    // Another instruction set may round otherwise.
    for (found, expected) in found.iter().zip(&expected[4..]) {
        assert!((found.mean_loss - expected.mean_loss).abs() < 1e-2, "{found:?} {expected:?}");
    }
    assert_near("w", resumed.graph().variable("layer 1/w")?, unbroken.graph().variable("layer 1/w")?, 1e-2);
    Ok(())
}

#[test]
fn a_bad_checkpoint_changes_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (good, bad) = (folder.path().join("good.npz"), folder.path().join("bad.npz"));
    let mut saved = network(Adam::new(0.05))?;
    train(&mut saved, 2)?;
    saved.save(&good)?;
    assert!(saved.save(folder.path().join("absent/checkpoint")).is_err());

    let mut trainer = network(Sgd::new(1.0))?;
    let before = variables(&trainer);
    for (key, value, text) in [
        ("nd4j_checkpoint", None, "it is not a checkpoint"),
        ("nd4j_checkpoint", Some(NDArray::scalar(2_u64)?), "has version 2"),
        ("variable/w2", Some(array![1_f32]), "\"variable/w2\" is f32[1] in the checkpoint"),
        ("moment_1/w2", None, "no array \"moment_1/w2\""),
        ("variable/other", Some(array![1]), "this trainer has no such array"),
        ("settings", Some(array![0.1, 0.9, 7.0, 0.1, 0.0]), "the second beta is 7"),
        ("optimizer", Some(NDArray::from_strings(["lion"], ())?), "is not an optimiser"),
        ("position", Some(array![1_u64, 0, 12, 11, 1, 9]), "cannot be reached"),
    ] {
        let kept = nd_io::load_all(&good)?.into_iter().filter(|(name, _)| name != key);
        nd_io::save_all(&bad, kept.chain(value.map(|value| (key.to_owned(), value))))?;
        let message = trainer.restore(&bad).unwrap_err().to_string();
        assert!(message.contains(text) && message.contains("bad.npz"), "{message}");
    }
    let bytes = std::fs::read(&good)?;
    let weight = saved.graph().variable("layer 1/w")?.get::<f32>([1, 1])?.to_le_bytes();
    let mut flipped = bytes.clone();
    flipped[bytes.windows(4).position(|window| window == weight).unwrap()] ^= 1;
    for damaged in [&flipped[..], &bytes[..bytes.len() / 2], &[]] {
        std::fs::write(&bad, damaged)?;
        assert!(trainer.restore(&bad).is_err());
    }
    assert!(variables(&trainer) == before && trainer.steps() == 0);
    Ok(())
}
