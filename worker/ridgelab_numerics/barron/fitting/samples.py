"""Data of the target on a section, for an l1 fit to match."""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ridgelab_numerics.barron.fitting.moments import Moments, monomials
from ridgelab_numerics.barron.fitting.section import Section
from ridgelab_numerics.barron.problem import Problem


@dataclass
class Samples:
    section: Section
    points: Tensor
    """In the user's coordinates. Points where the target is not finite are left out."""
    values: Tensor
    root_weights: Tensor
    basis: Tensor
    """Orthonormal columns. The first `free` of them span the polynomials of degree k, times `root_weights`."""
    free: int
    resolution: int

    @classmethod
    def of_moments(cls, problem: Problem, section: Section, moments: Moments, power: int) -> Self | None:
        if moments.degree <= power or len(moments.points) > problem.most_samples:
            return None
        points = section.embed(moments.points)
        values = problem.target(points)
        kept = values.isfinite()
        basis = torch.linalg.qr(moments.polynomials[kept]).Q
        free = math.comb(power + len(section.axes), power)
        samples = cls(section, points[kept], values[kept], moments.root_weights[kept], basis, free, moments.degree)
        return samples if basis.shape[1] > free else None

    @classmethod
    def of_points(
        cls, problem: Problem, section: Section, reference: Tensor, resolution: int, power: int
    ) -> Self | None:
        free = math.comb(power + len(section.axes), power)
        if 2 * free > len(reference) or len(reference) > problem.most_samples:
            return None
        points = section.embed(reference)
        values = problem.target(points)
        kept = values.isfinite()
        basis = torch.linalg.qr(monomials(reference[kept], power), mode="complete").Q
        samples = cls(section, points[kept], values[kept], torch.ones_like(values[kept]), basis, free, resolution)
        return samples if basis.shape[1] > free else None

    @property
    def unexplained(self) -> float:
        """The share of the target, less its polynomial part, that the data do not see."""
        weighted = self.values * self.root_weights / self.values.abs().max().clamp_min(1e-300)
        seen = weighted @ self.basis
        missed = float((weighted - self.basis @ seen).norm())
        return missed / math.hypot(missed, float(seen[self.free :].norm()), 1e-300)
