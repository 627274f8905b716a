//! Graphs that ND4J wrote, from the folder that `ND4J_SAMPLES` names.

use std::fs;
use std::path::{Path, PathBuf};

use nd_array::NDArray;
use nd_graph::Graph;
use nd_io::NamedArrays;

use crate::without_exact_form;

pub fn folder() -> Option<PathBuf> {
    nd_conformance::samples_folder().map(|root| root.join("graphs"))
}

/// The names of the files with this ending, without it.
pub fn stems(folder: &Path, ending: &str) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut stems: Vec<_> = names.filter_map(|name| Some(name.strip_suffix(ending)?.to_owned())).collect();
    stems.sort();
    stems
}

pub fn arrays(folder: &Path, stem: &str, ending: &str) -> Option<NamedArrays> {
    let path = folder.join(format!("{stem}.{ending}.npz"));
    path.exists().then(|| nd_io::load_all(path).unwrap())
}

fn run(graph: &Graph, inputs: Option<&NamedArrays>, name: &str) -> NDArray {
    let given = inputs.into_iter().flatten();
    let needed: Vec<_> = given.filter(|(name, _)| graph.inputs().any(|own| own == *name)).collect();
    graph.execute(needed).unwrap_or_else(|error| panic!("{name}: {error}"))[name].clone()
}

#[track_caller]
fn assert_matches(got: &NDArray, expected: &NDArray, case: &str) {
    assert_eq!((got.shape(), got.dtype()), (expected.shape(), expected.dtype()), "{case}");
    assert!(got == expected || got.all_close(expected, 0.0, 1e-5).unwrap(), "{case}: {got}, not {expected}");
}

#[test]
fn each_sample_gives_its_outputs_before_and_after_it_is_saved_again() {
    let Some(folder) = folder() else { return };
    let mut graphs = Vec::new();
    for case in stems(&folder, ".expected.npz").iter().filter(|case| !case.ends_with("gradients")) {
        let stem = case.split('.').next().unwrap();
        let graph = Graph::load(folder.join(format!("{stem}.fb"))).unwrap();
        let saved = [graph.to_bytes().unwrap(), without_exact_form(&graph)]
            .map(|bytes| Graph::from_bytes(&bytes).unwrap());
        let inputs = arrays(&folder, case, "inputs");
        for (name, expected) in &arrays(&folder, case, "expected").unwrap() {
            for graph in saved.iter().chain([&graph]) {
                assert_matches(&run(&graph.select([name]).unwrap(), inputs.as_ref(), name), expected, case);
            }
        }
        graphs.push(stem.to_owned());
    }
    graphs.dedup();
    assert_eq!(graphs.len(), 16);
}

#[test]
fn the_outputs_are_the_results_that_nothing_uses() {
    let Some(folder) = folder() else { return };
    let outputs = [("while_loop", "output"), ("if_else", "output"), ("mlp_moons", "loss")];
    for (stem, output) in outputs.into_iter().chain([("list_write_read", "TensorArrayReadV3")]) {
        let graph = Graph::load(folder.join(format!("{stem}.fb"))).unwrap();
        assert_eq!(graph.outputs().collect::<Vec<_>>(), [output], "{stem}");
    }
}

#[test]
fn mlp_moons_has_nd4js_gradients() {
    let Some(folder) = folder() else { return };
    let loss = Graph::load(folder.join("mlp_moons.fb")).unwrap().select(["loss"]).unwrap();
    let names = ["w0", "b0", "w1", "b1"];
    let gradient = loss.grad(names).unwrap();
    let [inputs, expected] =
        ["inputs", "expected"].map(|ending| arrays(&folder, "mlp_moons.gradients", ending).unwrap());
    for graph in [Graph::from_bytes(&gradient.to_bytes().unwrap()).unwrap(), gradient] {
        for name in names {
            assert_matches(
                &run(&graph, Some(&inputs), &format!("grad_{name}")),
                expected.get(name).unwrap(),
                name,
            );
        }
    }
}

#[test]
fn files_of_2018_give_their_variables() {
    let Some(folder) = folder() else { return };
    for stem in ["y2018_reduce", "y2018_int32_shapes"] {
        let (graph, expected) = (
            Graph::load(folder.join(format!("{stem}.fb"))).unwrap(),
            arrays(&folder, stem, "variables").unwrap(),
        );
        assert_eq!((graph.variables().len(), graph.outputs().len()), (expected.len(), 0));
        expected.iter().for_each(|(name, array)| assert_matches(graph.variable(name).unwrap(), array, name));
    }
}
