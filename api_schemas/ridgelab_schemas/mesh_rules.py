"""What a job on a mesh may ask for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ridgelab_schemas.dictionary import ReluSpec
from ridgelab_schemas.mesh import CELL_NAMES, MeshTarget
from ridgelab_schemas.model import Fault
from ridgelab_schemas.norm import Norm

if TYPE_CHECKING:
    from ridgelab_schemas.request import JobRequest

MAX_EXACT_CORNERS = 400_000
"""Cells times their vertices. An exact network has about 5 neurons and 14 weights for each."""


def mesh_conflicts(request: "JobRequest") -> Iterator[Fault]:
    assert isinstance(request.target, MeshTarget)
    if Norm.named(request.norm).order > 1:
        yield "norm", f"A linear finite element function has kinks, so it is not in {request.norm}. Use H1 or L2."
    if request.method != "exact":
        return
    dim, cells = request.region.dim, request.target.cell_count
    if request.dictionary != ReluSpec():
        yield "dictionary", "Only ReLU of power 1 is piecewise linear. Remove this field, or fit the mesh with `auto`."
    if request.layers:
        yield "layers", "The mesh decides the layers of an exact network. Remove this field."
    if request.width is not None and dim > 1:
        cause = "its creases are whole hyperplanes, and those of a finite element function end inside the domain"
        remedy = "Remove `width` for an exact deep network, or use `method: auto` for a shallow fit"
        yield "width", f"In {dim}-D no shallow network is exact in general: {cause}. {remedy}."
    if request.width is not None and dim == 1 and request.width <= cells:
        yield "width", f"An exact network may need a neuron for each of the {cells + 1:,} nodes. Remove this field."
    if request.baselines:
        yield "baselines", "An exact network has no errors to compare. Remove this field, or use `method: auto`."
    if cells * (dim + 1) > MAX_EXACT_CORNERS:
        limit = f"{MAX_EXACT_CORNERS // (dim + 1):,} {CELL_NAMES[dim]}"
        yield "method", f"`exact` converts at most {limit}, and the mesh has {cells:,}. Coarsen it, or use `auto`."
