//! Tensor lists.

use nd_array::array;

use crate::sketch::{graph, looped};
use crate::{assert_refused, number, outputs};

/// `y` has the running products of the three elements of `x`, as TensorFlow would scan them.
pub fn scan() -> String {
    looped(1, "3", &[("i", "0"), ("product", "1"), ("token", "products:1")])
        + "factors = create_list 3
           filled = scatter_list factors -1 x factors:1
           products = create_list 0
           factor = read_list factors i/on:1 filled
           product/new = multiply product/on:1 factor
           token/new = write_list products i/on:1 product/new token/on:1
           i/new = add i/on:1 1
           count = size_list products token
           all = range count
           y = gather_list products all token"
}

#[test]
fn a_loop_reads_one_list_and_grows_another() {
    let graph = graph(&["x"], &scan(), &["y"]);
    for _ in 0..2 {
        assert_eq!(graph.run([&array![2.0, 3.0, 4.0]]).unwrap()[0], array![2.0, 6.0, 24.0]);
    }
}

#[test]
fn split_parts_may_differ_in_length() {
    let text = "list = create_list 2
                lengths = stack 1 2
                whole = stack x 5 6
                done = split_list list whole lengths
                second = read_list list 1 done
                joined = stack_list list done";
    assert_eq!(outputs(&graph(&["x"], text, &["second", "joined"]), &[4.0]), [5.0, 6.0, 4.0, 5.0, 6.0]);
}

#[test]
fn one_write_adds_a_limited_number_of_rows() {
    let graph =
        graph(&["x"], "list = create_list 2\n w = scatter_list list -1 x\n y = size_list list w", &["y"]);
    assert_refused(graph.run([&number(1.0).broadcast_to([(1 << 24) + 1]).unwrap()]), "limit of 16777216");
}

#[test]
fn a_split_makes_a_limited_number_of_parts() {
    let graph =
        graph(&["x"], "list = create_list 2\n w = split_list list x x\n y = size_list list w", &["y"]);
    assert_refused(graph.run([&array![0].broadcast_to([(1 << 24) + 1]).unwrap()]), "limit of 16777216");
}

#[test]
fn misuse_is_refused() {
    for (text, words) in [
        ("y = read_list list x", "element 1 of a list of 2 was not written"),
        ("y = read_list x 0", "\"x\" is not a list"),
        ("w = write_list list -1 x\n y = size_list list w", "-1 must not be negative"),
        ("w = scatter_list list 0 x\n y = size_list list w", "a scalar has no rows"),
        ("y = identity list ^x", "\"y\" has no array"),
        ("y = add list x", "\"list\" is a list"),
    ] {
        let graph = graph(&["x"], &format!("list = create_list 2\n{text}"), &["y"]);
        assert_refused(graph.run([&number(1.0)]), words);
    }
}
