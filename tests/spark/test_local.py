"""Kinds of data, checkpoints and errors, with no set-up."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nd4j
import numpy as np
import pytest
from digits import X, Y, assert_same_variables, network, partitioned, records, trained_alone
from nd4j import graph
from nd4j.spark import ParameterAveraging, SharedUpdates, evaluate, fit, predict
from pyspark.ml.linalg import Vectors

MASTER = "local[*]"


def test_evaluation_weighs_uneven_partitions(spark):
    expected = network().run(x=X[:57], y=Y[:57])
    found = evaluate(network(), partitioned(spark, 0, 50, 7), batch_size=16)
    assert found == pytest.approx({name: float(expected[name]) for name in ("loss", "accuracy")})


def test_prediction_needs_no_labels(spark):
    expected, rdd = network().run(x=X[:9], y=Y[:9]), partitioned(spark, 0, 9).keys()
    np.testing.assert_allclose(
        predict(network(), rdd, outputs=["logits"], batch_size=4).collect(), expected["logits"], atol=1e-6
    )
    frame = spark.createDataFrame([(Vectors.dense(x), n) for n, x in enumerate(X[:9])], ["pixels", "id"])
    rows = predict(network(), frame, columns={"x": "pixels"}).collect()
    assert [(row.id, row.guess) for row in rows] == list(enumerate(expected["guess"].tolist()))
    np.testing.assert_allclose([row.logits for row in rows], expected["logits"], atol=1e-6)


def test_a_frame_with_several_inputs_and_labels(spark, tmp_path):
    def loss(a, b, sum, gap, w):
        both = nd4j.concat([a, b[:, None]], axis=1) @ w
        return nd4j.mean((both[:, 0] - sum) ** 2 + (both[:, 1] - gap) ** 2)

    inputs = {"a": np.ones((4, 2)), "b": np.ones(4), "sum": np.ones(4), "gap": np.ones(4)}
    free = {"batch": [(name, 0) for name in inputs]}
    model = graph.trace(loss, inputs=inputs, variables={"w": np.zeros((3, 2))}, free_axes=free)
    rows = [
        (p - b, p, q, b, p + q + b) for p, q, b in np.random.default_rng(0).normal(size=(400, 3)).tolist()
    ]
    frame = spark.createDataFrame(rows, ["gap", "p", "q", "b", "sum"]).repartition(2)
    fit(
        model,
        frame,
        optimizer=graph.Sgd(0.2),
        epochs=2,
        batch_size=10,
        columns={"a": ["p", "q"]},
        output=tmp_path / "m.fb",
    )
    np.testing.assert_allclose(
        graph.load(tmp_path / "m.fb").variables["w"], [[1, 1], [1, 0], [1, -1]], atol=1e-4
    )


def test_a_graph_that_nd4j_saved(spark):
    if "ND4J_SAMPLES" not in os.environ:
        (pytest.fail if "CI" in os.environ else pytest.skip)("ND4J_SAMPLES is not set")
    samples = Path(os.environ["ND4J_SAMPLES"])
    table = np.loadtxt(samples / "datasets/moons-train.csv", delimiter=",")
    data = spark.sparkContext.parallelize(
        [{"in": row[1:], "label": np.eye(2)[int(row[0])]} for row in table], 2
    )
    model = fit(
        graph.load(samples / "graphs/mlp_moons.fb"),
        data,
        optimizer=graph.Adam(0.03),
        epochs=4,
        strategy=ParameterAveraging(16),
    )
    # It starts at 0.16, and reaches about 0.89 in one process.
    assert np.mean(np.argmax(predict(model, data, outputs=["out"]).collect(), 1) == table[:, 0]) > 0.86


def test_no_update_is_lost_to_a_high_threshold(spark):
    settings = {"optimizer": graph.Sgd(0.1), "batch_size": 30}
    model = fit(network(), partitioned(spark, 30, 0, 5), strategy=SharedUpdates(threshold=0.004), **settings)
    assert_same_variables(model, trained_alone(settings["optimizer"], [slice(35)]), 1e-6)


def test_messages_larger_than_the_model_go_as_their_sum(spark):
    reports, strategy = [], SharedUpdates(density=0.5)
    model = fit(
        network(), partitioned(spark, 8, 8, 8, 8), epochs=3, strategy=strategy, on_epoch=reports.append
    )
    assert reports[1].bytes_down == 4 * 4 * sum(value.size for value in model.variables.values())
    assert reports[2].loss < reports[1].loss < reports[0].loss


@pytest.mark.parametrize("strategy", [ParameterAveraging(2), SharedUpdates()], ids=["averaging", "sharing"])
def test_a_checkpoint_resumes_to_the_same_result(spark, strategy, tmp_path):
    data, settings, reports = partitioned(spark, 30, 20), {"batch_size": 10, "strategy": strategy}, []
    whole = fit(network(), data, epochs=2, checkpoint=tmp_path / "whole", **settings)
    fit(network(), data, epochs=1, checkpoint=tmp_path / "parts", **settings)
    resumed = fit(
        network(), data, epochs=2, checkpoint=tmp_path / "parts", on_epoch=reports.append, **settings
    )
    assert_same_variables(resumed, whole)
    assert [report.epoch for report in reports] == [2]
    with pytest.raises(ValueError, match="is a checkpoint of"):
        fit(network(hidden=5), data, epochs=3, checkpoint=tmp_path / "parts")


def test_a_checkpoint_of_release_0_1_resumes(spark, tmp_path):
    frozen, reports = Path(__file__).parent / "frozen/0.1/checkpoint.npz", []
    data, settings = partitioned(spark, 20), {"batch_size": 10, "optimizer": graph.Adam(0.01)}
    if "ND4J_FREEZE" in os.environ and not frozen.exists():
        fit(network(hidden=2), data, epochs=1, checkpoint=frozen, **settings)
    copy = shutil.copy(frozen, tmp_path)
    resumed = fit(network(hidden=2), data, epochs=2, checkpoint=copy, on_epoch=reports.append, **settings)
    assert [report.epoch for report in reports] == [2]
    assert_same_variables(resumed, fit(network(hidden=2), data, epochs=2, **settings), 1e-4)


@pytest.mark.parametrize(
    "rows, message",
    [
        ([], "no records"),
        ([{"x": [0.0] * 64}], "no value for the input 'y'"),
        (records(slice(1)) + [([0.0] * 64, None)], "the input 'y' do not make an array"),
        ([([np.nan] * 64, 1)], "the loss is nan in epoch 1"),
    ],
    ids=["empty", "missing", "null", "nan"],
)
def test_bad_data_is_named(spark, rows, message):
    with pytest.raises(Exception, match=message):
        fit(network(), spark.sparkContext.parallelize(rows, 1))


def test_the_manuals_program_runs_under_spark_submit(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/spark.md").read_text()
    (tmp_path / "train.py").write_text(manual.split("```python\n")[1].split("```")[0])
    settings = [
        "--master",
        "local[2]",
        "--conf",
        "spark.ui.enabled=false",
        "--conf",
        "spark.driver.host=127.0.0.1",
    ]
    subprocess.run(
        [Path(sys.executable).with_name("spark-submit"), *settings, "train.py"], cwd=tmp_path, check=True
    )
    np.testing.assert_allclose(graph.load(tmp_path / "model.fb").variables["w"], [2, -1], atol=0.01)
