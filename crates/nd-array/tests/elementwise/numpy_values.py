"""Writes numpy.json: the dtypes and values that NumPy, SciPy and PyTorch give for each elementwise op."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import torch
from scipy import special
from torch.nn import functional as nn

Function = Callable[..., Any]
# The order of `DType::NUMERIC` without bf16. A result is its position here in base 16, and `-` a refusal.
DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]
CUT = (
    "sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()
)
UNARY = {
    name: getattr(np, name)
    for name in CUT + "cbrt positive abs sign square reciprocal floor ceil trunc round real imag conj".split()
} | {
    "neg": np.negative,
    "is_nan": np.isnan,
    "is_infinite": np.isinf,
    "is_finite": np.isfinite,
    "signbit": np.signbit,
    "logical_not": np.logical_not,
    "bitwise_not": np.invert,
}
BINARY = {
    name: getattr(np, name)
    for name in """add floor_divide remainder fmod pow atan2 hypot logaddexp copysign nextafter
    maximum minimum equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor
    bitwise_and bitwise_or bitwise_xor left_shift right_shift""".split()
} | {"sub": np.subtract, "mul": np.multiply, "div": np.divide}
SCIPY = {
    "erf": special.erf,
    "erfc": special.erfc,
    "lgamma": lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)),
    "sigmoid": special.expit,
    "log_sigmoid": special.log_expit,
}
TORCH: dict[str, Function] = {
    "hard_sigmoid": nn.hardsigmoid,
    "hard_tanh": nn.hardtanh,
    "relu": nn.relu,
    "relu6": nn.relu6,
    "selu": nn.selu,
    "gelu": nn.gelu,
    "gelu_tanh": lambda x: nn.gelu(x, approximate="tanh"),
    "softplus": lambda x: nn.softplus(x, threshold=50),
    "softsign": nn.softsign,
    "swish": nn.silu,
    "hard_swish": nn.hardswish,
    "mish": nn.mish,
    "elu": lambda x: nn.elu(x, 0.25),
    "leaky_relu": lambda x: nn.leaky_relu(x, 0.25),
}


def result_dtype(function: Function, *dtypes: np.dtype[Any]) -> str:
    try:
        return f"{DTYPES.index(function(*(np.ones(1, dtype) for dtype in dtypes)).dtype):x}"
    except TypeError:
        return "-"


def text(values: Iterable[Any]) -> str:
    """The numbers, with a complex one as two."""
    array = np.asarray(values)
    flat = array.view(float) if array.dtype == complex else array.astype(float)
    return " ".join(repr(float(value)).removesuffix(".0") for value in flat)


def both_signs(sizes: list[float]) -> Any:
    return np.array(sizes + [-size for size in sizes] + [np.nan])


def table(functions: dict[str, Function], *inputs: Any) -> dict[str, Any]:
    """The results of each function that takes the inputs."""
    taken = {name: f for name, f in functions.items() if result_dtype(f, *(x.dtype for x in inputs)) != "-"}
    return {
        "inputs": [text(x) for x in inputs],
        "results": {name: text(function(*inputs)) for name, function in taken.items()},
    }


def pairs(values: Any) -> tuple[Any, Any]:
    return np.repeat(values, len(values)), np.tile(values, len(values))


def chosen(names: str) -> dict[str, Function]:
    return {name: (UNARY | BINARY)[name] for name in names.split()}


def wide_sign(z: Any) -> Any:
    """NumPy's sign, in a type whose range is wide enough for its unscaled quotient."""
    return np.sign(z.astype(np.clongdouble)).astype(complex)


def complex_tables() -> dict[str, Any]:
    # Only the upper half plane: the test conjugates it for the lower.
    parts = [(re, im) for re in both_signs([0, 0.5, 1, 2, np.inf]) for im in (0, 2, np.inf, np.nan)]
    parts += [(0, 0.5), (0, 1), (-0.0, 1), (1, 1e-200), (0.6, 0.8), (1e-20, 3e-20), (1e-310, 2e-310)]
    parts += [(1.5e308, 1.5e308), (-1e200, 1), (710, 0.75), (0.75, 710)]
    points = np.array([complex(re, im) for re, im in parts])
    # NumPy's expm1 and log1p lose digits near zero, and ignore the special values of the array API.
    names = " ".join(name for name in CUT if name not in ("expm1", "log1p"))
    near = np.array([1e-20 + 3e-20j, -2e-9 + 1e-4j, 0.25 + 0.5j, -0.75 + 0.125j, -3 + 0j, 2 + 40j])
    exact = {name: [complex(getattr(mp, name)(z)) for z in near] for name in ("expm1", "log1p")}
    bases, exponents = pairs(np.array([0, 1j, 2, -1, 0.5, 1.5 - 0.25j]))
    return {
        "complex": table(chosen(names + " abs") | {"sign": wide_sign}, points),
        "complex_near_zero": {"inputs": [text(near)], "results": {k: text(v) for k, v in exact.items()}},
        "complex_pairs": table(chosen("pow div maximum minimum"), bases, exponents),
    }


def main() -> None:
    np.seterr(all="ignore")
    mp.mp.dps = 60
    dtypes = {name: "".join(result_dtype(f, a) for a in DTYPES) for name, f in UNARY.items()}
    for name, f in BINARY.items():
        dtypes[name] = "".join(result_dtype(f, a, b) for a in DTYPES for b in DTYPES)
    reals = both_signs([0, 5e-324, 2.0**-140, 0.5, 1, 2.5, 100, 2.0**100, 1e308, np.inf])
    finite = both_signs([0, 0.125, 1, 2.5, 3, 7, 30])
    arithmetic = "floor_divide remainder fmod pow atan2 hypot logaddexp copysign nextafter"
    integers = np.array([-128, -7, -1, 0, 1, 3, 8, 127], np.int8)
    fixture = {
        "dtypes": dtypes,
        "real": table(UNARY | SCIPY, reals),
        "real_pairs": table(chosen(arithmetic), *pairs(both_signs([0, 0.5, 1, 3, np.inf]))),
        "activations": {
            "inputs": [text(finite)],
            "results": {name: text(f(torch.from_numpy(finite)).numpy()) for name, f in TORCH.items()},
        },
        "i8_pairs": table(chosen("floor_divide remainder fmod left_shift right_shift"), *pairs(integers)),
    } | complex_tables()
    Path(__file__).with_name("numpy.json").write_text(json.dumps(fixture, indent=1) + "\n")


if __name__ == "__main__":
    main()
