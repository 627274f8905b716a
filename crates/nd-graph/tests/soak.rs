//! Many threads, for a while. It is one test, in a process of its own, because it watches resident memory.
//!
//! `ND4J_SOAK` multiplies its length, and `--nocapture` shows the figures.

use std::sync::Mutex;
use std::thread;

use nd_array::random::Generator;
use nd_array::{DType, NDArray, Result, s};
use nd_buffer::Workspace;
use nd_graph::Graph;
use nd_graph::train::{Sgd, Trainer};

const THREADS: usize = 8;
const COLUMNS: usize = 64;

/// In KiB, or 0 where it is not known.
fn resident() -> usize {
    cfg_select! {
        target_os = "linux" => {
            let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
            line.split_whitespace().next().unwrap().parse().unwrap()
        }
        _ => { 0 }
    }
}

/// Runs a stretch of work eight times. The first two fill the pools, and the rest may add `slack` KiB.
fn levels_off(name: &str, slack: usize, mut stretch: impl FnMut() -> Result<()>) -> Result<()> {
    let sizes = (0..8).map(|_| stretch().map(|()| resident())).collect::<Result<Vec<_>>>()?;
    println!("{name}: {sizes:?} KiB");
    assert!(sizes[7] <= sizes[0].max(sizes[1]) + slack, "{name}: resident memory went {sizes:?} KiB");
    Ok(())
}

fn trainer(x: &NDArray) -> Result<Trainer> {
    let builder =
        Graph::builder().input("x", x).variable("w", NDArray::zeros([COLUMNS, COLUMNS], DType::F32)?);
    Trainer::new(builder.trace(|a| (a["x"].matmul(&a["w"])? - &a["x"]).square()?.mean(..))?, Sgd::new(1.0))
}

/// Scratch space that was held for a thread goes when the thread ends.
fn threads_come_and_go(length: usize) -> Result<()> {
    let x = Generator::new(1).normal(0.0, 1.0, [COLUMNS, COLUMNS], DType::F32)?;
    // A product of mixed dtypes is packed in the thread's scratch space.
    let (doubles, mut trainer, mut last) = (x.cast(DType::F64)?, trainer(&x)?, f32::INFINITY);
    let product = x.matmul(&doubles)?;
    levels_off("threads in turn", 2 << 10, || {
        for _ in 0..250 * length {
            let visit = || {
                assert_eq!(x.matmul(&doubles)?, product);
                trainer.step([&x])?[0].item::<f32>()
            };
            let loss = thread::scope(|scope| scope.spawn(visit).join().unwrap())?;
            assert!(loss <= last * 1.01 + 1e-6, "the loss rose from {last} to {loss}");
            last = loss;
        }
        Ok(())
    })
}

/// What the threads share. All values are small whole numbers, so every result is exact.
struct Commons {
    source: NDArray,
    graph: Graph,
    workspace: Workspace,
    /// Arrays that one thread made for another to write and drop, each with the value of all its elements.
    shelf: Mutex<Vec<(NDArray, f32)>>,
}

fn body(x: &NDArray) -> Result<NDArray> {
    (x.t().matmul(x)? * 2.0 + x.max(0)?).sum(1)
}

impl Commons {
    fn turn(&self, random: &mut fastrand::Rng, own: &mut nd_array::ViewMut) -> Result<()> {
        // From one recycled block to pooled arrays whose ops use threads.
        let rows = random.choice([1, 2, 30, 600, self.source.shape()[0]]).unwrap();
        let part = self.source.slice(s![..rows])?;
        assert_eq!(self.graph.run([&*part])?, [body(&part)?]);

        let mut copy = part.clone();
        copy += 1.0;
        assert_eq!((copy - &part).sum(..)?.item::<f64>()?, part.len() as f64);

        let value = f32::from(random.u8(..));
        let made = NDArray::full([rows, COLUMNS], value, DType::F32)?;
        let (mut found, old) = {
            let mut shelf = self.shelf.lock().unwrap();
            let place = random.usize(..shelf.len());
            std::mem::replace(&mut shelf[place], (made.clone(), value))
        };
        found -= old;
        assert_eq!((found.count_nonzero(..)?.item::<i64>()?, made.mean(..)?.item::<f32>()?), (0, value));
        own.try_add_assign(1)
    }
}

fn threads_share(length: usize) -> Result<()> {
    let source = Generator::new(2).uniform(0.0, 3.0, [3000, COLUMNS], DType::F32)?.floor()?;
    let builder = Graph::builder().input("x", &source).free_axis("rows", [("x", 0)]);
    let commons = Commons {
        graph: builder.trace(|a| body(&a["x"]))?,
        workspace: Workspace::new(),
        shelf: Mutex::new(vec![(NDArray::zeros(1, DType::F32)?, 0.0); THREADS]),
        source,
    };
    let (before, turns) = (commons.source.dup(Default::default())?, 12 * length);
    // The threads write its columns, so their elements share cache lines.
    let (mut counts, mut seeds) = (NDArray::zeros([100, THREADS], DType::I32)?, fastrand::Rng::with_seed(3));
    levels_off("threads at once", 48 << 10, || {
        thread::scope(|scope| {
            let start = |mut column| {
                let (commons, mut random) = (&commons, seeds.fork());
                scope.spawn(move || {
                    (0..turns).try_for_each(|turn| {
                        let mut work = || commons.turn(&mut random, &mut column);
                        match turn % 3 {
                            0 => work(),
                            1 => commons.workspace.run(work),
                            _ => Workspace::new().run(work),
                        }
                    })
                })
            };
            let threads: Vec<_> = counts.tads_mut(0)?.map(start).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    })?;
    assert_eq!((commons.source, counts), (before, NDArray::full([100, THREADS], 8 * turns, DType::I32)?));
    drop(commons.shelf);
    assert_eq!(commons.workspace.stats().live_bytes, 0);
    Ok(())
}

#[test]
fn results_stay_right_and_memory_levels_off() -> Result<()> {
    let length = std::env::var("ND4J_SOAK").map_or(1, |text| text.parse().unwrap());
    threads_come_and_go(length)?;
    threads_share(length)
}
