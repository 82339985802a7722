"""The least l1 network that matches data of the target, and the certificate that its dual gives on a plane."""

import math
from dataclasses import dataclass

import torch
from flint import arb
from torch import Tensor

from ridgelab_numerics.barron.certificate import certify
from ridgelab_numerics.barron.fitting.least_l1 import Solution, least_l1
from ridgelab_numerics.barron.fitting.moments import monomials
from ridgelab_numerics.barron.fitting.plane_sweep import plane_supremum
from ridgelab_numerics.barron.fitting.ridge_atoms import RidgeAtoms
from ridgelab_numerics.barron.fitting.samples import Samples
from ridgelab_numerics.barron.problem import Problem
from ridgelab_schemas.barron import Certificate
from ridgelab_schemas.simplices import EPSILON

DISPLACEMENT = 1e-6
"""Far from the origin, rounding moves points and the centre by less than this share of the domain."""
_ATOM_DENSITY = {2: 1.6, 3: 1.2}
_DIRECTIONS_PER_SAMPLE = 0.6
_CERTIFYING_GAPS = (0.2, 0.2, 0.1, 0.1, 0.05, 0.05, 0.03, 0.02, 0.01)
_ESTIMATING_GAPS = (0.3, 0.15, 0.08, 0.04, 0.02, 0.01)


@dataclass
class Fit:
    samples: Samples
    atoms: RidgeAtoms
    solution: Solution
    value: float
    noise: float
    """How much of the value may be the rounding of the target's values."""

    @property
    def floor(self) -> float:
        """What the value is likely to be at least, over the whole dictionary."""
        return max(0.0, self.value / self.solution.overshoot - self.noise)


def fit_samples(
    problem: Problem, samples: Samples, power: int, is_gauge: bool, hints: Tensor, is_certifying: bool
) -> Fit | None:
    """`hints` are atoms (w, b) about the centre of the domain, which are likely to be needed."""
    section, dim = samples.section, len(samples.section.axes)
    radius = problem.domain.radius if is_gauge else section.radius
    tests = samples.basis[:, 0 if is_gauge else samples.free :] * samples.root_weights[:, None]
    points, half_sides = section.offsets(samples.points) / radius, section.half_sides / radius
    atoms = RidgeAtoms(
        points, tests, half_sides, section.is_ball, power, is_gauge, samples.resolution, problem.generator
    )
    offsets = round(_ATOM_DENSITY.get(dim, 1) * samples.resolution * (1 if section.is_ball else 1.25))
    directions = {2: 4 * math.ceil(offsets / 4), 3: offsets**2}.get(dim, round(_DIRECTIONS_PER_SAMPLE * len(points)))
    grid = atoms.grid(directions, offsets)
    slopes = hints[:, section.axes]
    biases = (hints[:, -1] + hints[:, :-1] @ (section.base - problem.domain.center)) / radius
    extra = torch.cat([slopes, biases[:, None]], 1) / slopes.norm(dim=1, keepdim=True)
    extra = extra[extra[:, -1].abs() <= 2][: tests.shape[1]]
    start = torch.cat([grid, extra, -extra] if is_gauge else [grid, extra])
    scale = float(samples.values.abs().max()) or 1.0
    gaps = (*_CERTIFYING_GAPS, *problem.budget.polishing_gaps) if is_certifying else _ESTIMATING_GAPS
    solution = least_l1(atoms, start, samples.values / scale @ tests, gaps, problem.budget.repeats if dim > 3 else 0)
    value = solution.value / radius**power * scale
    noise = 2 * EPSILON * float((tests @ solution.dual).abs().sum()) / radius**power * scale
    return Fit(samples, atoms, solution, value, noise) if math.isfinite(value + noise) else None


def certify_on_plane(problem: Problem, fit: Fit) -> Certificate | None:
    samples, atoms, domain = fit.samples, fit.atoms, problem.domain
    power, weights = atoms.power, atoms.tests @ fit.solution.dual
    is_inside = domain.gauge(domain.from_user(samples.points)).max() < 1 - DISPLACEMENT
    if not (power and is_inside and weights.isfinite().all() and len(weights) <= problem.most_certified_points):
        return None
    leak = 0.0 if atoms.is_gauge else leak_of(monomials(atoms.points / atoms.half_sides, power), weights)
    supremum = safe_supremum(atoms.points, weights, power, atoms.is_gauge, problem.budget.directions, leak)
    return certify(
        problem,
        "variation_norm" if atoms.is_gauge else "variation_seminorm",
        power,
        samples.points.tolist(),
        weights.tolist(),
        arb(supremum) * arb(domain.radius if atoms.is_gauge else samples.section.radius) ** power,
        leak=leak,
    )


def safe_supremum(points: Tensor, weights: Tensor, power: int, is_gauge: bool, directions: int, leak: float) -> float:
    """`plane_supremum`, which still holds for displaced points, and for weights within `leak` of these."""
    # By Markov's inequality, biases just beyond the limit add at most this share.
    margin = 4 * power**2 * DISPLACEMENT
    return plane_supremum(points, weights, power, is_gauge, directions) * (1 + margin) + leak * 2.0**power


def leak_of(polynomials: Tensor, weights: Tensor) -> float:
    """Bounds the l1 norm of the least change that makes the weights annihilate polynomials exactly."""
    rounding = (len(weights) + 64) * EPSILON * (weights.abs() @ polynomials.abs())
    moments = (weights @ polynomials).abs() + rounding
    return 2 * math.sqrt(len(weights)) * float(moments.norm() / torch.linalg.svdvals(polynomials)[-1])
