"""Variation norms in two and more dimensions, from the least l1 network that matches data of the target."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import torch
from flint import arb
from torch import Tensor

from ridgelab_numerics.barron.certificate import certify
from ridgelab_numerics.barron.least_l1 import Solution, least_l1
from ridgelab_numerics.barron.moments import polynomial_moments
from ridgelab_numerics.barron.plane_sweep import EPSILON, plane_supremum
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.ridge_atoms import RidgeAtoms
from ridgelab_numerics.barron.section import Section
from ridgelab_schemas.barron import Certificate

_POINT_DENSITY = {2: 1.7, 3: 1.5}
_ATOM_DENSITY = {2: 1.6, 3: 1.2}
_CERTIFYING_GAPS = (0.2, 0.2, 0.1, 0.1, 0.05, 0.05, 0.03, 0.02, 0.01)
_ESTIMATING_GAPS = (0.3, 0.15, 0.08, 0.04, 0.02, 0.01)
_CENTER_ROUNDING = 1e-6
_SCATTERED_RESOLUTION = 6
_SCATTERED_DIRECTIONS = 0.6


@dataclass
class Samples:
    """The target on a section. Lengths are in units of `radius`, that of the whole domain."""

    section: Section
    points: Tensor
    values: Tensor
    root_weights: Tensor
    basis: Tensor
    """Orthonormal columns. The first `free` of them span the polynomials of degree k, times `root_weights`."""
    free: int
    resolution: int

    @classmethod
    def by_moments(cls, problem: Problem, section: Section, most: int, power: int) -> Self | None:
        dim = len(section.axes)
        moments = polynomial_moments(dim, section.is_ball, most, _POINT_DENSITY[dim], problem.domain.device)
        if moments.degree <= power or len(moments.points) > problem.most_samples:
            return None
        points = section.embed(moments.points)
        values = problem.target(points)
        kept = values.isfinite()
        basis = torch.linalg.qr(moments.polynomials[kept]).Q
        free = math.comb(power + dim, dim)
        return cls(section, points[kept], values[kept], moments.root_weights[kept], basis, free, moments.degree)

    @classmethod
    def scattered(cls, problem: Problem, section: Section, reference: Tensor, power: int) -> Self | None:
        """Point values stand in for moments where polynomials of a useful degree are too many."""
        free = math.comb(power + len(section.axes), power)
        if 2 * free > len(reference) or len(reference) > problem.most_samples:
            return None
        points = section.embed(reference)
        values = problem.target(points)
        kept = values.isfinite()
        lifted = torch.cat([reference[kept], torch.ones_like(reference[kept, :1])], 1)
        factors = itertools.combinations_with_replacement(range(lifted.shape[1]), power)
        monomials = torch.stack([lifted[:, list(axes)].prod(1) for axes in factors], 1)
        basis = torch.linalg.qr(monomials, mode="complete").Q
        return cls(section, points[kept], values[kept], lifted[:, -1], basis, free, _SCATTERED_RESOLUTION)

    @property
    def unexplained(self) -> float:
        """The share of the target, less its polynomial part, that the moments do not see."""
        weighted = self.values * self.root_weights / self.values.abs().max().clamp_min(1e-300)
        seen = weighted @ self.basis
        missed = float((weighted - self.basis @ seen).norm())
        return missed / math.hypot(missed, float(seen[self.free :].norm()), 1e-12 * float(weighted.norm()), 1e-300)


@dataclass
class Fit:
    samples: Samples
    atoms: RidgeAtoms
    solution: Solution
    value: float


def fit_moments(
    problem: Problem, samples: Samples, power: int, is_gauge: bool, hints: Tensor, is_certifying: bool
) -> Fit:
    """`hints` are atoms (w, b) about the centre of the domain, which are likely to be needed."""
    section, dim = samples.section, len(samples.section.axes)
    radius = problem.domain.radius if is_gauge else section.radius
    tests = samples.basis[:, 0 if is_gauge else samples.free :] * samples.root_weights[:, None]
    points, half_sides = section.offsets(samples.points) / radius, section.half_sides / radius
    atoms = RidgeAtoms(
        points, tests, half_sides, section.is_ball, power, is_gauge, samples.resolution, problem.generator
    )
    offsets = round(_ATOM_DENSITY.get(dim, 1) * samples.resolution * (1 if section.is_ball else 1.25))
    directions = {2: 4 * math.ceil(offsets / 4), 3: offsets**2}.get(dim, round(_SCATTERED_DIRECTIONS * len(points)))
    grid = atoms.grid(directions, offsets)
    slopes = hints[:, section.axes]
    biases = (hints[:, -1] + hints[:, :-1] @ (section.base - problem.domain.center)) / radius
    extra = (torch.cat([slopes, biases[:, None]], 1) / slopes.norm(dim=1, keepdim=True))[: tests.shape[1]]
    extra = extra[extra[:, -1].abs() <= 2]
    start = torch.cat([grid, extra, -extra] if is_gauge else [grid, extra])
    scale = float(samples.values.abs().max()) or 1.0
    gaps = _CERTIFYING_GAPS if is_certifying else _ESTIMATING_GAPS
    solution = least_l1(atoms, start, samples.values / scale @ tests, gaps)
    return Fit(samples, atoms, solution, solution.value / radius**power * scale)


def certify_on_plane(problem: Problem, fit: Fit) -> Certificate | None:
    samples, atoms = fit.samples, fit.atoms
    power, weights = atoms.power, atoms.tests @ fit.solution.dual
    domain = problem.domain
    # Far from the origin, rounding moves points and the centre by up to 1e-7 of the domain.
    is_inside = domain.gauge(domain.from_user(samples.points)).max() < 1 - _CENTER_ROUNDING
    if not (power and is_inside and weights.isfinite().all() and len(weights) <= problem.most_certified_points):
        return None
    supremum = plane_supremum(atoms.points, weights, power, atoms.is_gauge, problem.budget.directions)
    leak = 0.0 if atoms.is_gauge else _leak(atoms.points, atoms.half_sides, weights, power)
    radius = domain.radius if atoms.is_gauge else samples.section.radius
    return certify(
        problem,
        "variation_norm" if atoms.is_gauge else "variation_seminorm",
        power,
        samples.points.tolist(),
        weights.tolist(),
        arb(supremum + leak * 2**power) * (1 + 10 * _CENTER_ROUNDING) * arb(radius) ** power,
        allowance=2 * leak * float(samples.values.abs().max()),
    )


def _leak(points: Tensor, half_sides: Tensor, weights: Tensor, power: int) -> float:
    """Bounds the l1 norm of the change that would make the weights annihilate polynomials exactly."""
    orders = torch.arange(power + 1, device=points.device)
    x, y = ((points / half_sides)[:, [axis]] ** orders for axis in range(2))
    monomials = torch.cat([x[:, [order]] * y[:, : power + 1 - order] for order in range(power + 1)], 1)
    rounding = (len(points) + 8 * power) * EPSILON * (weights.abs() @ monomials.abs())
    moments = (weights @ monomials).abs() + rounding
    return 2 * math.sqrt(len(points)) * float(moments.norm() / torch.linalg.svdvals(monomials)[-1])
