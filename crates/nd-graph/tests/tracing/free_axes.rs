//! One graph for any length of an axis.

use nd_array::nn::{self, Conv, Pool};
use nd_array::random::Generator;
use nd_array::*;
use nd_graph::{Graph, cond, while_loop};

use crate::{assert_close, assert_fails, normal, run_both_ways};

type Method = fn(&NDArray) -> Result<NDArray>;

fn with_free_rows(method: impl Fn(&NDArray) -> Result<NDArray>) -> Result<Graph> {
    Graph::builder()
        .input("x", normal(&[4, 6]))
        .free_axis("n", [("x", 0)])
        .trace(|arrays| method(&arrays["x"]))
}

fn rows(x: &NDArray) -> usize {
    x.shape()[0]
}

#[test]
fn shapes_and_numbers_follow_the_axis() {
    let cases: &[Method] = &[
        |x| x.matmul(normal(&[6, 2]))?.relu()?.mean(0),
        |x| x.reshape([rows(x), 2, 3])?.swap_axes(0, 1)?.reshape(-1),
        |x| Ok(x.sum(0)? / rows(x) as f64),
        |x| Ok(x.cast(DType::F32)? * (1.0 / (rows(x) * 6) as f32)),
        |x| Ok(x * (1.0 / (rows(x) as f64 + 1.0)) / (rows(x) as f64).sqrt()),
        |x| Ok(x.argmax(1)? + rows(x).pow(2) as i64),
        |x| x.slice(s![1..])?.try_sub(x.slice(s![..-1])?),
        |x| x.row(-1)?.try_mul(x.slice(s![..;2])?),
        |x| x.slice(s![1..;3])?.exp(),
        |x| x.slice(s![..;100])?.exp(),
        |x| x.matmul(x.t())?.diag(1),
        |x| x.flip(0)?.cumsum(0),
        |x| x.matmul(x.t())?.tril(0),
        |x| x.matmul(x.t())?.diag(0),
        |x| NDArray::concat(&[x, &NDArray::ones([rows(x), 1], DType::F64)?], 1),
        |x| x.column(0)?.try_mul(NDArray::arange(0, rows(x) as i64, 1)?),
        |x| x.column(0)?.try_add(NDArray::linspace(0.0, 1.0, rows(x) + 1)?.slice(s![1..])?),
        |x| x.argmax(1)?.one_hot(6, DType::F32),
        |x| x.row(0)?.broadcast_to([rows(x), 6])?.try_add(normal(&[6]).broadcast_to([rows(x), 6])?),
        |x| x.tile([2, 2]),
        |x| x.sliding_windows(3, 1),
        |x| x.pad(&[(1, 1)], Padding::Edge)?.median(0),
        |x| fft::ifft(x, 0, &fft::Options::new()),
        |x| nn::conv(x.reshape([rows(x), 1, 2, 3])?, normal(&[2, 1, 2, 2]), None, &Conv::new().same()),
        |x| nn::max_pool(x.t().expand_dims(0)?, &Pool::new(rows(x))),
        |x| cond(x.sum(..)?.greater(0)?, || Ok(x / rows(x) as f64), || x.ones_like()),
        |x| {
            while_loop([x], |[x]| x.norm2(..)?.greater(1)?.all(..), |[x]| Ok([x / (rows(x) + 1) as f64]))
                .map(|[x]| x)
        },
    ];
    for (number, method) in cases.iter().enumerate() {
        let graph = with_free_rows(method).unwrap_or_else(|error| panic!("case {number}: {error}"));
        for len in [1, 2, 4, 6, 7, 33] {
            let (x, case) = (normal(&[len, 6]), format!("case {number} at {len}:\n{graph}"));
            assert_close(&run_both_ways(&graph, &[&x], &case), &method(&x).unwrap(), &case);
        }
    }
}

#[test]
fn what_no_formula_gives_is_refused() {
    let cases: &[Method] = &[
        |x| (0..rows(x)).try_fold(NDArray::scalar(0.0)?, |sum, row| sum.try_add(x.row(row)?)),
        |x| NDArray::eye(rows(x), DType::F64)?.matmul(x),
        |x| Ok(x * (rows(x) as f64).ln()),
        |x| Ok(x + (rows(x) % 2) as f64),
        |x| x.slice(s![..rows(x) / 2])?.exp(),
        |x| x.slice(s![..5000])?.exp(),
        |x| Ok(x + (rows(x) % 4 / 2) as f64),
        |x| x.slice(s![1..-1;3])?.exp(),
        |x| x.slice(s![1..-1;4])?.exp(),
        |x| x.slice(s![30..-1;120])?.exp(),
        |x| x.slice(s![.., ..3])?.flatten()?.slice(s![1..-1;4])?.exp(),
        |x| cond(x.sum(..)?.greater(0)?, || x.slice(s![1..-1;4])?.sum(0), || x.sum(0)),
        |x| Ok(x.cast(DType::BF16)? / (rows(x) - 1) as f64),
    ];
    for method in cases {
        assert_fails(with_free_rows(method), "in a way that a graph cannot hold");
    }
    assert_fails(with_free_rows(|x| x.try_add(normal(&[4, 6]))), "another length");
    assert_fails(with_free_rows(|x| x.matmul(normal(&[5, 5]))), "[4, 6]");
}

#[test]
fn a_length_that_does_not_suit_is_an_error() {
    let pairs = with_free_rows(|x| x.reshape([rows(x) / 2, 12])?.sum(1)).unwrap();
    assert_eq!(pairs.run([&normal(&[6, 6])]).unwrap()[0].shape(), [3]);
    assert_fails(pairs.run([&normal(&[5, 6])]), "reshape");
    let head = with_free_rows(|x| x.slice(s![..3])?.exp()).unwrap();
    assert_fails(head.run([&normal(&[2, 6])]), "out of range");
    assert_fails(head.run([&normal(&[3, 5])]), "must be f64[n, 6], not f64[3, 5]");
    assert_eq!(
        with_free_rows(|x| x.exp()?.reshape(-1)).unwrap().run([&normal(&[0, 6])]).unwrap()[0].shape(),
        [0]
    );
}

#[test]
fn a_view_does_not_run_past_the_end_of_a_short_row() {
    let cases: [Method; 4] = [
        |x| x.slice(s![1..5, ..4])?.flip(1)?.diag(0),
        |x| x.slice(s![..4])?.diag(0),
        |x| x.slice(s![..3, ..4])?.sliding_windows(2, 1),
        |x| x.slice(s![1..3, -4..])?.sliding_windows(2, 1),
    ];
    for method in cases {
        let builder = Graph::builder().input("x", normal(&[6, 5])).free_axis("n", [("x", 1)]);
        let graph = builder.trace(|arrays| method(&arrays["x"])).unwrap();
        for x in [4, 5, 9].map(|len| normal(&[6, len])) {
            assert_eq!(run_both_ways(&graph, &[&x], "a long row"), method(&x).unwrap());
        }
        assert_fails(graph.run([&normal(&[6, 3])]), "slice");
    }
}

#[test]
fn two_axes_and_a_table_that_bounds_one() {
    let attend = |x: &NDArray, mask: &NDArray, table: &NDArray| {
        let (batch, time) = (x.shape()[0], x.shape()[1]);
        let heads = (x + table.slice(s![..time])?).reshape([batch, time, 2, 4])?.swap_axes(1, 2)?;
        let weights = heads.matmul(heads.swap_axes(-1, -2)?)?.tril(0)?.softmax(-1)?;
        let merged = weights.matmul(&heads)?.swap_axes(1, 2)?.reshape([batch * time, 8])?;
        Ok(merged * mask.reshape((-1, 1))? / (batch * time) as f64)
    };
    let table = normal(&[50, 8]);
    let graph = (Graph::builder().input("x", normal(&[2, 5, 8])).input("mask", normal(&[2, 5])))
        .free_axis("batch", [("x", 0), ("mask", 0)])
        .free_axis("time", [("x", 1), ("mask", -1)])
        .constant("table", &table)
        .trace(|arrays| attend(&arrays["x"], &arrays["mask"], &arrays["table"]))
        .unwrap();
    for (batch, time) in [(1, 1), (3, 1), (1, 50), (7, 9)] {
        let (x, mask) = (normal(&[batch, time, 8]), normal(&[batch, time]));
        assert_close(
            &run_both_ways(&graph, &[&x, &mask], "attend"),
            &attend(&x, &mask, &table).unwrap(),
            "attend",
        );
    }
    let result = graph.run([&normal(&[2, 5, 8]), &normal(&[3, 5])]);
    assert_fails(result, r#""batch" is 2 in input "x", but 3 in "mask""#);
}

#[test]
fn draws_stay_apart_as_they_grow() {
    let mut rng = Generator::new(1);
    let builder = Graph::builder().input("x", normal(&[1])).free_axis("n", [("x", 0)]).outputs(["draws"]);
    let mut draw = |x: &NDArray| rng.integers(0.., x.shape(), DType::U64);
    let graph =
        builder.trace(|arrays| NDArray::concat(&[&draw(&arrays["x"])?, &draw(&arrays["x"])?], 0)).unwrap();
    // No node uses the input's elements, yet it gives the length.
    let draws = graph.select(["draws"]).unwrap().run([&normal(&[5000])]).unwrap().remove(0);
    assert_eq!(draws.unique().unwrap().len(), 10_000);
}

#[test]
fn no_run_repeats_a_draw_of_another() {
    let graph = with_free_rows(|x| {
        let mut rng = Generator::new(1);
        let mut draw = || rng.integers(0.., 2, DType::U64);
        NDArray::concat(&[&draw()?, &draw()?], 0)?.try_add(x.cast(DType::U64)?.sum(..)?)
    })
    .unwrap();
    let x = NDArray::zeros([1, 6], DType::F64).unwrap();
    let runs: Vec<_> = (0..10).map(|_| graph.run([&x]).unwrap().remove(0)).collect();
    let draws = NDArray::concat(&runs.iter().collect::<Vec<_>>(), 0).unwrap();
    assert_eq!(draws.unique().unwrap().len(), 40);
}

#[test]
fn a_covariance_of_too_few_rows_is_not_negative() {
    let graph = with_free_rows(|x| x.cov(0, 3)).unwrap();
    let (few, many) = (normal(&[2, 6]), normal(&[9, 6]));
    assert_eq!(graph.run([&few]).unwrap()[0].get::<f64>([0, 0]).unwrap(), f64::INFINITY);
    assert_close(&graph.run([&many]).unwrap()[0], &many.cov(0, 3).unwrap(), "cov");
}
