//! What a plan's steps are.

use nd_array::{Check, DType, ErrorKind, Metric, NDArray, Result, array, checked};
use nd_graph::Graph;

use crate::{floats, steps_of};

/// Checks the steps, and that they give what `body` does by itself.
#[track_caller]
fn check<const N: usize, const M: usize>(
    inputs: [&NDArray; N],
    body: impl Fn([&NDArray; N]) -> Result<[NDArray; M]>,
    steps: &[&str],
) -> Result<()> {
    let graph = Graph::trace(inputs, &body)?;
    assert_eq!(steps_of(&graph, inputs)?, steps, "{}", graph.describe_plan(inputs)?);
    assert_eq!(graph.run(inputs)?, body(inputs)?);
    Ok(())
}

#[test]
fn a_chain_runs_through_casts_and_broadcasts_into_a_reduction() -> Result<()> {
    let (x, row) = (floats(&[4, 5], 1), floats(&[5], 2));
    let body = |[x, row]: [&NDArray; 2]| {
        let halves = (x * row.broadcast_to([4, 5])?).cast(DType::F16)?;
        Ok([halves.tanh()?.cast(DType::F64)?.max(1)?])
    };
    check([&x, &row], body, &["reshape f32[1, 5]", "fused f64[4] mul cast tanh cast max"])
}

#[test]
fn a_reduction_of_two_arrays_ends_a_chain() -> Result<()> {
    let (x, y) = (floats(&[4, 5], 1), floats(&[4, 5], 2));
    let body = |[x, y]: [&NDArray; 2]| Ok([x.exp()?.distance(y, Metric::Euclidean, 1)?]);
    let graph = Graph::trace([&x, &y], body)?;
    assert_eq!(steps_of(&graph, [&x, &y])?[0], "fused f32[4, 1] exp sub norm");
    assert_eq!(graph.run([&x, &y])?, body([&x, &y])?);
    Ok(())
}

#[test]
fn results_that_others_need_are_stored_by_the_same_pass() -> Result<()> {
    let [w, g, m, v] = [1, 2, 3, 4].map(|seed| floats(&[3, 3], seed));
    let update = |[w, g, m, v]: [&NDArray; 4]| {
        let (m, v) = (m * 0.9 + g, v.abs()? + g * g);
        Ok([w - &m / v.sqrt()?, m.matmul(w)?, v])
    };
    let steps = ["fused f32[3, 3] mul add abs mul add sqrt div sub", "matmul f32[3, 3]"];
    check([&w, &g, &m, &v], update, &steps)
}

#[test]
fn a_value_that_is_needed_before_a_chain_ends_stays_out_of_it() -> Result<()> {
    let x = floats(&[3, 3], 1);
    let body = |[x]: [&NDArray; 1]| {
        let y = (x * 2.0).exp()?;
        Ok([(&y - y.max(0)?).abs()?])
    };
    check([&x], body, &["fused f32[3, 3] mul exp", "max f32[3]", "fused f32[3, 3] sub abs"])
}

#[test]
fn nothing_is_computed_over_a_larger_shape_than_it_has() -> Result<()> {
    let (x, row) = (floats(&[4, 5], 1), floats(&[5], 2));
    let steps = ["fused f32[5] mul exp", "fused f32[4, 5] add relu"];
    check([&x, &row], |[x, row]| Ok([(x + (row * 2.0).exp()?).relu()?]), &steps)?;
    let steps = ["reshape f32[1, 5]", "fused f32[1, 5] mul exp", "fused f32[4, 5] add relu"];
    check([&x, &row], |[x, row]| Ok([(x + (row.broadcast_to([4, 5])? * 2.0).exp()?).relu()?]), &steps)?;

    let graph = Graph::trace([&row], |[row]| row.broadcast_to([4, 5])?.exp())?;
    assert_eq!(
        steps_of(&graph, [&row])?,
        ["reshape f32[1, 5]", "exp f32[1, 5]", "broadcast_to f32[4, 5]", "copy f32[4, 5]"]
    );
    assert_eq!(graph.run([&row])?[0].as_slice::<f32>()?, row.exp()?.to_vec::<f32>()?.repeat(4));
    Ok(())
}

#[test]
fn repeated_and_dead_nodes_go() -> Result<()> {
    let x = floats(&[3, 3], 1);
    let body = |[x]: [&NDArray; 1]| {
        _ = x.cumsum(0)?;
        Ok([x.exp()?.matmul(x.t())? + x.exp()?.matmul(x.t())?])
    };
    check([&x], body, &["exp f32[3, 3]", "permute f32[3, 3]", "matmul f32[3, 3]", "add f32[3, 3]"])
}

#[test]
fn zeros_of_different_signs_are_not_repeats() -> Result<()> {
    let x = array![1.0];
    let graph = Graph::trace([&x], |[x]| Ok([x / 0.0, x / -0.0]))?;
    assert_eq!(graph.run([&x])?, [array![f64::INFINITY], array![f64::NEG_INFINITY]]);
    Ok(())
}

#[test]
fn a_broadcast_constant_stays_small() -> Result<()> {
    let x = floats(&[300, 400], 1);
    let graph = Graph::builder()
        .input("x", &x)
        .constant("two", NDArray::scalar(2.0_f32)?)
        .trace(|arrays| Ok(&arrays["x"] + (arrays["two"].broadcast_to([300, 400])? + 1.0).square()?))?;
    let plan = graph.describe_plan([&x])?;
    assert_eq!(steps_of(&graph, [&x])?, ["add f32[300, 400]"]);
    assert!(plan.lines().any(|line| line.starts_with("constant") && line.ends_with("f32[1, 1]")), "{plan}");
    assert_eq!(graph.run([&x])?[0], &x + 9.0);
    Ok(())
}

#[test]
fn wide_chains_are_cut() -> Result<()> {
    let x = floats(&[60, 9], 1);
    let body = |[x]: [&NDArray; 1]| {
        let mut totals = vec![x.row(0)?.exp()?];
        for row in 1..60 {
            totals.push(&totals[row - 1] + &x.row(row)?);
        }
        Ok([&totals[..9], &totals[59..]].concat())
    };
    assert_eq!(Graph::trace([&x], body)?.run([&x])?, body([&x])?);
    Ok(())
}

#[test]
fn a_long_graph_is_planned_on_a_small_stack() {
    let run = || -> Result<()> {
        let x = array![0.0, 1.0];
        let graph = Graph::trace([&x], |[x]| Ok((0..200_000).fold(x.clone(), |y, _| y + 1.0)))?;
        assert_eq!(graph.run([&x])?[0], array![200_000.0, 200_001.0]);
        Ok(())
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap().unwrap();
}

#[test]
fn steps_are_timed_under_the_names_of_their_results() -> Result<()> {
    let x = floats(&[3, 3], 1);
    let builder = Graph::builder().input("x", &x).outputs(["square", "total"]);
    let mut graph = builder.trace(|arrays| {
        let square = arrays["x"].matmul(&arrays["x"])?;
        Ok([square.clone(), (square * 2.0).exp()?.sum(..)?])
    })?;
    graph.configuration_mut().timings = true;
    let results = graph.execute([("x", &x)])?;
    assert_eq!(results.timings().iter().map(|timing| &timing.name).collect::<Vec<_>>(), ["square", "total"]);
    Ok(())
}

#[test]
fn errors_name_the_op_and_the_value() -> Result<()> {
    let (x, negative) = (array![2, 3], array![1, -1]);
    let builder = Graph::builder().input("x", &x).outputs(["power"]);
    let graph = builder.trace(|arrays| (&arrays["x"] + 1).pow(&arrays["x"]))?;
    let error = graph.run([&negative]).unwrap_err().to_string();
    assert!(error.contains("pow") && error.contains("\"power\"") && error.contains("negative"), "{error}");
    Ok(())
}

#[test]
fn a_check_sees_the_values_within_a_chain() -> Result<()> {
    let x = array![-1.0];
    let graph = Graph::trace([&x], |[x]| x.log()?.is_nan())?;
    assert_eq!(graph.run([&x])?[0], array![true]);
    assert_eq!(checked(Check::Nan, || graph.run([&x])).unwrap_err().kind(), ErrorKind::NonFinite);
    Ok(())
}

#[test]
fn threads_share_a_plan() -> Result<()> {
    let body = |[x]: [&NDArray; 1]| Ok((x.matmul(x)? * 0.1).tanh()? + x);
    let graph = Graph::trace([&floats(&[40, 40], 0)], body)?;
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (graph, x) = (&graph, floats(&[40, 40], thread));
            scope.spawn(move || {
                (0..50).for_each(|_| assert_eq!(graph.run([&x]).unwrap(), [body([&x]).unwrap()]))
            });
        }
    });
    Ok(())
}
