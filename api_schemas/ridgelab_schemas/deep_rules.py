"""What a deep network or a classifier may ask for, the shapes that it passes through, and roughly what it costs."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from ridgelab_schemas.activation_traits import traits_of
from ridgelab_schemas.dataset import DatasetTarget
from ridgelab_schemas.deep import Optimiser
from ridgelab_schemas.dictionary import FiniteSpec, ReluSpec
from ridgelab_schemas.model import Fault
from ridgelab_schemas.norm import Norm

if TYPE_CHECKING:
    from ridgelab_schemas.request import JobRequest

MAX_PARAMETERS = 500_000
MAX_DEGREE = 100
GAUSS_NEWTON_UP_TO = {"quick": 2500, "standard": 5000, "thorough": 8000}
"""Parameters."""
_NARROWEST = 4
_EFFORT = {"quick": 0.3, "standard": 1.0, "thorough": 6.0}


def is_classifier(request: "JobRequest") -> bool:
    return isinstance(request.target, DatasetTarget) and request.target.label is not None


def hidden_layers(request: "JobRequest") -> list[int]:
    return request.layers or [request.neurons]


def parameter_count(inputs: int, layers: Sequence[int], outputs: int) -> int:
    return sum((before + 1) * after for before, after in pairwise([inputs, *layers, outputs]))


def shape_ladder(layers: Sequence[int]) -> list[list[int]]:
    """The widest layer passes through 4, 8, 16, ... and the others keep in proportion, but start from 4 too."""
    widest = max(layers)
    steps = [1 << octave for octave in range(widest.bit_length()) if _NARROWEST <= 1 << octave < widest]
    return [[max(min(w, _NARROWEST), math.ceil(w * step / widest)) for w in layers] for step in [*steps, widest]]


def optimiser_for(request: "JobRequest", parameters: int) -> Optimiser:
    is_suited = request.method == "auto" and not is_classifier(request)
    return "gauss_newton" if is_suited and parameters <= GAUSS_NEWTON_UP_TO[request.effort] else "adam_lbfgs"


def deep_conflicts(request: "JobRequest") -> Iterator[Fault]:
    """For a request with `layers` or a `label`."""
    spec, layers = request.dictionary, hidden_layers(request)
    field = "layers" if request.layers else "width"
    if not isinstance(spec, FiniteSpec) and traits_of(spec.program).differentiability == 0:
        cause = "This activation jumps, and a step has no gradient to train layers or a classifier by."
        yield "dictionary", f"{cause} Use a continuous one, such as `sigmoid`, or ReLU of power 1."
    if isinstance(spec, ReluSpec) and spec.power ** len(layers) > MAX_DEGREE:
        cause = f"{len(layers)} layers of power {spec.power} make pieces of degree {spec.power ** len(layers):,}"
        yield field, f"{cause}, and beyond {MAX_DEGREE} these overflow. Use fewer layers, or a lower power."
    if fault := size_fault(parameter_count(*_ends(request, layers, classes=2))):
        yield field, fault
    if is_classifier(request):
        if request.norm != "L2":
            yield "norm", "A classifier minimises cross-entropy, and has no norm. Remove this field."
        if request.method not in ("auto", "gradient"):
            yield "method", f"`{request.method}` fits values, not classes. With a `label`, use `auto`."
        if request.l1_bound is not None:
            yield "l1_bound", "A classifier's weights are held by a decay that validation chooses. Remove this field."
        if request.baselines:
            yield "baselines", "The baselines fit values, not classes. Remove this field."


def size_fault(parameters: int) -> str | None:
    if parameters <= MAX_PARAMETERS:
        return None
    return f"The network has {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}. Narrow its layers."


def deep_cost(request: "JobRequest", rows: int) -> tuple[float, int]:
    """CPU seconds, and the float64 values held at the peak. `rows` are those of a data set."""
    inputs, layers, outputs = _ends(request, hidden_layers(request), classes=10)
    parameters, entries = parameter_count(inputs, layers, outputs), 2 ** (Norm.named(request.norm).order + 1) - 1
    fitted = min(rows or math.inf, max(2048, min(2**15, 8 * parameters)) * (4 if rows else 1))
    dense = min(parameters, GAUSS_NEWTON_UP_TO[request.effort]) * (optimiser_for(request, 0) == "gauss_newton")
    overhead = len(shape_ladder(layers)) * (len(layers) + 1) * 0.4
    work = entries * (overhead + 1e-7 * fitted * parameters + 5e-10 * dense**3) + 2e-9 * sum(w**3 for w in layers)
    widest = max(layers)
    values = 4 * dense**2 + 8 * sum(w**2 for w in layers) + 2**25 + 100 * parameters + 2**16 * entries * sum(layers)
    values += 8 * widest * max(4096, 4 * widest) + 2**19 * entries * inputs + rows * (8 * (inputs + outputs) + 16)
    return work * _EFFORT[request.effort] * (2 if rows else 1), values


def _ends(request: "JobRequest", layers: list[int], classes: int) -> tuple[int, list[int], int]:
    """A request does not say how many `classes` its label has."""
    target = request.target
    if isinstance(target, DatasetTarget):
        return len(target.inputs), layers, classes if target.label else len(target.predicted)
    return request.domain.dim if request.domain else 1, layers, 1
