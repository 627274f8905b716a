//! Graph files: loaded, printed, saved again and run. An input is a FlatGraph, or the text of an exact form with
//! its arrays after a NUL, so that the text can change its length.

#![no_main]

use std::fs::File;
use std::io::Read;

use flatbuffers::FlatBufferBuilder;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use nd_fuzz::checks::parsed;
use nd_fuzz::{mutate, seeds};
use nd_io::flat_graph::wire::{ExactGraph, ExactGraphArgs, FlatGraph, FlatGraphArgs};
use nd_io::flat_graph::{from_table, to_table, verified};
use nd4j::graph::{Graph, InputSpec};
use nd4j::io::{self, Format};
use nd4j::{ByteOrder, DType, NDArray, Workspace};

/// Each of our ops, as the first release stores it.
fn our_files() -> Vec<Vec<u8>> {
    let fixture = io::load_all(seeds::fixture("nd-graph/tests/graph_files/version_1.npz")).unwrap();
    let bytes = fixture.get("bytes").unwrap().to_vec::<u8>().unwrap();
    let ends = fixture.get("ends").unwrap().to_vec::<i64>().unwrap();
    ends.windows(2).step_by(2).map(|pair| bytes[pair[0] as usize..pair[1] as usize].to_vec()).collect()
}

/// Each of ND4J's ops. In the fixture a file follows its length.
fn their_files() -> Vec<Vec<u8>> {
    let file = File::open(seeds::fixture("nd-graph/tests/imported/run-by-nd4j.gz")).unwrap();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    let file_at = |at: usize| {
        let (len, rest) = bytes[at..].split_first_chunk()?;
        let file = rest.get(..u32::from_be_bytes(*len) as usize).filter(|file| file.len() > 64)?;
        let is_graph =
            matches!(file, [12..=128, 0, 0, 0, ..]) && Format::of_bytes(file).ok()? == Format::FlatGraph;
        is_graph.then(|| file.to_vec())
    };
    (0..bytes.len()).filter_map(file_at).collect()
}

fn exact_form(file: &[u8]) -> Option<Vec<u8>> {
    let exact = verified::<FlatGraph>(file, "").ok()?.exact()?;
    let arrays: Vec<_> = exact.arrays().iter().flatten().map(|table| from_table(table).unwrap()).collect();
    Some([exact.text()?.as_bytes(), &[0], &postcard::to_allocvec(&arrays).ok()?].concat())
}

fn file_of(exact_form: &[u8]) -> Option<Vec<u8>> {
    let (text, arrays) = exact_form.split_at(exact_form.iter().position(|&byte| byte == 0)?);
    let (arrays, builder) =
        (postcard::from_bytes::<Vec<NDArray>>(&arrays[1..]).ok()?, &mut FlatBufferBuilder::new());
    let tables = arrays.iter().map(|array| to_table(builder, array, ByteOrder::Little).ok());
    let tables = tables.collect::<Option<Vec<_>>>()?;
    let (text, arrays) =
        (Some(builder.create_string(str::from_utf8(text).ok()?)), Some(builder.create_vector(&tables)));
    let exact = Some(ExactGraph::create(builder, &ExactGraphArgs { version: 1, text, arrays }));
    let root = FlatGraph::create(builder, &FlatGraphArgs { exact, ..Default::default() });
    builder.finish(root, None);
    Some(builder.finished_data().to_vec())
}

fn inputs() -> Vec<Vec<u8>> {
    let mut files = [their_files(), seeds::files()].concat();
    files.retain(|file| Format::of_bytes(file).is_ok_and(|format| format == Format::FlatGraph));
    let saved = files.iter().filter_map(|file| Graph::from_bytes(file).ok()?.to_bytes().ok());
    let exact: Vec<_> = saved.chain(our_files()).filter_map(|file| exact_form(&file)).collect();
    [files, exact].concat()
}

fn run(mut graph: Graph) -> Option<()> {
    let input = |InputSpec { dtype, shape, .. }| {
        let shape: Vec<_> = shape.unwrap_or_default().iter().map(|len| len.unwrap_or(2)).collect();
        let size = shape.iter().fold(1_usize, |size, &len| size.saturating_mul(len.max(1)));
        (size <= 4096).then(|| NDArray::ones(shape, dtype.unwrap_or(DType::F32)).ok())?
    };
    let inputs = graph.input_specs().map(input).collect::<Option<Vec<_>>>()?;
    graph.configuration_mut().iteration_limit = 10;
    graph.execute(graph.inputs().zip(&inputs).collect::<Vec<_>>()).ok().map(drop)
}

fuzz_target!(init: seeds::plant(inputs), |input: &[u8]| {
    let wrapped = input.starts_with(b"{").then(|| file_of(input)).flatten();
    let Some(graph) = parsed(Graph::from_bytes(wrapped.as_deref().unwrap_or(input))) else { return };
    let again = Graph::from_bytes(&graph.to_bytes().unwrap()).unwrap();
    assert_eq!(again.to_string(), graph.to_string());
    // A valid graph may ask for large arrays, which would only be slow.
    Workspace::with_limit(1 << 20).run(|| run(graph));
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    match data[..size].starts_with(b"{") {
        true => mutate::numbers(data, size, most, seed),
        false => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
});
