//! The form that ND4J reads, run by this library's own reading of ND4J's ops.

use nd_array::{DType, NDArray, fft};
use nd_graph::Graph;

use crate::cases::{self, Case, normal};
use crate::{assert_fails, is_close, without_exact_form};

/// A line for each output that `found` lacks, or gives wrongly.
pub fn faults(case: &Case, found: impl Fn(&str) -> nd_array::Result<NDArray>) -> Vec<String> {
    let is_drawn = cases::DRAWS.iter().any(|(name, _)| *name == case.name);
    let moments =
        |x: &NDArray| [x.mean(..), x.std(.., 0)].map(|moment| moment.unwrap().item::<f64>().unwrap());
    let is_alike = |a: &NDArray, b: &NDArray| {
        a.shape() == b.shape() && moments(a).into_iter().zip(moments(b)).all(|(a, b)| (a - b).abs() < 0.05)
    };
    let judge = |(name, expected): (&str, NDArray)| match found(name) {
        Ok(got) if is_close(&got, &expected) || (is_drawn && is_alike(&got, &expected)) => None,
        Ok(got) => Some(format!("{}: {name} is\n{got:?}, not\n{expected:?}", case.name)),
        Err(error) => Some(format!("{}: {name}: {error}", case.name)),
    };
    case.graph.outputs().zip(case.run(&case.graph)).filter_map(judge).collect()
}

/// [`faults`] of a file that has no exact form.
pub fn faults_of_file(case: &Case, bytes: &[u8]) -> Vec<String> {
    let loaded = match Graph::from_bytes(bytes) {
        Ok(loaded) => loaded,
        Err(error) => return vec![format!("{}: {error}", case.name)],
    };
    faults(case, |name| {
        let part = loaded.select([name])?;
        let inputs =
            case.graph.inputs().zip(&case.inputs).filter(|(name, _)| part.inputs().any(|own| own == *name));
        Ok(part.execute(inputs.collect::<Vec<_>>())?[name].clone())
    })
}

#[test]
fn exported_graphs_compute_the_same() {
    let mut faults = Vec::new();
    for case in cases::all().iter().chain(&cases::draws().collect::<Vec<_>>()) {
        let lacking = case.graph.unportable_ops();
        if lacking.is_empty() != case.is_portable {
            faults.push(format!("{} lacks {lacking:?}", case.name));
        } else if case.is_portable {
            faults.extend(faults_of_file(case, &without_exact_form(&case.graph)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_interface_is_exported() {
    let case = cases::all().iter().find(|case| case.name == "network, free: true").unwrap();
    let loaded = Graph::from_bytes(&without_exact_form(&case.graph)).unwrap();
    assert!(loaded.inputs().eq(case.graph.inputs()) && loaded.outputs().eq(case.graph.outputs()));
    assert!(loaded.variables().eq(case.graph.variables()));
    assert!(loaded.constants().any(|(name, _)| name == "scale"));
}

#[test]
fn all_that_nd4j_lacks_is_listed() {
    let body = |[x]: [&NDArray; 1]| {
        Ok((fft::rfft(x.sort(0)?, 0, &fft::Options::new())?, x.cast(DType::I32)?.pow(3)?, x.exp()?))
    };
    let graph = Graph::trace([&normal(&[4])], body).unwrap();
    assert_eq!(graph.unportable_ops(), ["pow of integers", "rfft", "sort", "the dtype complex128"]);
    assert_fails(
        Graph::from_bytes(&without_exact_form(&graph)),
        "not portable to ND4J: pow of integers, rfft",
    );
    assert!(graph.select(["output_2"]).unwrap().unportable_ops().is_empty());
}
