//! Seeded sequences of views, writes and ops, against a model in which nothing is shared.
//!
//! `ND4J_SEEDS` is the number of seeds for each size, or a range of them such as `700..701`.

mod part;
mod plain;
mod steps;

use std::ops::Range;

use nd_array::trace::Tape;
use nd_buffer::Workspace;
use steps::{STEPS, World};

const POPULATION: usize = 5;
/// An array with a larger element is replaced, so that the next step is exact in `bf16` too.
const LARGEST: i64 = 30;

fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("ND4J_SEEDS") else { return 0..usual };
    let (start, end) = text.split_once("..").unwrap_or(("0", &text));
    start.parse().unwrap()..end.parse().unwrap()
}

fn run(size: usize, seed: u64, steps: usize) {
    let random = fastrand::Rng::with_seed(seed << 20 | size as u64);
    let (mut world, mut workspace) = (World { random, size, pairs: Vec::new() }, Workspace::new());
    world.pairs = (0..POPULATION).map(|_| world.fresh().unwrap()).collect();
    for number in 0..steps {
        let (name, step) = world.random.choice(STEPS).unwrap();
        let case = format!("size {size}, seed {seed}, step {number} ({name})");
        let pair = world.pairs.swap_remove(world.random.usize(..POPULATION));
        let outcome = match world.random.usize(..12) {
            0..3 => workspace.run(|| step(&mut world, pair)),
            // Arrays outlive their workspace.
            3 => std::mem::take(&mut workspace).run(|| step(&mut world, pair)),
            // An open trace computes on constants in its own way.
            4 => Tape::open(false).and_then(|_open| step(&mut world, pair)),
            _ => step(&mut world, pair),
        };
        world.pairs.push(outcome.expect(&case));
        for place in 0..POPULATION {
            let (array, plain) = &world.pairs[place];
            assert_eq!(plain.difference(array), None, "{case}");
            let has_dwindled = array.len() <= size / 16 && world.random.usize(..4) == 0;
            if has_dwindled || plain.values.iter().any(|value| value.abs() > LARGEST) {
                world.pairs[place] = world.fresh().unwrap();
            }
        }
    }
}

/// Empty arrays, and both sides of the limits of inlined arithmetic and of recycled blocks.
#[test]
fn small_arrays_match() {
    seeds(30).for_each(|seed| [1, 8, 60, 250].into_iter().for_each(|size| run(size, seed, 200)));
}

/// Both sides of the limits of the shortcuts.
#[test]
fn middling_arrays_match() {
    seeds(4).for_each(|seed| [1500, 9000].into_iter().for_each(|size| run(size, seed, 150)));
}

/// Both sides of the limits of the pool and of threads.
#[test]
fn large_arrays_match() {
    seeds(1).for_each(|seed| [30_000, 150_000].into_iter().for_each(|size| run(size, seed, 100)));
}
