"""The standard's names and signatures, exceptions, random numbers and threads."""

import inspect
import multiprocessing
import sys
import threading
from pathlib import Path

import array_api_strict as strict
import nd4j
import numpy as np
import pytest
from arrays import COMPLEX, FLOATS, INTEGERS

# Its own switches, and what the standard gained after 2024.12.
NOT_STANDARD = {
    "broadcast_shapes",
    "isin",
    "get_array_api_strict_flags",
    "reset_array_api_strict_flags",
    "set_array_api_strict_flags",
}


def functions():
    for module, own in ((strict, nd4j), (strict.linalg, nd4j.linalg), (strict.fft, nd4j.fft)):
        for name in sorted(set(module.__all__) - NOT_STANDARD):
            if inspect.isfunction(function := getattr(module, name)):
                yield pytest.param(function, own, name, id=f"{own.__name__}.{name}")


@pytest.mark.parametrize("function, module, name", list(functions()))
def test_a_function_takes_the_standards_arguments(function, module, name):
    own = inspect.signature(getattr(module, name))
    wanted = inspect.signature(function).parameters.values()
    for mine, theirs in zip(own.parameters.values(), wanted, strict=False):
        if theirs.kind in (theirs.POSITIONAL_OR_KEYWORD, theirs.VAR_POSITIONAL):
            assert (mine.name, mine.kind) == (theirs.name, theirs.kind)
    own.bind(
        *(0 for one in wanted if one.kind in (one.POSITIONAL_ONLY, one.VAR_POSITIONAL)),
        **{one.name: 0 for one in wanted if one.kind in (one.KEYWORD_ONLY, one.POSITIONAL_OR_KEYWORD)},
    )


def test_limits_and_the_namespace():
    x = nd4j.ones(1)
    assert x.__array_namespace__(api_version="2024.12") is nd4j and x.to_device(x.device) is x
    for names, info, fields in (
        (INTEGERS, "iinfo", "bits min max"),
        (["float16", *FLOATS, *COMPLEX], "finfo", "bits eps min max smallest_normal"),
    ):
        for name in names:
            own, theirs = getattr(nd4j, info)(getattr(nd4j, name)), getattr(np, info)(name)
            assert all(getattr(own, field) == getattr(theirs, field) for field in fields.split())
    assert list(nd4j.__array_namespace_info__().dtypes()) == list(np.__array_namespace_info__().dtypes())


@pytest.mark.parametrize(
    "exception, call",
    [
        (ValueError, lambda x: x + nd4j.ones(4)),
        (ValueError, lambda x: nd4j.reshape(x, (3,))),
        (ValueError, lambda x: nd4j.asarray([[1], [1, 2]])),
        (ValueError, lambda x: nd4j.zeros(-1)),
        (ValueError, lambda x: x[::0]),
        (ValueError, bool),
        (IndexError, lambda x: x[2]),
        (IndexError, lambda x: x[0, 0, 0]),
        (IndexError, lambda x: x[[5]]),
        (IndexError, lambda x: x[0.5]),
        (IndexError, lambda x: x[nd4j.ones(3, dtype=nd4j.bool)]),
        (nd4j.AxisError, lambda x: nd4j.sum(x, axis=2)),
        (TypeError, lambda x: x & x),
        (TypeError, lambda x: x + object()),
        (TypeError, lambda x: nd4j.astype(x, nd4j.int8).__iadd__(0.5)),
        (OverflowError, lambda x: nd4j.astype(x, nd4j.int8) + 300),
        (OverflowError, lambda x: nd4j.asarray([-1], dtype=nd4j.uint8)),
        (MemoryError, lambda x: nd4j.ones(2**55)),
        (nd4j.linalg.LinAlgError, nd4j.linalg.inv),
        (FileNotFoundError, lambda x: nd4j.load("no such file.npy")),
    ],
)
def test_the_usual_exceptions(exception, call):
    with pytest.raises(exception):
        call(nd4j.ones((2, 2)))


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError):
        nd4j.asarray(endless)


def test_random_numbers():
    first, second = (nd4j.random.default_rng(7).normal(3, 2, 100_000) for _ in range(2))
    assert first.tolist() == second.tolist()
    assert (float(first.mean()), float(first.std())) == pytest.approx((3, 2), abs=0.03)
    generator = nd4j.random.default_rng(1)
    assert set(generator.integers(2, 5, 200).tolist()) == {2, 3, 4}
    assert (
        sorted(generator.permutation(9).tolist())
        == sorted(generator.choice(9, 9, replace=False).tolist())
        == list(range(9))
    )
    assert set(generator.choice([5, 6], 20, p=[0, 1]).tolist()) == {6}


def test_a_long_op_lets_other_threads_run():
    x, started, finished = nd4j.ones((600, 600)), threading.Event(), []

    def work():
        started.set()
        finished.extend([x @ x for _ in range(20)])

    # No thread is made to give up the GIL, so this one wakes before the work ends only if an op releases it.
    interval, thread = sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        started.wait()
        assert not finished
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def threaded_work(_):
    x = nd4j.ones((400, 400))
    return float(nd4j.sum(nd4j.sort(x @ x))) + round(float(nd4j.linalg.svdvals(x)[0]))


def test_a_forked_process_does_not_wait_for_its_parents_threads():
    expected = threaded_work(None)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(threaded_work, [0]).get(60) == [expected] == [400**3 + 400]


def test_the_manuals_example():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    names = {}
    exec(manual.split("```python\n")[1].split("```")[0], names)
    assert names["value"] == 34


def test_truth_values_print_as_pythons():
    assert repr(nd4j.asarray([True, False])) == "Array([ True False], dtype=bool)"
