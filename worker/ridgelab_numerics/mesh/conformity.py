"""Whether cells make a mesh: they may meet only in whole shared faces.

If each facet has at most one cell on either side, the number of cells over a point changes only across the boundary.
So it is enough that boundary facets meet one another properly, and that none of them lies in another cell.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ridgelab_numerics.mesh.separation import boundary_slopes
from ridgelab_schemas.events import JobError
from ridgelab_schemas.mesh import Mesh
from ridgelab_schemas.simplices import EPSILON, Simplices
from ridgelab_schemas.sparse import Array, Indices

# Vertices are one place if this share of a cell apart, and their values one number if this share of the largest.
_SAME = 1e-12
# Boundary facets touch if a hat function would have to be this much steeper between them than in any cell.
_TOUCHING = 1e6
_REMEDY = "Neighbouring cells must share whole faces: split the larger cell, or mesh again."


class Facets(NamedTuple):
    """Each as a cell, and the place in it of the opposite vertex."""

    cells: Indices
    places: Indices

    def vertices(self, shapes: Simplices) -> Indices:
        others = (self.places[:, None] + np.arange(1, shapes.dim + 1)) % (shapes.dim + 1)
        return np.take_along_axis(shapes.cells[self.cells], others, 1)


@dataclass(frozen=True)
class ElementFunction:
    """On a conforming mesh. Vertices and cells keep the user's numbers."""

    shapes: Simplices
    values: Array
    interior: tuple[Facets, Facets]
    """Each inner facet, from either side."""
    boundary: Facets
    sides: Array
    """Of the box around the mesh."""
    steepness: Array
    """Each hat function's Lipschitz constant between any two points of the mesh, in units of `sides`."""
    merged: int
    """Vertices that repeat another's place and value, and gave way to it."""

    @cached_property
    def used_vertices(self) -> Indices:
        """Those of some cell."""
        return np.unique(self.shapes.cells)

    @property
    def used_values(self) -> Array:
        return self.values[self.used_vertices]

    @cached_property
    def height(self) -> float:
        return float(np.abs(self.used_values).max())

    @property
    def scale(self) -> float:
        return self.height or 1.0

    @cached_property
    def is_connected(self) -> bool:
        """Through facets."""
        links = self.interior[0].cells, self.interior[1].cells
        return bool(_groups(np.array(links), len(self.shapes.cells)).max() == 0)

    def along_line(self) -> tuple[Array, Array]:
        """In one dimension: the nodes from left to right, and the values there."""
        used = self.used_vertices
        order = used[np.argsort(self.shapes.points[used, 0])]
        return self.shapes.points[order, 0], self.values[order]


def check_mesh(mesh: Mesh) -> ElementFunction:
    """Raises a JobError that names the cells or vertices at fault."""
    values, given = np.array(mesh.values), Simplices(np.array(mesh.points), np.array(mesh.cells))
    sides = np.ptp(given.corners, axis=(0, 1))
    shapes = _welded(given, values, sides)
    interior, boundary = _facets(shapes)
    _require_uncovered(shapes, boundary)
    if shapes.dim == 1 and len(boundary.cells) > 2:
        ends = np.sort(shapes.points[boundary.vertices(shapes)].ravel())
        cause = f"No cell covers x from {ends[1]:.9g} to {ends[2]:.9g}, and a 1-D mesh must be one interval"
        raise JobError("nonconforming_mesh", f"{cause}. Add the cell, or send each part as a job of its own.")
    inside = _hat_slopes(shapes, sides)
    across, culprits = boundary_slopes(shapes.points, sides, boundary.vertices(shapes), inside)
    if len(touching := np.flatnonzero(across > _TOUCHING * inside)):
        first, second = boundary.cells[culprits[touching[0]]]
        cause = f"Cells {first} and {second} touch or cross without sharing a face, as at a hanging node"
        raise JobError("nonconforming_mesh", f"{cause}. {_REMEDY}")
    merged = len(np.unique(given.cells)) - len(np.unique(shapes.cells))
    return ElementFunction(shapes, values, interior, boundary, sides, np.maximum(inside, across), merged)


def _hat_slopes(shapes: Simplices, sides: Array) -> Array:
    slopes = np.zeros(len(shapes.points))
    np.maximum.at(slopes, shapes.cells, np.linalg.norm(shapes.slopes * sides, axis=2))
    return slopes


def _welded(shapes: Simplices, values: Array, sides: Array) -> Simplices:
    """The two lips of a slit are one place to a network, so they become one line of vertices."""
    used, count = np.unique(shapes.cells), len(values)
    places = shapes.points[used] / sides
    radii = _SAME / _hat_slopes(shapes, sides)[used] + 4 * EPSILON * np.abs(places).min(1)
    distinct, firsts, copies = np.unique(places, axis=0, return_index=True, return_inverse=True)
    distances, nearest = map(np.asarray, KDTree(distinct).query(distinct, k=2))
    is_near = distances[:, 1] <= radii[firsts]
    links = np.hstack([used[[np.arange(len(used)), firsts[copies]]], used[firsts[nearest[is_near].T]]])
    groups = _groups(links, count)
    leaders = np.unique(groups, return_index=True)[1][groups]
    if len(jumps := np.flatnonzero(np.abs(values - values[leaders]) > _SAME * np.abs(values[used]).max())):
        one, other = leaders[jumps[0]], jumps[0]
        cause = f"Vertices {one} and {other} are both at {shapes.points[one].tolist()}, with values {values[one]:.9g}"
        remedy = "Give them one value or, for a crack, a gap between them"
        raise JobError("nonconforming_mesh", f"{cause} and {values[other]:.9g}: the function jumps there. {remedy}.")
    return shapes if np.array_equal(leaders, np.arange(count)) else Simplices(shapes.points, leaders[shapes.cells])


def _groups(links: Indices, count: int) -> Indices:
    """The number of each item's connected component."""
    graph = coo_array((np.ones(links.shape[1]), (links[0], links[1])), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _facets(shapes: Simplices) -> tuple[tuple[Facets, Facets], Facets]:
    def facets(numbers: Indices) -> Facets:
        return Facets(*np.divmod(numbers, shapes.dim + 1))

    vertices = np.sort(facets(np.arange(shapes.cells.size)).vertices(shapes))
    keys = vertices @ len(shapes.points) ** np.arange(shapes.dim)
    order = np.argsort(keys, kind="stable")
    repeats = keys[order[1:]] == keys[order[:-1]]
    one, other = facets(order[:-1][repeats]), facets(order[1:][repeats])
    if len(thrice := np.flatnonzero(repeats[1:] & repeats[:-1])):
        cells, shared = facets(order[thrice[0] : thrice[0] + 3]).cells, vertices[order[thrice[0]]]
        cause = f"Cells {', '.join(map(str, cells))} overlap: all have the face on vertices {shared.tolist()}"
        raise JobError("overlapping_mesh", f"{cause}, which has room for two. Remove the repeated or stray cell.")
    beyond = shapes.barycentric(one.cells, shapes.corners[other])[np.arange(len(one.cells)), one.places]
    if len(folds := np.flatnonzero(beyond > 0)):
        cause = f"Cells {one.cells[folds[0]]} and {other.cells[folds[0]]} overlap: they lie on one side of their face"
        raise JobError("overlapping_mesh", f"{cause}. Remove a repeated cell, or move the vertex that folds them.")
    return (one, other), facets(order[~np.append(repeats, False) & ~np.append(False, repeats)])


def _require_uncovered(shapes: Simplices, boundary: Facets) -> None:
    centers = shapes.points[boundary.vertices(shapes)].mean(1)
    for facets, cells, depths in shapes.holding(centers):
        if len(strangers := np.flatnonzero(cells != boundary.cells[facets])):
            worst = strangers[depths[strangers].argmax()]
            pair, place = f"Cells {boundary.cells[facets[worst]]} and {cells[worst]}", centers[facets[worst]].tolist()
            if depths[worst] > 1e-4:
                raise JobError("overlapping_mesh", f"{pair} overlap: both cover {place}. Remove one, or mesh again.")
            cause = f"{pair} touch at {place} without sharing a face, as at a hanging node"
            raise JobError("nonconforming_mesh", f"{cause}. {_REMEDY}")
