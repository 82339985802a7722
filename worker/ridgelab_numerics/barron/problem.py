"""A target on its domain, in every form that the bounds need."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ridgelab_numerics.barron.budget import Budget, Meter
from ridgelab_numerics.barron.exact import is_rounded
from ridgelab_numerics.barron.reading.lowering import lower_to_tape
from ridgelab_numerics.barron.reading.smoothness import is_analytic
from ridgelab_numerics.barron.reading.structure import Structure
from ridgelab_numerics.barron.reading.tape import Tape
from ridgelab_numerics.barron.shape import Shape
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.target import Target


@dataclass
class Problem:
    target: Target
    domain: Domain
    shape: Shape
    budget: Budget
    generator: torch.Generator

    @cached_property
    def tape(self) -> Tape:
        return lower_to_tape(self.target.program)

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.tape, self.shape.dim)

    @cached_property
    def is_analytic(self) -> bool:
        return is_analytic(self.tape, self.shape, self.meter(0.1))

    @cached_property
    def axes(self) -> list[int]:
        """The variables that occur. The norms are those on the section that they span."""
        steps = self.target.program.instructions
        return sorted({int(step.value) for step in steps if step.operation == "variable"})

    @cached_property
    def has_rounded_constants(self) -> bool:
        return any(is_rounded(step.value) for step in self.target.program.instructions if step.operation == "constant")

    @property
    def most_certified_points(self) -> int:
        return self.budget.point_steps // len(self.target.program.instructions)

    @property
    def most_samples(self) -> int:
        return self.budget.sample_steps // (len(self.target.program.instructions) + self.shape.dim)

    def meter(self, share: float = 1) -> Meter:
        return Meter(int(share * self.budget.interval_steps))

    def tensor(self, values: object) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=self.domain.device)

    def uniform(self, *shape: int) -> Tensor:
        """Drawn on the CPU, so that every device sees the same numbers."""
        return torch.rand(shape, generator=self.generator, dtype=torch.float64, device="cpu").to(self.domain.device)

    def inner_points(self, count: int) -> Tensor:
        """Uniform on the reference shape."""
        return self.domain.from_cube(self.uniform(count, self.domain.cube_dim))
