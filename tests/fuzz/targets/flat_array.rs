//! FlatArray, alone and inside graphs and their results.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nd_fuzz::checks::{assert_same, parsed};
use nd_fuzz::{formats, seeds};
use nd4j::graph::{Graph, Results};
use nd4j::io::Format;

const FORMATS: &[Format] = &[Format::FlatArray, Format::FlatGraph, Format::FlatResult];

fn inputs() -> Vec<Vec<u8>> {
    let results = seeds::arrays().into_iter().filter_map(|array| {
        let mut graph = Graph::trace([&array], |[x]| Ok(x.t())).ok()?;
        graph.configuration_mut().timings = true;
        Some([vec![2], graph.execute([("input_0", &array)]).ok()?.to_bytes().ok()?].concat())
    });
    results.chain(formats::seeds(FORMATS)).collect()
}

fuzz_target!(init: seeds::plant(inputs), |input: &[u8]| {
    formats::check(FORMATS, input);
    let Some(results) = parsed(Results::from_bytes(input.get(1..).unwrap_or_default())) else { return };
    let again = Results::from_bytes(&results.to_bytes().unwrap()).unwrap();
    assert_eq!((again.iter().len(), again.timings()), (results.iter().len(), results.timings()));
    again.iter().zip(results.iter()).for_each(|(got, expected)| assert_same(got.1, expected.1));
});
