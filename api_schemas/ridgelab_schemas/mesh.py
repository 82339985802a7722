"""A linear finite element function as a target. What needs a search for neighbours is checked in the job."""

import hashlib
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ridgelab_schemas.domain import DomainSpec
from ridgelab_schemas.model import Integer, Model, Real, field_errors, refuse

MAX_VERTICES = MAX_CELLS = 250_000
MAX_VALUE = 1e100
SUMMARY_REFUSED = "This is a job's summary of its mesh. Send the mesh itself: `GET /v1/jobs/{id}/mesh` gives it."
_MAX_SHOWN_CELLS = 256
_FLATTEST = 1e-12
CELL_NAMES = {1: "intervals", 2: "triangles", 3: "tetrahedra"}


def _as_point(point: Any) -> Any:
    return [point] if isinstance(point, int | float) else point


Point = Annotated[list[Real], Field(min_length=1, fail_fast=True), BeforeValidator(_as_point)]
Cell = Annotated[list[Integer], Field(fail_fast=True)]


class MeshSummary(Model):
    """What a job shows of a large mesh. `GET /v1/jobs/{id}/mesh` gives it whole."""

    vertices: int
    cells: int
    sha256: str
    """Of the mesh as JSON: equal meshes have equal digests."""


class Mesh(Model):
    """A continuous function that is linear on each interval, triangle or tetrahedron."""

    points: Annotated[list[Point], Field(min_length=2, max_length=MAX_VERTICES, fail_fast=True)]
    """Each vertex's coordinates, in one, two or three dimensions."""
    cells: Annotated[list[Cell], Field(min_length=1, max_length=MAX_CELLS, fail_fast=True)]
    """Each cell's vertices, counting from 0, in any order."""
    values: Annotated[list[Real], Field(max_length=MAX_VERTICES, fail_fast=True)]
    """The function at each vertex."""

    @property
    def dim(self) -> int:
        return len(self.points[0])

    @property
    def box(self) -> DomainSpec:
        """Around the cells. Vertices that no cell uses do not count."""
        return _box(np.array(self.points)[np.array(self.cells)])

    @property
    def is_large(self) -> bool:
        """Too large to show with its job."""
        return max(len(self.cells), len(self.points)) > _MAX_SHOWN_CELLS

    @property
    def summary(self) -> MeshSummary:
        digest = hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return MeshSummary(vertices=len(self.points), cells=len(self.cells), sha256=digest)

    @model_validator(mode="after")
    def _sound(self) -> Self:
        self._check_counts()
        corners = np.array(self.points)[np.array(self.cells)]
        if len(flat := _flat_cells(corners)):
            cause = f"Cell {flat[0]}, on vertices {self.cells[flat[0]]}, is degenerate: it is flat to rounding"
            refuse(("cells", int(flat[0])), f"{cause}. Remove or remesh the {len(flat):,} such cell(s).")
        try:
            _box(corners)
        except ValidationError as error:
            refuse(("points",), field_errors(error.errors())[0].message)
        return self

    def _check_counts(self) -> None:
        dim, count = self.dim, len(self.points)
        if dim not in CELL_NAMES:
            refuse(("points", 0), f"Meshes have one, two or three dimensions, and this vertex has {dim} coordinates.")
        for index, point in enumerate(self.points):
            if len(point) != dim:
                refuse(("points", index), f"This vertex has {len(point)} coordinates, and the first has {dim}.")
        if len(self.values) != count:
            refuse(("values",), f"There are {len(self.values):,} values for {count:,} vertices. Give one for each.")
        if max(map(abs, self.values)) > MAX_VALUE:
            refuse(("values",), f"Values must be at most {MAX_VALUE:g} in size. Change the units.")
        for index, cell in enumerate(self.cells):
            if len(cell) != dim + 1:
                cause = f"In {dim}-D, cells are {CELL_NAMES[dim]} of {dim + 1} vertices, and this one has {len(cell)}"
                remedy = "Drop the coordinate that the mesh does not span" if len(cell) <= dim else "Split it"
                refuse(("cells", index), f"{cause}. {remedy}.")
            if min(cell) < 0 or max(cell) >= count:
                refuse(("cells", index), f"Vertices are numbered from 0 to {count - 1}, and this cell has {cell}.")


def _box(corners: NDArray[np.float64]) -> DomainSpec:
    return DomainSpec(box=np.stack([corners.min((0, 1)), corners.max((0, 1))], 1).tolist())


def _flat_cells(corners: NDArray[np.float64]) -> NDArray[np.intp]:
    """Thinner than their own coordinates resolve, whatever the units of each axis."""
    corners = corners / np.abs(corners).max(1, keepdims=True).clip(1e-300)
    thickness = np.linalg.svd(corners[:, 1:] - corners[:, :1], compute_uv=False)[:, -1]
    return np.flatnonzero(thickness <= _FLATTEST)


def _whole_or_summary(mesh: Any) -> Any:
    """Chosen here, since a union would report its errors once for each branch."""
    is_summary = isinstance(mesh, MeshSummary) or (isinstance(mesh, dict) and "sha256" in mesh)
    return (MeshSummary if is_summary else Mesh).model_validate(mesh)


class MeshTarget(Model):
    mesh: Annotated[Mesh | MeshSummary, BeforeValidator(_whole_or_summary)]

    @property
    def whole(self) -> Mesh:
        assert isinstance(self.mesh, Mesh)
        return self.mesh

    @property
    def cell_count(self) -> int:
        return len(self.mesh.cells) if isinstance(self.mesh, Mesh) else self.mesh.cells

    @property
    def name(self) -> str:
        """For tables and titles."""
        summary = self.mesh.summary if isinstance(self.mesh, Mesh) else self.mesh
        return f"mesh {summary.sha256[:8]} of {summary.cells} cells"

    def domain(self, given: DomainSpec | None) -> DomainSpec:
        """The box around the mesh."""
        box = self.mesh.box if isinstance(self.mesh, Mesh) else given
        if box is None:
            refuse(("target", "mesh", "mesh"), SUMMARY_REFUSED)
        if given and given.bounds != box.bounds:
            refuse(("domain",), "A mesh brings its own domain. Remove this field.")
        return box


class Conversion(Model):
    """The size of a network that equals a finite element function."""

    vertices: int
    cells: int
    depth: int
    """Hidden layers."""
    layers: list[int]
    """The neurons of each."""
    neurons: int
    parameters: int
    """The weights and biases that the network's file holds."""
    valence: int
    """The most cells at one vertex whose value is not 0. From 2-D on, the depth is 2 + ceil(log2(valence))."""
