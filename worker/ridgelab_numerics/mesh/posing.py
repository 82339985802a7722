"""A request with a mesh, made ready for the solver."""

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import make_dictionary
from ridgelab_numerics.mesh.conformity import check_mesh
from ridgelab_numerics.mesh.domain import MeshDomain
from ridgelab_numerics.mesh.kinks import find_kinks
from ridgelab_numerics.problem import Problem, with_atoms_surveyed
from ridgelab_numerics.quadrature.panels import even_edges, merge_edges
from ridgelab_numerics.survey.features import LEAST_ROUNDING, Survey
from ridgelab_numerics.target import Target
from ridgelab_schemas.mesh import MeshTarget
from ridgelab_schemas.request import JobRequest

_LEAST_PANELS = 16
_CREASES = {1: 4096, 2: 16, 3: 16}


class ElementTarget(Target):
    """A finite element function. It has no `program`, and is NaN off the mesh."""

    def __init__(self, domain: MeshDomain) -> None:
        self._domain = domain

    def __call__(self, points: Tensor) -> Tensor:
        return self.with_gradient(points)[0]

    def with_gradient(self, points: Tensor) -> tuple[Tensor, Tensor]:
        domain, function, user = self._domain, self._domain.function, points.detach().cpu().numpy()
        cells = function.shapes.locate(user)
        # The way to reference coordinates and back can carry a point of the boundary a little outside.
        if len(strays := np.flatnonzero((cells < 0) & np.isfinite(user).all(1))):
            feet, nearest = domain.near_boundary(user[strays])
            is_close = (np.abs(feet - user[strays]) <= 1e3 * domain.resolution * function.sides).all(1)
            cells[strays[is_close]], user = nearest[is_close], user.copy()
            user[strays[is_close]] = feet[is_close]
        values, gradients = function.shapes.interpolate(function.values, user, cells)
        return points.new_tensor(values), points.new_tensor(gradients)

    def perturbed(self) -> "ElementTarget":
        """Interpolation loses no digits."""
        return self


def pose_mesh(request: JobRequest, device: torch.device) -> Problem:
    assert isinstance(request.target, MeshTarget)
    function = check_mesh(request.target.whole)
    domain = MeshDomain(request.region, device, function)
    vertices = domain.from_user(domain.center.new_tensor(function.shapes.points[function.used_vertices]))
    survey = Survey(
        scale=function.scale,
        landmarks=vertices.cpu(),
        creases=_creases(domain).cpu(),
        foci=[],
        value_flaw=None,
        gradient_flaw=None,
        unbounded_at=None,
        loses_digits=False,
        rounding=max(LEAST_ROUNDING, 3 * domain.resolution),
    )
    edges = merge_edges(domain, vertices[:, 0], even_edges(_LEAST_PANELS, device)) if domain.dim == 1 else None
    dictionary = make_dictionary(request.dictionary, domain)
    return with_atoms_surveyed(Problem(request, ElementTarget(domain), domain, dictionary, survey, edges))


def _creases(domain: MeshDomain) -> Tensor:
    """The planes of the sharpest kinks, in reference coordinates, as candidates for neurons."""
    kinks = find_kinks(domain.function)
    sharpest = kinks.clear[: _CREASES[domain.dim]]
    normals = domain.center.new_tensor(kinks.normals[sharpest]) * domain.half_sides
    normals = torch.nn.functional.normalize(normals, eps=1e-300)
    anchors = domain.from_user(domain.center.new_tensor(kinks.corners[sharpest, 0]))
    return torch.cat([normals, -(normals * anchors).sum(1, keepdim=True)], 1)
