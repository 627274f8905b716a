"""Writes exact values of the f64 functions. Usage: mpmath_values.py [POINTS FILE]

Without arguments it writes the small mpmath.json that the tests read by default.
"""

import json
import math
import random
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import mpmath as mp

Draw = Callable[[], float]


def between(low: float, high: float) -> Draw:
    return lambda: random.uniform(low, high)


def sized(low: float, high: float, start: float = 0) -> Draw:
    """`start` plus a power of two whose exponent is from `low` to `high`."""
    return lambda: start + 2 ** random.uniform(low, high)


def quarter_turns() -> float:
    return float(random.randrange(1, 10 ** random.randint(1, 7)) * mp.pi / 2)


def sigmoid(x: mp.mpf) -> mp.mpf:
    return 1 / (1 + mp.exp(-x))


def softplus(x: mp.mpf) -> mp.mpf:
    return mp.log1p(mp.exp(x))


def selu(x: mp.mpf) -> mp.mpf:
    alpha, scale = mp.mpf("1.6732632423543772848170429916717"), mp.mpf("1.0507009873554804934193349852946")
    return scale * (x if x > 0 else alpha * mp.expm1(x))


UNIT, NEAR, TINY = between(-1, 1), between(-6, 6), sized(-60, 0)
GROWING = [UNIT, NEAR, TINY, between(-745, 709.7)]
POSITIVE = [between(0.5, 2), between(0, 10), sized(-50, 0, 1), sized(-1070, 1023)]
ANGLES = [NEAR, between(-2e6, 2e6), quarter_turns, sized(-30, 70)]
ARCS = [UNIT, between(0.4, 0.6), TINY, sized(-50, 0, -1)]
# An op of two inputs has a pair of draws for each kind of point.
FUNCTIONS: dict[str, tuple[Callable[..., mp.mpf], Sequence[Draw | tuple[Draw, ...]]]] = {
    "exp": (mp.exp, GROWING),
    "expm1": (mp.expm1, GROWING),
    "log": (mp.log, POSITIVE),
    "log1p": (mp.log1p, [UNIT, TINY, sized(-50, 0, -1), sized(0, 1023)]),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "sin": (mp.sin, ANGLES),
    "cos": (mp.cos, ANGLES),
    "tan": (mp.tan, ANGLES),
    "asin": (mp.asin, ARCS),
    "acos": (mp.acos, ARCS),
    "atan": (mp.atan, [UNIT, NEAR, sized(-60, 60)]),
    "sinh": (mp.sinh, [UNIT, NEAR, TINY, between(-710.4, 710.4)]),
    "cosh": (mp.cosh, [UNIT, NEAR, between(-710.4, 710.4)]),
    "tanh": (mp.tanh, [UNIT, NEAR, TINY, between(-21, 21)]),
    "asinh": (mp.asinh, [UNIT, NEAR, TINY, sized(0, 1023)]),
    "acosh": (mp.acosh, [between(1, 3), sized(-50, 0, 1), sized(0, 1023)]),
    "atanh": (mp.atanh, ARCS),
    "erf": (mp.erf, [UNIT, NEAR, TINY]),
    "erfc": (mp.erfc, [UNIT, NEAR, between(0, 27.3)]),
    "lgamma": (mp.loggamma, [between(0, 8), sized(-100, 100)]),
    "sigmoid": (sigmoid, GROWING),
    "log_sigmoid": (lambda x: -softplus(-x), GROWING),
    "selu": (selu, GROWING),
    "gelu": (lambda x: x * mp.ncdf(x), [UNIT, NEAR, between(-38.8, 0)]),
    "softplus": (softplus, GROWING),
    "swish": (lambda x: x * sigmoid(x), GROWING),
    "mish": (lambda x: x * mp.tanh(softplus(x)), GROWING),
    "pow": (
        mp.power,
        [(between(0, 9), NEAR), (between(0.7, 1.42), between(-1900, 1900)), (POSITIVE[3], UNIT)],
    ),
    "atan2": (mp.atan2, [(UNIT, UNIT), (sized(-500, 500), NEAR)]),
    "hypot": (mp.hypot, [(UNIT, UNIT), (sized(1015, 1023),) * 2, (sized(-1040, -1010),) * 2]),
    "cbrt": (mp.cbrt, POSITIVE),
}


def main() -> None:
    points, path = (int(sys.argv[1]), Path(sys.argv[2])) if sys.argv[1:] else (40, None)
    random.seed(1)
    mp.mp.prec = 100
    fixture = {}
    for name, (function, kinds) in FUNCTIONS.items():
        rows = []
        for i in range(points):
            kind = kinds[i % len(kinds)]
            inputs = [draw() for draw in (kind if isinstance(kind, tuple) else (kind,))]
            exact = function(*map(mp.mpf, inputs))
            # The inputs, the nearest f64 to the result, and the ULPs from that to the result.
            rows.append([*inputs, float(exact), round(float((exact - float(exact)) / math.ulp(exact)), 2)])
        fixture[name] = [" ".join(map(repr, column)) for column in zip(*rows, strict=True)]
    (path or Path(__file__).with_name("mpmath.json")).write_text(json.dumps(fixture, indent=1) + "\n")


if __name__ == "__main__":
    main()
