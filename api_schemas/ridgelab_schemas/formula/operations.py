"""The table of operations, written once for NumPy and torch: each takes the array module first."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Operation = Callable[..., Any]

ELEMENTARY = (
    *("abs", "floor", "sqrt", "exp", "expm1", "log", "log1p"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
_BINARY = ("add", "subtract", "multiply", "divide", "pow", "minimum", "maximum", "atan2")


def _namesake(name: str) -> Operation:
    return lambda xp, *operands: getattr(xp, name)(*operands)


def _unless_undefined(xp: Any, value: Any, *operands: Any) -> Any:
    """A comparison with NaN is false, which would turn an undefined target into a plausible one."""
    for operand in operands:
        value = xp.where(xp.isnan(operand), operand, value)
    return value


def _comparison(name: str) -> Operation:
    return lambda xp, a, b: _unless_undefined(xp, xp.ones_like(a) * getattr(xp, name)(a, b), a, b)


def _erf(xp: Any, a: Any) -> Any:
    return np.vectorize(math.erf, otypes=[float])(a) if xp is np else xp.erf(a)


OPERATIONS: dict[str, Operation] = {
    **{name: _namesake(name) for name in (*ELEMENTARY, *_BINARY, "negative")},
    "erf": _erf,
    "less": _comparison("less"),
    "less_equal": _comparison("less_equal"),
    "sign": lambda xp, a: _unless_undefined(xp, xp.sign(a), a),
    "where": lambda xp, condition, a, b: _unless_undefined(xp, xp.where(condition != 0, a, b), condition),
}
