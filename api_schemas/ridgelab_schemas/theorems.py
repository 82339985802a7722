"""The proven rates of convergence, and which of them speaks of a request.

Each is a worst case over a class of targets: the error in H^m is O(n^-exponent) at width n, in d dimensions, for
ReLU^k neurons or cosines of smoothness s. A paper is cited only if the exponent was checked against it.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ridgelab_schemas.dataset import DatasetTarget
from ridgelab_schemas.dictionary import CosineSpec, DictionarySpec, FiniteSpec, ReluSpec
from ridgelab_schemas.formula import Program
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.request import JobRequest


class Setting(NamedTuple):
    d: int
    m: int
    k: int = 0
    s: float = 0.0


class Theorem(NamedTuple):
    subject: str
    formula: str
    exponent: Callable[[Setting], float]
    hypothesis: str
    """With the setting's letters in braces."""
    source: str | None = None


class PredictedRate(NamedTuple):
    exponent: float
    hypothesis: str
    source: str | None
    theorem: str
    """Its key in THEOREMS."""


_ORTHOGONAL = "Siegel and Xu, Optimal convergence rates for the orthogonal greedy algorithm (arXiv:2106.15000)"

_RELU_SPACE = "The target has a finite variation norm for ReLU^{k}: it lies in K_1(P_{k})."
_VARIATION = "The target has a finite variation norm for a set of these atoms that is bounded in the job's norm."
_WITHIN_BOUND = "The target's variation norm is at most `l1_bound`, for atoms that are bounded in the job's norm."
_RELU_FORMULA = "1/2 + (2(k-m)+1)/(2d)"


def _spectral(smoothness: str) -> str:
    return f"The target has a finite spectral Barron norm of smoothness {smoothness}."


def _relu_exponent(at: Setting) -> float:
    return 0.5 + (2 * (at.k - at.m) + 1) / (2 * at.d)


def _half(_: Setting) -> float:
    return 0.5


THEOREMS = {
    "maurey": Theorem("Any bounded dictionary", "1/2", _half, _VARIATION),
    "stable": Theorem("Any bounded dictionary, with `l1_bound`", "1/2", _half, _WITHIN_BOUND),
    "relu": Theorem("ReLU^k in L2, and so in Lp below it", _RELU_FORMULA, _relu_exponent, _RELU_SPACE),
    "relu_uniform": Theorem(
        "ReLU^k in Linf with m derivatives, and so in H^m and Lp",
        _RELU_FORMULA,
        _relu_exponent,
        _RELU_SPACE,
    ),
    "relu_spectral": Theorem(
        "ReLU^k on smoother targets, up to logarithms, with unbounded coefficients",
        "1/2 + min((2(s-m)-1)/(2d+2), k-m+1/2)",
        lambda at: 0.5 + min((2 * (at.s - at.m) - 1) / (2 * at.d + 2), at.k - at.m + 0.5),
        _spectral("{s}"),
    ),
    "cosine": Theorem(
        "Cosines with s >= m, and unbounded coefficients",
        "1/2 + (s-m)/d",
        lambda at: 0.5 + (at.s - at.m) / at.d,
        _spectral("{s}"),
    ),
    "sigmoidal": Theorem(
        "Sigmoid and tanh in L2",
        "1/2",
        _half,
        _spectral("1"),
        "Barron, Universal approximation bounds for superpositions of a sigmoidal function (1993)",
    ),
    "decaying": Theorem(
        "An activation that decays, or has a difference of shifts that does",
        "1/2",
        _half,
        f"{_spectral('{m} + 1')} A combination of the activation's shifts decays faster than 1/t, as do its "
        "derivatives up to order {m}.",
    ),
    "bounded": Theorem(
        "A bounded activation in L2",
        "1/4",
        lambda _: 0.25,
        f"{_spectral('1')} The activation's Fourier transform is continuous and not zero near some frequency.",
    ),
    "orthogonal_greedy": Theorem("`oga` on any dictionary", "1/2", _half, _VARIATION, _ORTHOGONAL),
    "orthogonal_greedy_relu": Theorem("`oga` on ReLU^k", _RELU_FORMULA, _relu_exponent, _RELU_SPACE),
    "relaxed_greedy": Theorem("`relaxed_greedy`", "1/2", _half, _WITHIN_BOUND),
    "pure_greedy": Theorem(
        "`pure_greedy` on the worst dictionary",
        "0.182",
        lambda _: 0.182,
        _VARIATION,
        "Klusowski and Siegel, Sharp convergence rates for matching pursuit (arXiv:2307.07679)",
    ),
    "sampled_cosine": Theorem("`sampling` and `stratified` on cosines", "1/2", _half, _spectral("{m}")),
    "sampled_relu": Theorem("`sampling` on ReLU^k", "1/2", _half, _spectral("{k} + 1")),
    "stratified_relu": Theorem(
        "`stratified` on ReLU^k",
        "1/2 + 1/d if m < k, else 1/2 + 1/(2d)",
        lambda at: 0.5 + (1 if at.m < at.k else 0.5) / at.d,
        _spectral("{k} + 1"),
    ),
    "finite_elements": Theorem(
        "Elements of degree k on n quasi-uniform cells; this is also a lower bound",
        "(k+1-m)/d",
        lambda at: (at.k + 1 - at.m) / at.d,
        "The target is smooth, and not a piecewise polynomial of degree {k}.",
    ),
}


def predicted_rate(request: JobRequest) -> PredictedRate | None:
    """Nothing here checks the hypothesis on the target."""
    if request.layers or isinstance(request.target, DatasetTarget):
        return None
    dictionary, norm = request.dictionary, Norm.named(request.norm)
    name = _for_relu(request, norm) if isinstance(dictionary, ReluSpec) else _for_others(request, norm)
    if name is None:
        return None
    theorem = THEOREMS[name]
    at = Setting(request.region.dim, norm.order, getattr(dictionary, "power", 0), getattr(dictionary, "smoothness", 0))
    hypothesis = theorem.hypothesis.format(k=at.k, m=at.m, s=f"{at.s:g}")
    if request.l1_bound and name.startswith("relu"):
        hypothesis += " `l1_bound` is a large enough multiple of that norm; at the norm itself, only 1/2 is proven."
    return PredictedRate(theorem.exponent(at), hypothesis, theorem.source, name)


def _for_relu(request: JobRequest, norm: Norm) -> str | None:
    return {
        "auto": "relu" if norm.order == 0 and norm.p <= 2 else "relu_uniform",
        "oga": "orthogonal_greedy_relu",
        "relaxed_greedy": "relaxed_greedy",
        "pure_greedy": "pure_greedy",
        "sampling": "sampled_relu",
        "stratified": "stratified_relu",
    }.get(request.method)


def _for_others(request: JobRequest, norm: Norm) -> str | None:
    """These theorems are for Hilbert norms. On a bounded domain, L2 bounds the Lp norms below it."""
    dictionary, method = request.dictionary, request.method
    if method in ("sampling", "stratified"):
        return "sampled_cosine"
    if norm.p > 2 or (isinstance(dictionary, CosineSpec) and dictionary.smoothness < norm.order):
        return None
    family = _for_family(dictionary, norm.order)
    if family is None:
        return None
    return {
        "auto": "stable" if request.l1_bound else family,
        "oga": "cosine" if family == "cosine" else "orthogonal_greedy",
        "relaxed_greedy": "relaxed_greedy",
        "pure_greedy": "pure_greedy",
    }.get(method)


def _for_family(dictionary: DictionarySpec, order: int) -> str | None:
    if isinstance(dictionary, FiniteSpec):
        return "maurey"
    if isinstance(dictionary, CosineSpec):
        return "cosine"
    if dictionary.family in ("sigmoid", "tanh") and not order:
        return "sigmoidal"
    return _for_activation(dictionary.program, order)


# Heuristics: a formula's tails are judged between 1e3 and 1e4, against its size within 50 of 0.
_NEAR = np.linspace(-50, 50, 2000)
_FAR = np.outer([-1, 1], np.geomspace(1e3, 1e4, 200)).ravel()
_SHIFTS = np.sqrt(0.6) * np.arange(5)  # Unlikely to be a period.
_DECAYED, _GROWN = 1e-5, 2.0


@lru_cache(maxsize=128)
def _for_activation(activation: Program, order: int) -> str | None:
    """None for one that keeps growing, as polynomials do."""
    near, far = (activation(points[:, None] + _SHIFTS).reshape(-1, len(_SHIFTS)) for points in (_NEAR, _FAR))
    if not (np.isfinite(near).all() and np.isfinite(far).all() and np.ptp(near)):
        return None
    height, far_height = np.abs(near).max(), np.abs(far).max()
    for differences in range(len(_SHIFTS)):
        bump, tail = (np.abs(np.diff(values, differences)).max() for values in (near, far))
        if bump > 1e-10 * height and tail <= _DECAYED * bump + 1e-14 * far_height < bump:
            return "decaying"
    return "bounded" if not order and far_height <= _GROWN * height else None
