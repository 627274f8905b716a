//! Views are recorded as strides, and turned back into steps.

use fastrand::Rng;
use nd_array::{NDArray, Order, Result, SliceItem, s};
use nd_graph::Graph;

use crate::{normal, run_both_ways};

fn random_view(x: &NDArray, rng: &mut Rng) -> Result<NDArray> {
    if x.rank() == 0 || x.is_empty() {
        return x.expand_dims(0);
    }
    let axis = rng.usize(..x.rank());
    let len = x.shape()[axis];
    let along = |item: SliceItem| {
        let mut items = vec![SliceItem::from(..); axis];
        items.push(item);
        x.slice(items)?.try_clone()
    };
    match rng.u8(..10) {
        0 => x.move_axis(axis, 0),
        1 => x.flip(axis),
        2 => along(rng.usize(..len).into()),
        3 | 4 => {
            let start = rng.usize(..len);
            along(
                SliceItem::from(start..rng.usize(start..=len + 2))
                    .step(rng.choice([1, 1, 2, 3, -1, -2]).unwrap()),
            )
        }
        5 => x.reshape_in(-1, if rng.bool() { Order::C } else { Order::F }),
        6 => {
            let part =
                rng.choice((1..=len).filter(|part| len.is_multiple_of(*part)).collect::<Vec<_>>()).unwrap();
            x.reshape([&x.shape()[..axis], &[len / part, part], &x.shape()[axis + 1..]].concat())
        }
        7 => x.broadcast_to([&[2], x.shape()].concat()),
        8 if x.rank() > 1 => x.diagonal(rng.i64(-1..2), 0, -1),
        8 => x.sliding_windows(rng.usize(1..=len), axis),
        _ => x.t().try_mul(1),
    }
}

#[test]
fn chains_of_views_give_the_same_elements() {
    for seed in 0..1500 {
        let shape: &[usize] = [&[4, 6, 5][..], &[12, 1, 8], &[24], &[6, 6], &[3, 150]][seed as usize % 5];
        let chain = |x: &NDArray| {
            let mut rng = Rng::with_seed(seed);
            (0..rng.u8(1..6)).try_fold(x.clone(), |x, _| random_view(&x, &mut rng))
        };
        let (x, case) = (normal(shape), format!("seed {seed}"));
        let graph = Graph::trace([&x], |[x]| chain(x)).expect(&case);
        for x in [x.clone(), x.dup(Order::F).unwrap(), x.flip(..).unwrap()] {
            assert_eq!(run_both_ways(&graph, &[&x], &case), chain(&x).unwrap(), "{case}\n{graph}");
        }
    }
}

#[test]
fn usual_views_become_the_usual_steps() {
    let steps = |view: fn(&NDArray) -> Result<NDArray>| {
        let text = Graph::trace([&normal(&[4, 6, 8])], |[x]| view(x)).unwrap().to_string();
        let names =
            text.lines().filter_map(|line| line.split_once(" = ")?.1.split_once('(')).map(|(name, _)| name);
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(steps(|x| x.permute([2, 0, 1])), "permute");
    assert_eq!(steps(|x| x.reshape([24, 8])), "reshape");
    assert_eq!(steps(|x| x.slice(s![1.., ..;2])?.try_clone()), "slice");
    assert_eq!(steps(|x| x.slice_at(2, 1)?.try_clone()), "slice reshape");
    assert_eq!(steps(|x| x.reshape([4, 6, 2, 4])?.swap_axes(1, 2)), "reshape permute");
    assert_eq!(steps(|x| x.reshape([4, 6, 2, 4])?.slice(s![..., 1..3])?.try_clone()), "reshape slice");
    assert_eq!(steps(|x| x.sliding_windows(3, 2)), "strided");
}
