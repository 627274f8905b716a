//! Files that are wrong.

use flatbuffers::FlatBufferBuilder;
use nd_array::{NDArray, Result, array};
use nd_graph::{Graph, Results};
use nd_io::flat_graph::wire::*;

use crate::{assert_fails, cases, exact_text, samples, without_exact_form};

/// A custom op's name, and the ids of its inputs.
type Node<'a> = (&'a str, &'a [i32]);

/// A placeholder with the id 0, and nodes with the ids from 1, listed from last to first.
fn file(nodes: &[Node]) -> Vec<u8> {
    let builder = &mut FlatBufferBuilder::new();
    let (id, name) =
        (Some(IntPair::create(builder, &IntPairArgs::default())), Some(builder.create_string("x")));
    let x = FlatVariable::create(
        builder,
        &FlatVariableArgs { id, name, kind: VariableKind::Placeholder, ..Default::default() },
    );
    let mut node = |(position, &(op, inputs)): (usize, &Node)| {
        let (op_name, input) = (Some(builder.create_string(op)), Some(builder.create_vector(inputs)));
        let fields =
            FlatNodeArgs { id: position as i32 + 1, op_type: 21, op_name, input, ..Default::default() };
        FlatNode::create(builder, &fields)
    };
    let nodes: Vec<_> = nodes.iter().enumerate().rev().map(&mut node).collect();
    let (variables, nodes) = (Some(builder.create_vector(&[x])), Some(builder.create_vector(&nodes)));
    let root = FlatGraph::create(builder, &FlatGraphArgs { variables, nodes, ..Default::default() });
    builder.finish(root, None);
    builder.finished_data().to_vec()
}

#[test]
fn wrong_wiring_is_named() {
    let load = |nodes: &[Node]| Graph::from_bytes(&file(nodes));
    assert_eq!(load(&[("add", &[0, 0]), ("square", &[1])]).unwrap().run([&array![3]]).unwrap(), [array![36]]);
    assert_fails(load(&[("add", &[0, 2]), ("square", &[1])]), "cycle");
    assert_fails(load(&[("square", &[1])]), "cycle");
    assert_fails(load(&[("add", &[0, 9])]), "no variable or result has the id (9, 0)");
    assert_fails(load(&[("add", &[0])]), "inputs of add must be 2, not 1");
    assert_fails(
        load(&[("zeta2", &[0]), ("add", &[0, 9]), ("alpha", &[]), ("zeta2", &[1])]),
        "lacks: alpha, zeta2",
    );
}

#[test]
fn a_long_chain_in_reverse_order_is_sorted_on_a_small_stack() {
    let inputs: Vec<_> = (0..200_000).map(|id| [id]).collect();
    let bytes = file(&inputs.iter().map(|input| ("identity", &input[..])).collect::<Vec<_>>());
    let work = move || assert!(Graph::from_bytes(&bytes).unwrap().outputs().eq(["node_200000"]));
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn exact_file(version: u32, text: &str) -> Result<Graph> {
    let builder = &mut FlatBufferBuilder::new();
    let text = Some(builder.create_string(text));
    let exact = Some(ExactGraph::create(builder, &ExactGraphArgs { version, text, arrays: None }));
    let root = FlatGraph::create(builder, &FlatGraphArgs { exact, ..Default::default() });
    builder.finish(root, None);
    Graph::from_bytes(builder.finished_data())
}

#[test]
fn a_wrong_exact_form_is_named() {
    let text = exact_text(&Graph::trace([&array![1.0, 2.0]], |[x]| x.exp()?.try_add(x)).unwrap());
    assert!(exact_file(1, &text).is_ok());
    assert_fails(exact_file(2, &text), "format version 2");
    for (old, new, words) in [
        ("\"inputs\":[1,0]", "\"inputs\":[1,7]", "there is no value 7"),
        ("\"inputs\":[0]", "\"inputs\":[2]", "used before it is made"),
        ("\"inputs\":[1,0]", "\"inputs\":[1]", "2 inputs"),
        ("\"outputs\":[1]", "\"outputs\":[2]", "exactly one source"),
        ("\"exp\"", "\"zeta\"", "\"zeta\" is not known"),
        ("\"exp\"", "\"is_nan\"", "not as the file says"),
        ("\"exp_1\"", "\"input_0\"", "two values are named"),
        ("\"program\":0", "\"program\":1", "no program 1"),
        ("\"exp\"", &"[".repeat(100_000), "not JSON"),
    ] {
        assert!(text.contains(old), "{text} lacks {old}");
        assert_fails(exact_file(1, &text.replacen(old, new, 1)), words);
    }
    assert_fails(exact_file(1, text.trim_end().rsplit_once('\n').unwrap().0), "last line is missing");
}

#[test]
fn programs_that_share_their_parts_cannot_stand_for_a_huge_graph() {
    let value = |name, source| format!(r#"{{"value":{{"name":"{name}","source":"{source}","varying":[]}}}}"#);
    let end = |output| {
        format!(
            r#"{{"program":{{"inputs":[{{"value":0}}],"variables":[],"outputs":[["y",{output}]],"free_axes":[]}}}}"#
        )
    };
    let level = |inner| {
        let operation = format!(r#"{{"if":{{"then":{inner},"otherwise":{inner}}}}}"#);
        let node = format!(r#"{{"node":{{"operation":{operation},"inputs":[0,0],"outputs":[1]}}}}"#);
        [value("x", "input"), value("y", "node"), node, end(1)]
    };
    let text = [value("x", "input"), end(0)]
        .into_iter()
        .chain((0..30).flat_map(level))
        .collect::<Vec<_>>()
        .join("\n");
    assert_fails(exact_file(1, &text), "unfold");
}

#[test]
fn tables_that_share_their_parts_cannot_stand_for_a_huge_file() {
    let builder = &mut FlatBufferBuilder::new();
    let name = Some(builder.create_string(&"x".repeat(1 << 20)));
    let variable = FlatVariable::create(builder, &FlatVariableArgs { name, ..Default::default() });
    let variables = Some(builder.create_vector(&vec![variable; 1 << 18]));
    let root = FlatGraph::create(builder, &FlatGraphArgs { variables, ..Default::default() });
    builder.finish(root, None);
    assert_fails(Graph::from_bytes(builder.finished_data()), "too large");
}

#[test]
fn other_files_are_refused() {
    for bytes in [&b""[..], b"PK\x03\x04", &[0; 64], &[0xff; 64], b"{\"shape\": [1]}"] {
        assert_fails(Graph::from_bytes(bytes), "FlatGraph");
    }
    assert_fails(Graph::load("absent.fb"), "absent.fb");
    assert_fails(Results::from_bytes(&[0xff; 64]), "FlatResult");
}

/// Whatever loads is also printed, saved and run.
fn damage(bytes: &[u8], inputs: &[NDArray], rounds: usize, rng: &mut fastrand::Rng) -> usize {
    let digits: Vec<_> = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()).collect();
    let mut loaded = 0;
    for _ in 0..rounds {
        let (mut bytes, at) = (bytes.to_vec(), rng.usize(..bytes.len()));
        match rng.u8(..8) {
            0 => bytes.truncate(at),
            1 => bytes[at] = rng.u8(..),
            2 => bytes[at] ^= 1 << rng.u8(..8),
            3 => bytes[at & !3..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
            4 | 5 if !digits.is_empty() => bytes[digits[rng.usize(..digits.len())]] = rng.u8(b'0'..=b'9'),
            _ => bytes[at & !3] = rng.u8(..6),
        }
        _ = Results::from_bytes(&bytes);
        let Ok(mut graph) = Graph::from_bytes(&bytes) else { continue };
        graph.configuration_mut().iteration_limit = 20;
        _ = (graph.to_string(), graph.to_bytes());
        _ = graph.execute(graph.inputs().zip(inputs).collect::<Vec<_>>());
        loaded += 1;
    }
    loaded
}

#[test]
fn damaged_files_never_panic() {
    let rounds = std::env::var("ND4J_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let (rng, mut loaded) = (&mut fastrand::Rng::with_seed(6), 0);
    for case in cases::all().iter().filter(|case| !case.name.starts_with("elementwise")) {
        loaded += damage(&case.graph.to_bytes().unwrap(), &case.inputs, rounds, rng);
        if case.is_portable {
            loaded += damage(&without_exact_form(&case.graph), &case.inputs, rounds, rng);
        }
    }
    assert!(loaded > 1000, "only {loaded} reached the checks after the verifier's");
    let Some(folder) = samples::folder() else { return };
    for stem in samples::stems(&folder, ".fb").iter().filter(|&stem| stem != "lenet") {
        let inputs = [array![[1.0_f32, 2.0], [3.0, 4.0]], NDArray::scalar(11.0_f32).unwrap()];
        damage(&std::fs::read(folder.join(format!("{stem}.fb"))).unwrap(), &inputs, 10 * rounds, rng);
    }
}
