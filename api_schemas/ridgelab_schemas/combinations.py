"""Which targets, dictionaries, norms and methods go together, and why the others do not."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ridgelab_schemas.activation_traits import traits_of
from ridgelab_schemas.dataset import DatasetTarget
from ridgelab_schemas.dataset_rules import table_conflicts
from ridgelab_schemas.deep_rules import deep_conflicts, is_classifier
from ridgelab_schemas.dictionary import CosineSpec, DictionarySpec, FiniteSpec, ReluSpec
from ridgelab_schemas.factors import sampling_obstacle
from ridgelab_schemas.mesh import MeshTarget
from ridgelab_schemas.mesh_rules import mesh_conflicts
from ridgelab_schemas.model import Fault
from ridgelab_schemas.norm import Norm

if TYPE_CHECKING:
    from ridgelab_schemas.request import JobRequest

MAX_PARTIALS = 300
_HILBERT_ONLY = ("oga", "relaxed_greedy", "pure_greedy", "sampling", "stratified")


def conflicts(request: "JobRequest") -> Iterator[Fault]:
    if isinstance(request.target, MeshTarget):
        yield from mesh_conflicts(request)
    if isinstance(request.target, DatasetTarget):
        yield from table_conflicts(request)
    yield from _size(request)
    if request.layers or is_classifier(request):
        yield from deep_conflicts(request)
    for check in (_norm, _method, _bound, _target):
        yield from check(request)


def _size(request: "JobRequest") -> Iterator[Fault]:
    if request.width is None and request.layers is None and request.method != "exact":
        yield "width", "This field is required. For a deep network, give `layers` in its place."
    if request.width is not None and request.layers:
        yield "layers", "Give `width` for a shallow network or `layers` for a deep one, not both."
    if request.width == 0 and request.barron == "off":
        yield "width", "Width 0 asks for Barron norms alone, but `barron` is off. Change either."
    if request.layers and isinstance(request.dictionary, FiniteSpec):
        yield "layers", "A finite dictionary has no activation to stack. Give `width`."
    if request.layers and request.method not in ("auto", "gradient"):
        yield "method", f"`{request.method}` builds shallow networks. With `layers`, use `auto`."


def _norm(request: "JobRequest") -> Iterator[Fault]:
    norm, dictionary = Norm.named(request.norm), request.dictionary
    if isinstance(dictionary, ReluSpec) and dictionary.power < norm.order:
        what = "jump" if dictionary.power == 0 else f"have a jump in derivative {dictionary.power}"
        reason = f"Networks of `dictionary.power` {dictionary.power} {what}, so they are not in {request.norm}."
        yield "norm", f"{reason} Raise it to {norm.order}, or use L2."
    elif norm.order and (derivatives := _differentiability(dictionary)) < norm.order:
        what = "It" if derivatives == 0 else f"Its derivative {derivatives}"
        reason = f"Networks of this activation are not in {request.norm}. {what} jumps, or is infinitely steep."
        yield "norm", f"{reason} Smooth it, or use L2."
    if request.domain and norm.order > 1 and (terms := norm.terms(request.domain.dim)) > MAX_PARTIALS:
        reason = f"In {request.domain.dim} dimensions {request.norm} takes {terms:,} partial derivatives"
        yield "norm", f"{reason}, and the limit is {MAX_PARTIALS}. Use a lower order."


def _method(request: "JobRequest") -> Iterator[Fault]:
    method, dictionary = request.method, request.dictionary
    if method in _HILBERT_ONLY and not Norm.named(request.norm).is_hilbert:
        yield "method", f"`{method}` needs an inner product, which {request.norm} lacks. Use `auto`, or L2."
    if method in ("sampling", "stratified") and not isinstance(dictionary, ReluSpec | CosineSpec):
        yield "method", f"`{method}` draws from a Fourier representation, so it needs `relu` or `cosine`."
    if method in ("gradient", "random_features") and isinstance(dictionary, FiniteSpec):
        yield "method", f"A finite dictionary has no inner weights for `{method}` to set. Use `auto`."
    if method == "gradient" and _differentiability(dictionary) <= Norm.named(request.norm).order:
        reason = f"In {request.norm} these neurons show a step, which has no gradient to follow."
        yield "method", f"{reason} Use `auto`, or a smoother activation."
    if method == "exact" and not isinstance(request.target, MeshTarget):
        yield "method", "`exact` converts a `mesh` target. For any other, use `auto`."


def _differentiability(dictionary: DictionarySpec) -> float:
    if isinstance(dictionary, ReluSpec):
        return dictionary.power
    if isinstance(dictionary, CosineSpec | FiniteSpec):
        return math.inf
    return traits_of(dictionary.program).differentiability


def _is_bounded(dictionary: DictionarySpec) -> bool:
    return isinstance(dictionary, ReluSpec | CosineSpec | FiniteSpec) or traits_of(dictionary.program).is_bounded


def _bound(request: "JobRequest") -> Iterator[Fault]:
    if request.l1_bound is None:
        if request.method == "relaxed_greedy":
            yield "l1_bound", "`relaxed_greedy` needs M. Give at least the target's variation norm."
    elif request.method not in ("auto", "relaxed_greedy"):
        yield "l1_bound", f"`{request.method}` cannot hold a bound. Use `auto` or `relaxed_greedy`."
    elif request.method == "relaxed_greedy" and not _is_bounded(request.dictionary):
        reason = "`relaxed_greedy` needs bounded atoms, and this activation grows without limit."
        yield "method", f"{reason} Use `auto`, or a bounded activation."
    elif request.layers:
        yield "l1_bound", "The bound is on a shallow network's coefficients. Give `width`, not `layers`."


def _target(request: "JobRequest") -> Iterator[Fault]:
    if request.method not in ("sampling", "stratified"):
        return
    if request.formula is None:
        yield "method", f"`{request.method}` needs a formula's Fourier transform. For a mesh, use `auto`."
    elif obstacle := sampling_obstacle(request):
        yield obstacle
