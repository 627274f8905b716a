//! Data sets, steps and the loop.

use std::ops::ControlFlow::{Break, Continue};

use nd_array::nn::{self, BatchNorm};
use nd_array::random::Generator;
use nd_array::{DType, NDArray, Result, array};
use nd_graph::Graph;
use nd_graph::train::{Adam, DataSet, Schedule, Sgd, Trainer};

use crate::differences::{Draw, assert_near};

/// Ten samples, in which each array tells the sample's number.
fn numbered() -> Result<DataSet> {
    let numbers = NDArray::arange(0.0, 10.0, 1.0)?;
    DataSet::multi(&[&numbers, &numbers.expand_dims(1)?.tile([1, 3])?.cast(DType::U8)?], &[&-&numbers])
}

/// The loss is the mean of the first input, whatever the variable.
fn mean_of_numbers(is_free: bool) -> Result<Trainer> {
    let batch = numbered()?.split_at(4)?.0;
    let [a, b, c] = batch.arrays()[..] else { unreachable!() };
    let builder = Graph::builder().input("a", a).input("b", b).input("c", c).variable("w", array![0.0]);
    let builder = if is_free { builder.free_axis("batch", [("a", 0), ("b", 0), ("c", 0)]) } else { builder };
    Trainer::new(builder.trace(|a| (&a["a"] + &a["w"] * 0.0).mean(..))?, Sgd::new(0.1))
}

#[test]
fn batches_hold_each_sample_once_with_its_arrays_together() -> Result<()> {
    let (data, mut generator) = (numbered()?, Generator::new(1));
    let mut orders = Vec::new();
    for batches in [
        data.batches(4)?,
        data.shuffled_batches(4, &mut generator)?,
        data.shuffled_batches(4, &mut generator)?,
    ] {
        assert_eq!(batches.len(), 3);
        let batches = batches.collect::<Result<Vec<_>>>()?;
        assert!(batches.iter().map(DataSet::len).eq([4, 4, 2]));
        for batch in &batches {
            assert_eq!(batch.inputs()[1].column(2)?, batch.inputs()[0]);
            assert_eq!(batch.outputs(), [-&batch.inputs()[0]]);
        }
        orders.push(NDArray::concat(&batches.iter().map(|batch| &batch.inputs()[0]).collect::<Vec<_>>(), 0)?);
        assert_eq!(orders[orders.len() - 1].sort(0)?, data.inputs()[0]);
    }
    assert!(orders[0] == data.inputs()[0] && orders[1] != orders[0] && orders[2] != orders[1]);
    assert_eq!(data.batches(usize::MAX)?.count(), 1);
    assert_eq!(data.split_at(0)?.0.batches(3)?.count(), 0);
    Ok(())
}

#[test]
fn data_sets_load_from_files_of_named_arrays() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("data.npz");
    let names = ["labels_mask_0", "features_10", "labels_0", "features_mask_2", "features_2"];
    nd_io::save_all(&path, names.into_iter().zip([4, 1, 3, 2, 0].map(|number| array![number])))?;
    assert_eq!(
        DataSet::load(&path)?,
        DataSet::multi(&[&array![0], &array![1], &array![2]], &[&array![3], &array![4]])?
    );
    nd_io::save_all(&path, [("weights", array![1])])?;
    assert!(
        DataSet::load(&path).unwrap_err().to_string().contains("\"weights\" is not a name in a data set")
    );

    if let Some(samples) = nd_conformance::samples_folder() {
        let data = DataSet::load(samples.join("nd4j-binary/dataset/mnist_batch.bin"))?;
        assert_eq!(
            (data.inputs()[0].shape(), data.outputs()[0].shape()),
            (&[data.len(), 784][..], &[data.len(), 10][..])
        );
    }
    Ok(())
}

#[test]
fn the_callback_sees_each_step() -> Result<()> {
    let (data, mut seen) = (numbered()?, Vec::new());
    let mut trainer = mean_of_numbers(true)?;
    trainer.fit(&data, &Schedule::new(2, 4).shuffle(false), |_, at| {
        seen.push((at.epoch, at.batch, at.batches, at.loss, at.mean_loss));
        Ok(Continue(()))
    })?;
    let epoch = |number| [(number, 1, 3, 1.5, 1.5), (number, 2, 3, 5.5, 3.5), (number, 3, 3, 8.5, 4.5)];
    assert_eq!(seen, [epoch(0), epoch(1)].concat());
    assert_eq!((trainer.steps(), trainer.epochs()), (6, 2));
    Ok(())
}

#[test]
fn the_order_follows_the_seed_and_the_epoch() -> Result<()> {
    let losses = |seed| -> Result<Vec<f64>> {
        let mut losses = Vec::new();
        let mut trainer = mean_of_numbers(true)?;
        let mut report = |_: &mut Trainer, at: &nd_graph::train::Progress| {
            losses.push(at.loss);
            Ok(if at.batch == 7 { Break(()) } else { Continue(()) })
        };
        while trainer.epochs() < 2 {
            trainer.fit(&numbered()?, &Schedule::new(2, 1).seed(seed), &mut report)?;
        }
        Ok(losses)
    };
    let first = losses(1)?;
    assert_eq!((first.len(), first[..10].iter().sum(), first[10..].iter().sum()), (20, 45.0, 45.0));
    assert!(first == losses(1)? && first != losses(2)? && first[..10] != first[10..]);
    Ok(())
}

#[test]
fn a_fixed_batch_is_refused_before_any_step_unless_short_ones_are_dropped() -> Result<()> {
    let (data, mut trainer) = (numbered()?, mean_of_numbers(false)?);
    let error = trainer.fit(&data, &Schedule::new(1, 4), |_, _| Ok(Continue(()))).unwrap_err();
    assert!(error.to_string().contains("the last batch is short") && trainer.steps() == 0, "{error}");
    trainer.fit(&data, &Schedule::new(3, 4).whole_batches(true), |_, _| Ok(Continue(())))?;
    assert_eq!(trainer.steps(), 6);
    Ok(())
}

#[test]
fn bad_settings_are_refused() -> Result<()> {
    let (data, mut trainer) = (numbered()?, mean_of_numbers(true)?);
    let graph = trainer.graph().clone();
    trainer.fit(&data, &Schedule::new(1, 4), |_, _| Ok(Break(())))?;
    let mut fit = |data: &DataSet, schedule| trainer.fit(data, &schedule, |_, _| Ok(Continue(()))).err();
    for (error, text) in [
        (fit(&data, Schedule::new(1, 0)), "at least one sample"),
        (fit(&data, Schedule::new(1, 11).whole_batches(true)), "10 samples do not make a batch of 11"),
        (fit(&data, Schedule::new(1, 4).seed(5)), "epoch 0 began with 10 samples"),
        (fit(&data.split_at(3)?.0, Schedule::new(1, 4)), "cannot go on with 3"),
        (fit(&DataSet::new(array![1.0], array![1.0])?, Schedule::new(1, 4)), "but was given 2"),
        (DataSet::new(array![1, 2], array![1]).err(), "differ in their number of samples"),
        (DataSet::new(NDArray::scalar(1)?, array![1]).err(), "rank 0"),
        (DataSet::multi(&[], &[]).err(), "at least one array"),
        (data.split_at(11).err(), "11 elements"),
        (Trainer::new(graph.clone(), Sgd::new(f64::NAN)).err(), "the learning rate is NaN"),
        (Trainer::new(graph.clone(), Adam::new(0.1).betas(0.9, 1.0)).err(), "the second beta is 1"),
        (Trainer::of_variables(graph.clone(), Sgd::new(0.1), ["a"]).err(), "only variables are trained"),
        (Trainer::new(graph.select(["a"])?, Sgd::new(0.1)).err(), "no variable to train"),
    ] {
        let message = error.map_or_else(String::new, |error| error.to_string());
        assert!(message.contains(text), "{text}: {message}");
    }
    assert!(trainer.set_learning_rate(-1.0).is_err() && trainer.optimizer().learning_rate() == 0.1);
    Ok(())
}

#[test]
fn a_step_writes_in_place_and_leaves_other_handles_alone() -> Result<()> {
    // Each variable is the other's gradient, and the third is frozen.
    let builder = Graph::builder().variable("a", array![1.0, 2.0]).variable("b", array![3.0, 4.0]);
    let graph = builder
        .variable("c", array![1.0])
        .trace(|v| Ok(((&v["a"] * &v["b"] + &v["c"]).sum(..)?, v["a"].clone())))?;
    let mut trainer = Trainer::of_variables(graph.clone(), Sgd::new(1.0), ["a", "b"])?;
    assert_eq!(trainer.step([])?[1], array![1.0, 2.0]);
    assert!(trainer.graph().variables().map(|(_, value)| value).eq(&[
        array![-2.0, -2.0],
        array![2.0, 2.0],
        array![1.0]
    ]));
    assert_eq!(*graph.variable("a")?, array![1.0, 2.0]);

    let graph =
        Graph::builder().variable("w", Draw::new(60).real(&[100])).trace(|v| v["w"].sin()?.sum(..))?;
    let mut trainer = Trainer::new(graph, Adam::new(0.1))?;
    let storage = trainer.graph().variable("w")?.storage_id();
    for _ in 0..3 {
        trainer.step([])?;
        assert_eq!(trainer.graph().variable("w")?.storage_id(), storage);
    }
    Ok(())
}

#[test]
fn running_statistics_are_assigned() -> Result<()> {
    let x = Draw::new(61).real(&[6, 2]);
    let (ones, zeros) = (array![1.0, 1.0], array![0.0, 0.0]);
    let builder = Graph::builder()
        .input("x", &x)
        .variable("scale", &ones)
        .variable("mean", &zeros)
        .variable("variance", &ones);
    let graph = builder.outputs(["loss", "next_mean", "next_variance"]).trace(|a| {
        let (mut mean, mut variance) = (a["mean"].clone(), a["variance"].clone());
        let batch = nn::batch_norm_training(
            &a["x"],
            &a["scale"],
            &zeros,
            Some((&mut mean, &mut variance)),
            &BatchNorm::new(),
        )?;
        Ok((batch.output.square()?.mean(..)?, mean, variance))
    })?;
    let trainer = Trainer::new(graph, Sgd::new(0.1).weight_decay(0.5))?;
    let mut trainer = trainer.assigning("mean", "next_mean")?.assigning("variance", "next_variance")?;
    trainer.step([&x])?;
    trainer.step([&x])?;
    assert_near("mean", trainer.graph().variable("mean")?, &(x.mean(0)? * 0.19), 1e-14);
    assert_near("variance", trainer.graph().variable("variance")?, &(x.var(0, 1)? * 0.19 + 0.81), 1e-14);
    assert!(trainer.graph().variable("scale")?.less(0.9)?.all(..)?.item::<bool>()?);
    assert!(
        trainer
            .assigning("scale", "loss")?
            .step([&x])
            .unwrap_err()
            .to_string()
            .contains("output \"loss\" is f64[]")
    );
    Ok(())
}

#[test]
fn a_trainer_goes_on_from_the_state_of_another() -> Result<()> {
    let x = array![1.0, 2.0];
    let graph = Graph::builder()
        .input("x", &x)
        .variable("w", array![3.0, -1.0])
        .trace(|a| (&a["x"] - &a["w"]).square()?.sum(..))?;
    assert!(
        graph
            .input_specs()
            .map(|spec| (spec.dtype, spec.shape))
            .eq([(Some(DType::F64), Some(vec![Some(2)]))])
    );
    let mut first = Trainer::new(graph, Adam::new(0.1))?;
    let mut second = first.clone();
    first.step([&x])?;
    assert!(second.set_state(&[vec![&x]], 9).is_err() && second.steps() == 0);
    second.set_state(&first.state(), first.steps())?;
    assert_eq!(first.step([&x])?, second.step([&x])?);
    assert_eq!(first.state(), second.state());
    Ok(())
}

#[test]
fn a_fit_that_diverges_is_an_error() -> Result<()> {
    let x = array![1.0, 2.0];
    let graph = Graph::builder()
        .input("x", &x)
        .input("y", &x)
        .variable("w", array![3.0, -1.0])
        .trace(|a| (&a["x"] * &a["w"] - &a["y"]).square()?.sum(..))?;
    let mut trainer = Trainer::new(graph, Sgd::new(1e9))?;
    let outcome = trainer.fit(&DataSet::new(&x, &x)?, &Schedule::new(99, 2), |_, _| Ok(Continue(())));
    assert!(outcome.unwrap_err().to_string().contains("is NaN: lower the learning rate"));
    assert!(trainer.epochs() < 99);

    let folder = tempfile::tempdir()?;
    trainer.save(folder.path().join("state"))?;
    trainer.graph().save(folder.path().join("graph"))?;
    assert!(Graph::load(folder.path().join("state")).unwrap_err().to_string().contains("has the format npz"));
    assert!(
        trainer.restore(folder.path().join("graph")).unwrap_err().to_string().contains("not a checkpoint")
    );
    Ok(())
}
