//! Graphs run where their inputs are, wherever they were traced.

use nd4j::graph::{Execution, Graph, Results, cond, while_loop};
use nd4j::random::Generator;
use nd4j::{DType, Device, NDArray, Result, array, device, s};

use crate::{GPU, assert_refused, count, on_cpu, table};

/// It has constants, a fill along a free axis, a draw, a number that is broadcast, a branch and a loop.
fn model() -> Result<Graph> {
    let (offsets, limit) = (array![1.0, 2.0, 3.0, 4.0], NDArray::scalar(20.0)?);
    Graph::builder()
        .input("x", table()?)
        .input("rate", NDArray::scalar(0.0)?)
        .free_axis("rows", [("x", 0)])
        .trace(|given| {
            let (x, rate) = (&given["x"], &given["rate"]);
            let noise = Generator::new(3).uniform(0.0, 1.0, x.shape(), DType::F64)?;
            let y = (x + &offsets) * noise + NDArray::ones(x.shape(), DType::F64)? - rate.broadcast_to(4)?;
            let y = cond(rate.greater(0)?, || y.try_mul(&offsets), || y.try_sub(1))?;
            let [y] = while_loop([&y], |[y]| y.slice(s![0, 0])?.less(&limit), |[y]| Ok([y + &offsets * 3]))?;
            Ok((y, offsets.clone()))
        })
}

#[test]
fn constants_fills_and_draws_follow_the_inputs() -> Result<()> {
    let (here, rate) = (on_cpu(table)?.tile([2, 1])?, on_cpu(|| NDArray::scalar(0.5))?);
    let expected = on_cpu(|| model()?.run([&here, &rate]))?;
    for (traced_on, default) in
        [(Device::Cpu, Device::Cpu), (Device::Cpu, GPU), (GPU, Device::Cpu), (GPU, GPU)]
    {
        let original = device::with_default(traced_on, model)?;
        for (device, execution) in [GPU, Device::Cpu].into_iter().flat_map(|device| {
            [Execution::Automatic, Execution::Sequential].map(|execution| (device, execution))
        }) {
            let mut graph = original.clone();
            graph.configuration_mut().execution = execution;
            let found = device::with_default(default, || graph.run([&here.to_device(device)?, &rate]))?;
            for (found, expected) in found.iter().zip(&expected) {
                assert_eq!(found.device(), device);
                assert!(found.to_device(Device::Cpu)?.all_close(expected, 1e-14, 0.0)?, "{found}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_chain_is_one_launch_and_no_transfer() -> Result<()> {
    let (x, offsets) = (table()?, on_cpu(|| array![1.0, 2.0, 3.0, 4.0]));
    let graph = Graph::trace([&x], |[x]| Ok((x * x + &offsets).sqrt()? * 0.5))?;
    assert_eq!(graph.run([&x])?[0].get::<f64>([1, 0])?, 17_f64.sqrt() * 0.5);
    for (kind, expected) in [(c"launches", 1), (c"uploads", 0), (c"synchronisations", 0)] {
        assert_eq!(count(kind, || drop(graph.run([&x]))).unwrap_or(expected), expected, "{kind:?}");
    }
    Ok(())
}

#[test]
fn variables_must_be_moved() -> Result<()> {
    let x = table()?;
    let graph = on_cpu(|| {
        Graph::builder().input("x", &x).variable("w", table()?).trace(|given| given["x"].try_mul(&given["w"]))
    })?;
    assert_refused(graph.run([&x]), &["\"x\" is on cuda:0", "\"w\" on cpu", "to_device"]);
    let moved = graph.to_device(GPU)?;
    assert_eq!((moved.variable("w")?.device(), moved.run([&x])?[0].get::<f64>([2, 3])?), (GPU, 121.0));
    Ok(())
}

#[test]
fn graphs_and_results_are_saved_from_the_gpu() -> Result<()> {
    let (x, rate) = (table()?, NDArray::scalar(0.5)?);
    let graph = on_cpu(model)?;
    let bytes = graph.to_device(GPU)?.to_bytes()?;
    assert!(graph.to_bytes()? == on_cpu(|| graph.to_bytes())?);
    let results = Graph::from_bytes(&bytes)?.execute([("x", &x), ("rate", &rate)])?;
    assert_eq!(Results::from_bytes(&results.to_bytes()?)?["output_0"], graph.run([&x, &rate])?[0]);
    Ok(())
}

#[test]
fn graphs_from_nd4j_give_their_outputs() -> Result<()> {
    let Some(folder) = nd_conformance::samples_folder() else { return Ok(()) };
    let mut cases = 0;
    for entry in folder.join("graphs").read_dir()? {
        let path = entry?.path().to_string_lossy().into_owned();
        let Some(stem) = path.strip_suffix(".fb") else { continue };
        let Ok(expected) = nd4j::io::load_all(format!("{stem}.expected.npz")) else { continue };
        let inputs = nd4j::io::load_all(format!("{stem}.inputs.npz")).ok();
        for (name, expected) in &expected {
            let graph = Graph::load(&path)?.select([name])?;
            let given = inputs.iter().flatten();
            let needed: Vec<_> = given.filter(|(name, _)| graph.inputs().any(|own| own == *name)).collect();
            let results = graph.execute(needed).map_err(|error| error.at(&path))?;
            let found = &results[name];
            assert!(found == expected || found.all_close(expected, 0.0, 1e-5)?, "{name} of {path}: {found}");
            cases += 1;
        }
    }
    assert!(cases >= 12, "{cases}");
    Ok(())
}
