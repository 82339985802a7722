"""The l1 fits of one target at each resolution, each made at most once and only when it is asked for."""

import math
from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor

from ridgelab_numerics.barron.fitting.moments import evened, polynomial_moments
from ridgelab_numerics.barron.fitting.relu_fit import DISPLACEMENT, Fit, fit_samples
from ridgelab_numerics.barron.fitting.samples import Samples
from ridgelab_numerics.barron.fitting.section import Section, liveliest_plane
from ridgelab_numerics.barron.problem import Problem

FINEST = 2
_SOLID_DENSITY = 1.5
_SCATTERED_RESOLUTION = 6


class Fits:
    def __init__(self, problem: Problem, power: int, hints: Tensor) -> None:
        self.problem, self.power, self.hints = problem, power, hints
        spare = [axis for axis in range(problem.shape.dim) if axis not in problem.axes]
        self.section = Section.of(problem, sorted([*problem.axes, *spare[: max(0, 2 - len(problem.axes))]]))
        self.dim = len(self.section.axes)
        self._made: dict[tuple[int, bool], Fit | None] = {}

    def at(self, level: int, is_gauge: bool = False) -> Fit | None:
        is_evened = self.dim <= 3 and self._is_evened
        if (level, is_gauge) not in self._made:
            most = self.problem.budget.moments[level]
            if self.dim > 3:
                reference = self._scattered[:most]
                samples = Samples.of_points(self.problem, self.section, reference, _SCATTERED_RESOLUTION, self.power)
            else:
                samples = self._moments(self.section, most, is_evened)
            self._made[level, is_gauge] = self._fit(samples, is_gauge, self.dim == 2 and (level == FINEST or is_gauge))
        return self._made[level, is_gauge]

    @property
    def made(self) -> list[Fit]:
        """Of the seminorm, coarse to fine."""
        return [fit for level in range(FINEST + 1) if (fit := self._made.get((level, False)))]

    def on_planes(self) -> Iterator[Fit | None]:
        """Those whose duals are worth certifying, cheapest first."""
        if self.dim > 2:
            plane = liveliest_plane(self.problem, self.power + 1)
            samples = self._moments(plane, self.problem.budget.slice_moments, is_evened=False)
            yield self._fit(samples, is_certifying=True)
        else:
            yield None if self.section.is_ball or self.power != 1 else self._on_grid()
            yield self.at(FINEST)

    def _on_grid(self) -> Fit | None:
        """Plain values reach into the corners of a box, and their rows line up with its axes and diagonals."""
        side = self.problem.budget.grid_side
        ticks = torch.linspace(0, math.pi, side, dtype=torch.float64, device=self.problem.domain.device).cos()
        points = torch.cat([torch.cartesian_prod(ticks, ticks), self._ends_of_kinks()[: 2 * side]])
        grid = points * (1 - 2 * DISPLACEMENT)
        return self._fit(Samples.of_points(self.problem, self.section, grid, side, self.power), is_certifying=True)

    def _ends_of_kinks(self) -> Tensor:
        """Where they meet the sides of the reference square. Without these, a deeper cut passes for a corner's kink."""
        slopes, biases = self.hints[:, self.section.axes] * self.section.half_sides, self.hints[:, -1:]
        sides = slopes.new_tensor([-1.0, 1.0]).expand(len(slopes), 2)
        heights = [-(biases + sides * slopes[:, [axis]]) / slopes[:, [1 - axis]] for axis in (0, 1)]
        ends = torch.cat([torch.stack([sides, heights[0]], 2), torch.stack([heights[1], sides], 2)], 1).reshape(-1, 2)
        return ends[ends.abs().amax(1) <= 1]

    @cached_property
    def _is_evened(self) -> bool:
        """Every fit is a lower estimate, so a small trial of each spacing shows which suits the target."""
        most = self.problem.budget.moments[0]
        trials = [self._fit(self._moments(self.section, most, is_evened)) for is_evened in (False, True)]
        plain, even = (fit.floor if fit else 0 for fit in trials)
        self._made[0, False] = trials[even > plain]
        return even > plain

    @cached_property
    def _scattered(self) -> Tensor:
        """Uniform points of many dimensions all lie near the boundary, so these are spread along their rays."""
        inner = self.problem.inner_points(self.problem.budget.moments[FINEST])[:, self.section.axes]
        return inner / self.problem.domain.gauge(inner)[:, None] * self.problem.uniform(len(inner), 1).sqrt()

    def _moments(self, section: Section, most: int, is_evened: bool) -> Samples | None:
        dim, device = len(section.axes), self.problem.domain.device
        density = self.problem.budget.point_density if dim == 2 else _SOLID_DENSITY
        moments = polynomial_moments(dim, section.is_ball, most, density, device)
        moments = evened(moments, section.is_ball, self.power) if is_evened else moments
        return Samples.of_moments(self.problem, section, moments, self.power)

    def _fit(self, samples: Samples | None, is_gauge: bool = False, is_certifying: bool = False) -> Fit | None:
        return fit_samples(self.problem, samples, self.power, is_gauge, self.hints, is_certifying) if samples else None
