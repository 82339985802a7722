"""The least spectral norm of any function that matches the target on a lattice."""

import math
from dataclasses import dataclass, replace

import torch
from flint import arb
from torch import Tensor

from ridgelab_numerics.barron.certificate import certify, enclose_values
from ridgelab_numerics.barron.fitting.least_l1 import Solution, least_l1
from ridgelab_numerics.barron.fitting.section import Section
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.spectral.cosine_atoms import CosineAtoms
from ridgelab_schemas.barron import Certificate

_GAPS = {1: (0.1, 0.03, 0.01, 0.003, 0.001, 0.0005), 2: (0.2, 0.1, 0.05, 0.02, 0.01, 0.005)}
_REPEATS = {1: 8, 2: 2}
_CHECKS = 512
_ZOOM = 6
_MOST_MISFIT = 0.05
_BALL_MARGIN = 1e-6


@dataclass
class LatticeFit:
    section: Section
    points: Tensor
    values: list[arb]
    atoms: CosineAtoms
    solution: Solution
    scale: float

    @property
    def value(self) -> float:
        return self.solution.value * self.scale

    def certificate(self, problem: Problem) -> Certificate | None:
        weights, smoothness = self.solution.dual, self.atoms.smoothness
        supremum = arb(self.atoms.supremum(weights))
        return certify(problem, "spectral", smoothness, self.points.tolist(), weights.tolist(), supremum, self.values)

    def misfit_window(self, problem: Problem) -> Section | None:
        """If the fit strays from the target between the lattice's points, a smaller window where it strays most."""
        section = self.section
        reference = 2 * problem.uniform(_CHECKS, len(section.axes)) - 1
        reference = reference[reference.norm(dim=1) < 1] if section.is_ball else reference
        points = section.embed(reference)
        values = problem.target(points) / self.scale
        fitted = self.solution.coefficients @ self.atoms.values(self.solution.atoms, section.offsets(points))
        kept = values.isfinite()
        errors, spread = (values - fitted).nan_to_num(0, 0, 0).abs(), values[kept] - values[kept].mean()
        base = section.embed(reference[errors.argmax()][None] * (1 - 1 / _ZOOM))[0]
        is_resolved = errors.norm() <= _MOST_MISFIT * (spread.norm() + 1e-2 * values[kept].norm())
        return None if is_resolved else replace(section, base=base, half_sides=section.half_sides / _ZOOM)


def fit_lattice(problem: Problem, section: Section, side: int, smoothness: float) -> LatticeFit | None:
    """`side` is odd. The lattice is exact: its middle and its spacing are multiples of a coarse enough unit."""
    dim, domain = len(section.axes), problem.domain
    extents = torch.maximum(domain.low.abs(), domain.high.abs())[section.axes].tolist()
    units = problem.tensor([4 * math.ulp(extent) for extent in extents])
    margin = _BALL_MARGIN if problem.shape.is_ball else 0
    base = section.base.clone()
    base[section.axes] = (base[section.axes] / units).round() * units
    spacings = ((section.half_sides * (1 - 3 * margin) / units - 2) / (side // 2)).floor() * units
    if side**dim > problem.most_certified_points or not (spacings > 0).all():
        return None
    steps = torch.arange(side, dtype=torch.float64, device=domain.device) - side // 2
    ticks = [steps * spacing for spacing in spacings]
    points = base.repeat(side**dim, 1)
    points[:, section.axes] += torch.cartesian_prod(*ticks).reshape(-1, dim)
    kept = domain.gauge(domain.from_user(points)) <= 1 - margin
    balls = enclose_values(problem, points[kept].tolist())
    kept[kept.clone()] = torch.tensor([ball is not None for ball in balls], dtype=torch.bool, device=domain.device)
    values = [ball for ball in balls if ball is not None]
    scale = max((abs(float(value)) for value in values), default=0.0)
    if not 0 < scale < math.inf:
        return None
    atoms = CosineAtoms(ticks, kept, smoothness)
    solution = least_l1(
        atoms, atoms.grid(), problem.tensor([float(value) / scale for value in values]), _GAPS[dim], _REPEATS[dim]
    )
    return LatticeFit(replace(section, base=base), points[kept], values, atoms, solution, scale)
