"""ReLU^k atoms, measured by weighted sums over points."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d, normalize

_BLOCK_VALUES = 2**19
_ASCENT_STEPS = 4
_BUNDLE = 4
_FINE_STRIDES = 8
_NUDGE = 1e-14


def random_normal(generator: torch.Generator, like: Tensor, *shape: int) -> Tensor:
    """Drawn on the CPU, so that every device sees the same numbers."""
    return torch.randn(shape, generator=generator, dtype=like.dtype, device="cpu").to(like.device)


def sphere(dim: int, count: int, like: Tensor, generator: torch.Generator) -> Tensor:
    """Directions spread over half of the sphere: evenly up to three dimensions, at random above."""
    index = torch.arange(count, dtype=like.dtype, device=like.device)
    if dim == 2:
        return torch.stack([(math.pi * index / count).cos(), (math.pi * index / count).sin()], 1)
    if dim == 3:
        height, angle = (index + 0.5) / count, math.pi * (3 - math.sqrt(5)) * index
        ring = (1 - height**2).sqrt()
        return torch.stack([ring * angle.cos(), ring * angle.sin(), height], 1)
    return normalize(random_normal(generator, like, count, dim))


@dataclass
class RidgeAtoms:
    """An atom is a row (w, b) for max(0, w.x + b)^power. Lengths are in units of the domain's radius."""

    points: Tensor
    tests: Tensor
    """Each column weighs the points into one measurement."""
    half_sides: Tensor
    is_ball: bool
    power: int
    is_gauge: bool
    """Otherwise the tests annihilate polynomials, so only hyperplanes that cut the domain count, facing one way."""
    resolution: int
    """About how many times a measurement changes sign across the domain."""
    generator: torch.Generator

    def __post_init__(self) -> None:
        self._lifted = torch.cat([self.points, torch.ones_like(self.points[:, :1])], 1)

    def grid(self, directions: int, offsets: int) -> Tensor:
        """Offsets crowd towards the boundary, as the zeros of polynomials do."""
        slopes = self._directions(directions)
        stagger = 0.25 + 0.5 * (torch.arange(len(slopes), device=slopes.device) % 2)
        angles = (torch.arange(offsets, device=slopes.device) + stagger[:, None]).to(slopes.dtype) * math.pi / offsets
        # In many dimensions the points crowd near every hyperplane through the centre.
        extents = self._support(slopes) if len(self.half_sides) <= 3 else (slopes @ self.points.T).abs().amax(1)
        atoms = _rows(slopes, angles.cos() * extents[:, None])
        if not self.is_gauge:
            return atoms
        slopes = torch.cat([slopes, -slopes])
        beyond = torch.linspace(0, 1, self.power + 1, dtype=slopes.dtype, device=slopes.device)
        return torch.cat([atoms, -atoms, _rows(slopes, 2 + (self._support(slopes)[:, None] - 2) * beyond)])

    def measure(self, atoms: Tensor) -> Tensor:
        return self._apply(atoms, self.tests, self.power)

    def peaks(self, dual: Tensor, atoms: Tensor, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """Try every bias along many directions, and climb from the best atoms and from those in use."""
        weights, count = self.tests @ dual, self.tests.shape[1] + 64
        swept, scores = self._sweep(weights)
        starts = [swept[_largest(scores, count)], atoms[_largest(coefficients, count // 4)]]
        return self._ascend(torch.cat(starts), weights)

    def _sweep(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """For each small bundle of directions, the best hyperplane through each stretch of the sorted points."""
        dim, size = len(self.half_sides), len(self.points)
        bundles = 2 * self.resolution if dim == 2 else self.resolution**2
        slopes = self._directions(_BUNDLE * bundles)
        # Half keep their places, which include the axes and diagonals; the others move from one search to the next.
        shifts = self._stride(slopes) * self._random_like(slopes) / _FINE_STRIDES
        shifts[::2] = 0
        slopes = normalize(slopes + shifts)
        slopes = torch.cat([slopes, -slopes]) if self.is_gauge else slopes
        knots, order = (slopes @ self.points.T).sort(dim=1, descending=True, stable=True)
        terms, pairing = weights[order], torch.zeros_like(knots)
        for j in range(self.power + 1):
            pairing = math.comb(self.power, j) * terms.cumsum(1) - knots * pairing
            terms = terms * knots
        stretch = max(1, size // self.resolution)
        scores, where = max_pool2d(pairing.abs()[None], (_BUNDLE, stretch), ceil_mode=True, return_indices=True)
        where = where.flatten()
        return torch.cat([slopes[where // size], _NUDGE - knots.flatten()[where, None]], 1), scores.flatten()

    def _directions(self, count: int) -> Tensor:
        """Even on the reference shape; on a long box, a quarter of them are even in the user's own units."""
        even = sphere(len(self.half_sides), count, self.points, self.generator)
        slopes = normalize(even / self.half_sides)
        if self.half_sides.max() > 2 * self.half_sides.min():
            slopes[1::4] = even[1::4]
        return slopes

    def _ascend(self, atoms: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Each atom has its own step, which shrinks when it does not help."""
        stride = self._stride(atoms[:, :-1]) / _FINE_STRIDES
        scores, slopes = self._score(atoms, weights)
        for _ in range(_ASCENT_STEPS * math.ceil(math.log(len(self.half_sides), 3))):
            trial = self._admissible(atoms + stride * normalize(slopes, eps=1e-300))
            trial_scores, trial_slopes = self._score(trial, weights)
            better = (trial_scores > scores)[:, None]
            atoms, scores = torch.where(better, trial, atoms), torch.maximum(trial_scores, scores)
            slopes = torch.where(better | (self.power == 0), trial_slopes, slopes)
            stride = torch.where(better, 1.2 * stride, 0.4 * stride)
        return atoms, scores

    def _score(self, atoms: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The size of the pairing, and a direction along the sphere in which it grows. Steps have only chance."""
        if self.power == 0:
            return self._apply(atoms, weights[:, None], 0)[:, 0].abs(), self._random_like(atoms)
        gradient = self._apply(atoms, weights[:, None] * self._lifted, self.power - 1)
        pairing = (gradient * atoms).sum(1, keepdim=True)
        slopes = atoms[:, :-1]
        gradient[:, :-1] -= (gradient[:, :-1] * slopes).sum(1, keepdim=True) * slopes
        return pairing[:, 0].abs(), gradient * pairing.sign()

    def _apply(self, atoms: Tensor, tests: Tensor, power: int) -> Tensor:
        results = []
        for block in atoms.split(max(tests.shape[1], _BLOCK_VALUES // len(self.points))):
            values = (block @ self._lifted.T).clamp_min_(0)
            results.append(_raised(values, power) @ tests)
        return torch.cat(results)

    def _support(self, slopes: Tensor) -> Tensor:
        stretched = slopes * self.half_sides
        return stretched.square().sum(1).sqrt() if self.is_ball else stretched.abs().sum(1)

    def _stride(self, slopes: Tensor) -> Tensor:
        return self._support(slopes)[:, None] / self.resolution

    def _random_like(self, atoms: Tensor) -> Tensor:
        return random_normal(self.generator, atoms, *atoms.shape) / math.sqrt(atoms.shape[1])

    def _admissible(self, atoms: Tensor) -> Tensor:
        return torch.cat([normalize(atoms[:, :-1]), atoms[:, -1:].clamp(-2, 2)], 1)


def _raised(values: Tensor, power: int) -> Tensor:
    """In place. Beyond cubes, torch takes a logarithm for each entry."""
    if power <= 3:
        return values.pow_(power) if power else values.sign_()
    return values.square().square_().mul_(values.pow_(power - 4)) if power > 4 else values.square_().square_()


def _rows(slopes: Tensor, biases: Tensor) -> Tensor:
    return torch.cat([slopes.repeat_interleave(biases.shape[1], 0), biases.reshape(-1, 1)], 1)


def _largest(scores: Tensor, count: int) -> Tensor:
    return scores.abs().argsort(descending=True, stable=True)[:count]
