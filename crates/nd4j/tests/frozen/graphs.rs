//! Graphs, results and checkpoints. The suite of `nd-graph` has a frozen graph for each kind of node.

use nd4j::graph::train::{Sgd, Trainer};
use nd4j::graph::{Graph, Results};
use nd4j::{Result, array};

use crate::frozen;

fn model() -> Result<Graph> {
    Graph::builder()
        .input("x", array![[0.0, 0.0]])
        .free_axis("batch", [("x", 0)])
        .variable("w", array![1.0, 10.0])
        .outputs(["loss"])
        .trace(|arrays| arrays["x"].matmul(&arrays["w"])?.sum(..))
}

#[test]
fn a_graph_and_its_results_open() -> Result<()> {
    let x = array![[1.0, 2.0], [3.0, 4.0]];
    let graph = Graph::load(frozen("model.flat-graph", |path| model()?.save(path))?)?;
    assert_eq!(graph.run([&x])?[0].item::<f64>()?, 64.0);
    let results = Results::load(frozen("model.flat-result", |path| graph.execute([("x", &x)])?.save(path))?)?;
    assert_eq!(results["loss"].item::<f64>()?, 64.0);
    Ok(())
}

#[test]
fn a_checkpoint_resumes() -> Result<()> {
    let x = array![[1.0, 2.0]];
    let path = frozen("checkpoint.npz", |path| {
        let mut trainer = Trainer::new(model()?, Sgd::new(0.5).momentum(0.5))?;
        trainer.step([&x])?;
        trainer.save(path)
    })?;
    let mut trainer = Trainer::new(model()?, Sgd::new(9.0))?;
    trainer.restore(path)?;
    trainer.step([&x])?;
    // The gradient is `x`, and the two steps take 0.5 and 0.75 of it.
    assert_eq!((trainer.steps(), trainer.graph().variable("w")?), (2, &array![-0.25, 7.5]));
    Ok(())
}
