"""The two promises of docs/compatibility.md. ND4J_UPDATE=1 writes the snapshot, and ND4J_FREEZE=1 a missing file."""

import inspect
import os
import pickle
import re
from pathlib import Path

import nd4j
import nd4j.spark

SNAPSHOT = Path(__file__).parents[1] / "api/python.txt"
PICKLE = Path(__file__).parent / "frozen/0.1/values.pickle"


def parameters(function):
    """Without annotations, whose printed form changes between versions of Python."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return re.sub(r"<function .*?>", "...", str(inspect.Signature(bare)))


def entries(module):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(value):
            yield from entries(value)
            continue
        yield path + parameters(value)
        if inspect.isclass(value):
            own = (member for member in vars(value) if not member.startswith("_"))
            yield from (f"{path}.{member}{parameters(getattr(value, member))}" for member in own)


def test_the_api_is_that_of_the_snapshot():
    lines = sorted([*entries(nd4j), *entries(nd4j.spark)])
    if "ND4J_UPDATE" in os.environ:
        SNAPSHOT.write_text("\n".join(lines) + "\n")
    assert lines == SNAPSHOT.read_text().splitlines()


def test_a_pickle_of_release_0_1_opens():
    dtypes = [*nd4j.__array_namespace_info__().dtypes().values(), nd4j.float16, nd4j.bfloat16]
    if "ND4J_FREEZE" in os.environ and not PICKLE.exists():
        arrays = [nd4j.asarray([[0, 1, 1], [1, 0, 0]], dtype=dtype).T for dtype in dtypes]
        doubled = nd4j.graph.trace(lambda x: 2 * x, nd4j.ones(2))
        PICKLE.write_bytes(pickle.dumps((arrays, nd4j.asarray(["größe", ""]), nd4j.int8, doubled)))
    arrays, strings, dtype, doubled = pickle.loads(PICKLE.read_bytes())
    assert len({array.dtype for array in arrays}) == 15
    assert all(array.tolist() == [[0, 1], [1, 0], [1, 0]] for array in arrays)
    assert strings.tolist() == ["größe", ""] and dtype == nd4j.int8
    assert doubled(nd4j.asarray([1.0, 4.0])).tolist() == [2, 8]
