"""Targets whose Barron norms are known: the reference values, and further closed forms of like difficulty."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import hyp1f1, hyp2f1

Array = NDArray[np.float64]


class Case(NamedTuple):
    name: str
    formula: str
    domain: dict[str, Any]
    dictionary: dict[str, Any]
    kind: str
    low: float | None
    high: float | None
    """The norm lies between `low` and `high`, to 11 digits. Both are None if it is infinite."""
    derivation: str

    @property
    def dim(self) -> int:
        return int(next(iter(self.domain.values()))["dim"])

    @property
    def label(self) -> str:
        order = f"k={self.dictionary['power']}" if "power" in self.dictionary else f"s={self.dictionary['smoothness']}"
        return f"{self.name}, {next(iter(self.domain))} d={self.dim}, {order}"

    def disguised(self) -> "Case":
        """The same function, written so that no structure can be read from it: the l1 fits are on their own."""
        return self._replace(name=f"{self.name} (disguised)", formula=f"where(x1*x2 < 99, {self.formula}, 0)")


REFERENCES = [Case(**entry) for entry in json.loads(Path(__file__).with_name("barron_references.json").read_text())]


def _cube(dim: int, low: float = -1, high: float = 1) -> dict[str, Any]:
    return {"cube": {"dim": dim, "low": low, "high": high}}


def _ball(dim: int) -> dict[str, Any]:
    return {"ball": {"dim": dim, "radius": 1}}


def _relu(name: str, formula: str, domain: dict[str, Any], power: int, value: float, derivation: str) -> Case:
    kind = "variation_norm" if name.startswith("gauge") else "variation_seminorm"
    return Case(name, formula, domain, {"family": "relu", "power": power}, kind, value, value, derivation)


def _cosine(name: str, formula: str, domain: dict[str, Any], smoothness: float, value: float, derivation: str) -> Case:
    return Case(
        name, formula, domain, {"family": "cosine", "smoothness": smoothness}, "spectral", value, value, derivation
    )


def _radial(name: str, formula: str, dim: int, slope: Callable[[Array], Array]) -> Case:
    variation = 2 * float(np.abs(np.diff(slope(np.linspace(0, 1, 200_001)))).sum())
    derivation = "The variation of G' on (-1, 1), where the even profile G has t^2j (d/2)_j / (1/2)_j for each r^2j."
    return _relu(name, formula, _ball(dim), 1, variation, derivation)._replace(high=variation * (1 + 1e-8))


def _bell(rate: float, dim: int) -> Case:
    formula = f"exp(-{rate}*sum(xi^2))"
    return _radial("bell", formula, dim, lambda t: -2 * rate * dim * t * hyp1f1(dim / 2 + 1, 1.5, -rate * t**2))


def _cauchy(rate: float, dim: int) -> Case:
    formula = f"1/(1+{rate}*sum(xi^2))"
    return _radial("cauchy", formula, dim, lambda t: -2 * rate * dim * t * hyp2f1(2, dim / 2 + 1, 1.5, -rate * t**2))


_VARIATION = "The variation of derivative k, over k!."
_NUCLEAR = "Four times the nuclear norm of the matrix."
_NETWORK = "The sum of |a| |w|^k over distinct hyperplanes that cut the domain."
_RIDGE = "A chord spans the domain along the ridge, so this is the variation of its profile."
_WAVES = "The waves' costs add up, and the derivatives' suprema give the same from below."

HELD_OUT = [
    _relu("exponential", "exp(2*x)", _cube(1, 0, 1.5), 2, 2 * (math.exp(3) - 1), _VARIATION),
    _relu("arctangent", "atan(3*x)", _cube(1, -2, 1), 1, 6 - 3 / 37 - 3 / 10, _VARIATION),
    _relu("quintic", "x^5", _cube(1), 3, 20, _VARIATION),
    _relu("cosine", "cos(3*pi*x)", _cube(1, 0, 2), 2, 6 * (3 * math.pi) ** 2, _VARIATION),
    _relu("power", "abs(x-0.2)^2.5", _cube(1), 2, 1.875 * (1.2**0.5 + 0.8**0.5), _VARIATION),
    _relu("entropy", "x*log(x)", _cube(1, 0, 1), 0, 2 / math.e, _VARIATION),
    _relu("rectified", "abs(cos(x))", _cube(1, 0, math.pi), 1, 4, _VARIATION),
    _relu("gauge-exponential", "exp(x)+2", _cube(1), 0, math.e + 2, "max(TV, (TV + |f(-1) + f(1)|) / 2)."),
    _relu(
        "gauge-raised-parabola",
        "x^2+7",
        _cube(1),
        1,
        6.5,
        "Kinks cost 4 and supply a constant up to 2; the rest costs half.",
    ),
    _cosine("chord", "2*cos(3*x)+cos(15*x)", _cube(1), 1, 3 + 21 / (2 * math.pi), _WAVES),
    _cosine("tone", "sin(20*x+1)", _cube(1, 0, 1), 2, (1 + 10 / math.pi) ** 2, _WAVES),
    _cosine("polya", "exp(-3*abs(x))", _cube(1), 0, 1, "Positive definite, so the norm is its value at 0."),
    _bell(7, 2),
    _cauchy(6, 2),
    _relu("quartic", "(x^2+y^2)^2", _ball(2), 1, 64 / 3, "The profile is 8 t^4 / 3."),
    _relu("saddle", "x^2-3*x*y+0.5*y^2", _ball(2), 1, 4 * math.hypot(0.5, 3), _NUCLEAR),
    _relu("front", "tanh(3*(0.6*x+0.8*y))", _ball(2), 1, 6 * math.tanh(3) ** 2, _RIDGE),
    _relu("diagonal", "exp(x-y)", _cube(2), 1, 2 * math.sqrt(2) * math.sinh(2), _RIDGE),
    _relu(
        "creases",
        "abs(x+0.3*y-0.2)-2*relu(y-x-0.5)+min(x,-2*y)",
        _cube(2),
        1,
        2 * 1.09**0.5 + 8**0.5 + 5**0.5,
        _NETWORK,
    ),
    _bell(2, 3),
    _cauchy(2, 3),
    _relu("saddle", "x*y+z^2", _ball(3), 1, 8, _NUCLEAR),
    _relu("saddle", "x1*x2-2*x3^2+x4*x10+0.5*x7^2", _ball(10), 1, 18, _NUCLEAR),
    _relu("network", "relu(sum(i*xi)-2)^2-3*relu(x4-x9)^2", _cube(10), 2, 391, _NETWORK),
    _bell(3, 10),
]
