//! What a traced array does in place of holding elements.

use std::panic::{AssertUnwindSafe, catch_unwind};

use nd_array::random::Generator;
use nd_array::{DType, NDArray, Result, array};
use nd_graph::Graph;

use crate::assert_fails;

#[test]
fn reading_and_writing_elements_are_errors() {
    let graph = Graph::trace([&array![1.0, 2.0]], |[x]| {
        assert!(x.is_traced());
        assert_eq!(x.to_string(), "[traced, of shape [2]]");
        assert!(format!("{x:?}").contains("traced"));
        assert_fails(x.get::<f64>(0), "traced");
        assert_fails(x.sum(..)?.item::<f64>(), "traced");
        assert_fails(x.to_vec::<f64>(), "traced");
        assert_fails(x.as_slice::<f64>(), "traced");
        assert_fails(x.iter::<f64>(), "traced");
        assert_fails(x.all_close(x, 0.0, 0.0), "traced");
        assert_fails(x.clone().into_buffer(), "traced");
        assert_fails(x.clone().set(0, 1.0), "traced");
        assert_fails(x.clone().view_mut(), "traced");
        assert_fails(array![0.0, 0.0].view_mut()?.assign(x), "traced");
        assert!(catch_unwind(AssertUnwindSafe(|| x == x)).is_err());
        Ok(x + 1.0)
    });
    assert_eq!(graph.unwrap().run([&array![5.0, 6.0]]).unwrap()[0], array![6.0, 7.0]);
}

#[test]
fn assignment_rebinds() {
    let sum_up = |[x]: [&NDArray; 1]| {
        let mut total = NDArray::zeros(2, DType::F32)?;
        total += x;
        let before = total.clone();
        total *= 3.0;
        Ok((before, total))
    };
    let results = Graph::trace([&array![0.0, 0.0]], sum_up).unwrap().run([&array![1.0, 2.0]]).unwrap();
    assert_eq!(results, [array![1.0, 2.0], array![3.0, 6.0]]);
    assert_eq!(results[1].dtype(), DType::F32);
}

#[test]
fn a_symbol_that_escapes_is_an_error() {
    let (x, mut escaped) = (array![1.0], None);
    Graph::trace([&x], |[x]| Ok(escaped.insert(x.exp()?).clone())).unwrap();
    let escaped = escaped.unwrap();
    assert_fails(escaped.exp(), "after its trace had ended");
    assert_fails(Graph::trace([&x], |[x]| x.try_add(&escaped)), "after its trace had ended");
    assert_fails(Graph::trace([&x], |[x]| x.exp()).unwrap().run([&escaped]), "after its trace had ended");

    let nested = Graph::trace([&x], |[outer]| Graph::trace([&x], |[inner]| Ok(inner + outer))?.run([outer]));
    assert_fails(nested, "enclosing trace");
}

#[test]
fn a_captured_array_keeps_the_value_that_it_had() {
    let mut offset = array![1.0, 2.0];
    let graph = Graph::trace([&offset.clone()], |[x]| Ok(x + &offset)).unwrap();
    offset += 10.0;
    assert_eq!(graph.run([&offset]).unwrap()[0], array![12.0, 14.0]);
}

#[test]
fn draws_are_recorded() {
    let draw = |rng: &mut Generator| Ok((rng.uniform(0.0, 1.0, 5, DType::F64)?, rng.permutation(20)?));
    let build = || Graph::trace([], |[]| draw(&mut Generator::new(7))).unwrap();
    let (graph, twin, eager) = (build(), build(), draw(&mut Generator::new(7)).unwrap());
    let (first, second) = (graph.run([]).unwrap(), graph.run([]).unwrap());
    assert_eq!(first, [eager.0, eager.1]);
    assert!(first[0] != second[0] && first[1] != second[1]);
    assert_eq!([twin.run([]).unwrap(), twin.run([]).unwrap()], [first, second]);

    let twice = Graph::trace([], |[]| Ok((graph.run([])?.remove(0), graph.run([])?.remove(0)))).unwrap();
    let results = twice.run([]).unwrap();
    assert!(results[0] != results[1]);
}

#[test]
fn a_failed_trace_leaves_the_thread_eager() {
    let x = array![1.0];
    assert!(
        catch_unwind(AssertUnwindSafe(|| Graph::trace([&x], |[x]| Ok(x
            + array![1.0, 2.0]
            + array![1.0, 2.0, 3.0]))))
        .is_err()
    );
    assert_fails(Graph::trace([&x], |[x]| x.sum(3)), "axis");
    assert!(!Generator::new(1).normal(0.0, 1.0, 2, DType::F32).unwrap().is_traced());
}

#[test]
fn a_broadcast_constant_is_written_in_storage_of_its_own() -> Result<()> {
    let x = array![[0, 0], [0, 0]];
    let graph = Graph::trace([&x], |[x]| {
        let repeated = array![1, 2].broadcast_to([2, 2])?;
        let (mut by_rows, mut whole) = (repeated.clone(), repeated);
        for (mut row, step) in by_rows.tads_mut(1)?.zip([10, 20]) {
            row += step;
        }
        whole += 100;
        Ok(x + by_rows + whole)
    })?;
    assert_eq!(graph.run([&x])?, [array![[112, 114], [122, 124]]]);
    Ok(())
}
