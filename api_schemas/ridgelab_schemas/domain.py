"""Where the target lives: a box, a cube or a ball."""

import math
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from ridgelab_schemas.model import Integer, Model, Real, omitted_if_none, refuse

MAX_DIM = 100
_SIDES = (1e-20, 1e20)
_NARROWEST = 1e-9
_LOG10_VOLUME_LIMIT = 200

Dim = Annotated[Integer, Field(ge=1, le=MAX_DIM)]


def _check_interval(interval: tuple[float, float]) -> tuple[float, float]:
    low, high = interval
    if low >= high:
        raise ValueError(f"The lower bound {low:g} is not below the upper bound {high:g}. Write low first, then high.")
    if not _SIDES[0] <= high - low <= _SIDES[1]:
        raise ValueError(f"Sides must be between {_SIDES[0]:g} and {_SIDES[1]:g} long. Change the units.")
    if high - low < _NARROWEST * max(abs(low), abs(high)):
        raise ValueError("Too narrow for float64 at this distance from 0. Shift the coordinates.")
    return interval


Interval = Annotated[tuple[Real, Real], AfterValidator(_check_interval)]


class Cube(Model):
    dim: Dim
    low: Real = 0.0
    high: Real = 1.0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        _check_interval((self.low, self.high))
        return self


class Ball(Model):
    dim: Dim
    radius: Annotated[Real, Field(gt=0)] = 1.0
    center: Annotated[list[Real], Field(max_length=MAX_DIM)] | None = None
    """The origin by default."""

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(middle - self.radius, middle + self.radius) for middle in self.center or [0.0] * self.dim]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.center is not None and len(self.center) != self.dim:
            refuse(("center",), f"The centre has {len(self.center)} coordinates, and `dim` is {self.dim}.")
        for interval in self.bounds:
            _check_interval(interval)
        return self


class DomainSpec(Model):
    """Exactly one of `box`, `cube` and `ball`."""

    box: Annotated[list[Interval], Field(min_length=1, max_length=MAX_DIM)] | None = omitted_if_none()
    """One [low, high] per coordinate."""
    cube: Cube | None = omitted_if_none()
    ball: Ball | None = omitted_if_none()

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """The box itself, or the box around the ball."""
        if self.ball:
            return self.ball.bounds
        return [(self.cube.low, self.cube.high)] * self.cube.dim if self.cube else self.box or []

    @property
    def dim(self) -> int:
        return len(self.bounds)

    @property
    def log_volume(self) -> float:
        if self.ball:
            return self.dim * math.log(self.ball.radius * math.sqrt(math.pi)) - math.lgamma(self.dim / 2 + 1)
        return sum(math.log(high - low) for low, high in self.bounds)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(shape is not None for shape in (self.box, self.cube, self.ball)) != 1:
            raise ValueError('Give exactly one of `box`, `cube` and `ball`, such as {"box": [[-1, 1]]}.')
        exponent = self.log_volume / math.log(10)
        if abs(exponent) > _LOG10_VOLUME_LIMIT:
            raise ValueError(f"The volume, about 1e{exponent:.0f}, takes integrals out of float64. Change the units.")
        return self
