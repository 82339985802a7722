"""How a target behaves on the way in to a point: its peaks, poles and jumps."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.domain import Domain
from ridgelab_numerics.target import Target

SCALES = 0.5 ** torch.arange(47, dtype=torch.float64)
_TRUSTED_NOISE = 1e-2
_FAINTEST = 1e-10
# Halving the distance to a smooth peak quarters the drop from it. A drop that stays above this share is unresolved.
_PLATEAU = 0.75
# Such a parabola is 8 times as deep or more at four times the distance, and 4 to 6 times as deep again at eight times.
_PLUNGE, _QUADRATIC = 6, 3
_SPAN = 8


@dataclass(frozen=True)
class Profile:
    """A quantity at distances SCALES on both sides of each point: shape (points, scales, 2). NaN where not trusted."""

    values: Tensor
    noise: Tensor
    """For each point, the least difference that rounding cannot explain."""

    @property
    def innermost(self) -> Tensor:
        """For each point, the index of the finest scale that can be trusted."""
        return (self.values.isfinite().all(2) * torch.arange(len(SCALES))).argmax(1)

    @property
    def loses_digits(self) -> bool:
        """Whether rounding spoils the quantity near some point, as in 0/0."""
        return bool((SCALES[self.innermost] > 1e-10).any())

    def at(self, indices: Tensor) -> Tensor:
        return self.values[torch.arange(len(self.values)), indices.clamp_min(0)]

    def peak_width(self, dips_too: bool) -> Tensor:
        """The finest scale at which each point stands out from both its sides; infinite if there is none."""
        inner = self.at(self.innermost)
        height = inner.amax(1, keepdim=True) - self.values.amax(2)
        if dips_too:
            height = torch.maximum(height, self.values.amin(2) - inner.amin(1, keepdim=True))
        return self._finest_plateau(height)

    def bump_width(self) -> Tensor:
        """The same, against the mean of both sides, which takes out a slope that is steeper than the bump."""
        height = self.at(self.innermost).mean(1, keepdim=True) - self.values.mean(2)
        return torch.minimum(self._finest_plateau(height), self._finest_plateau(-height))

    def _finest_plateau(self, height: Tensor) -> Tensor:
        unresolved = (height[:, 1:] > _PLATEAU * height[:, :-1]) & (height[:, :-1] > self.noise[:, None])
        # On the boundary both sides are one, and a smooth a t - b t^2 levels off too, just before it plunges.
        near, far, farther = height[:, 3:-1], height[:, 1:-3], height[:, :-4]
        unresolved[:, 3:] &= ~((far < -_PLUNGE * near) & (farther < _QUADRATIC * far))
        return torch.where(unresolved, SCALES[1:], torch.inf).amin(1)

    def growth(self) -> tuple[Tensor, Tensor]:
        """The exponent p of |quantity| ~ distance^-p, and whether it grows without bound, as a logarithm does."""
        inner, middle, outer = self._approach()
        exponent = ((inner / middle).log2() / _SPAN).nan_to_num(0.0, 0.0, 0.0)
        unbounded = (exponent > 1e-3) & (inner - middle > 0.9 * (middle - outer)) & (middle > outer)
        return torch.where(unbounded, exponent, 0), unbounded

    def is_logarithmic(self) -> Tensor:
        """A power's increments grow as fast as it does. Those of a logarithm, which is in every Lp, grow slower."""
        inner, middle, outer = self._approach()
        return (inner - middle) / (middle - outer) < (inner / middle) ** 0.8

    def _approach(self) -> list[Tensor]:
        # The last few scales feel the rounding of the point itself.
        return [self.at(self.innermost - 6 - i * _SPAN).abs().amax(1) for i in range(3)]

    def jumps(self) -> Tensor:
        """Whether the two sides stay apart, by a steady amount, down to the finest scales."""
        gaps = torch.stack([self.at(self.innermost - 2 - 5 * i).diff(dim=1)[:, 0].abs() for i in range(3)])
        return (gaps.amin(0) > 0.7 * gaps.amax(0)) & (gaps.amin(0) > self.noise)


def profiles(target: Target, domain: Domain, points: Tensor, scale: float) -> tuple[Profile, Profile]:
    """Of the target over `scale`, and of the length of its gradient in reference units."""
    random = np.random.default_rng(0)
    directions = torch.tensor(random.uniform(0.6, 1, points.shape) * random.choice([-1, 1], points.shape))
    offsets = directions[:, None, None] * (SCALES[:, None] * torch.tensor([1, -1]))[..., None]
    probes = domain.to_user(domain.reflect(points[:, None, None] + offsets).flatten(0, 2))

    def quantities(formula: Target) -> Tensor:
        values, gradients = formula.with_gradient(probes)
        return torch.stack([values / scale, (gradients / scale * domain.half_sides).norm(dim=1)]).view(
            2, -1, len(SCALES), 2
        )

    plain, perturbed = quantities(target), quantities(target.perturbed())
    noise = (plain - perturbed).abs()
    trusted = (noise <= _TRUSTED_NOISE * plain.abs() + _FAINTEST / 16) & (SCALES[:, None] > 32 * domain.resolution)
    # Inside the first scale that rounding spoils, agreement is luck.
    trusted &= (~trusted & (SCALES[:, None] < 1e-2)).cumsum(2) == 0
    values, slopes = torch.where(trusted, plain, torch.nan)
    floors = 8 * torch.where(trusted, noise, 0).amax((2, 3)) + _FAINTEST
    return Profile(values, floors[0]), Profile(slopes, floors[1])
