"""Isolated points where the target is not finite are skipped. A region of them fails the job."""

import torch
from torch import Tensor

from ridgelab_numerics.domain import Domain
from ridgelab_numerics.target import Target
from ridgelab_schemas.events import JobError

_ISOLATED = 1e-6
_MAX_CHECKED = 1024


def general_direction(domain: Domain) -> Tensor:
    """One that no formula is likely to single out. Its largest entry is 1."""
    roots = torch.arange(2, domain.dim + 2, dtype=torch.float64, device=domain.device).sqrt()
    return roots / roots[-1]


def beside(domain: Domain, points: Tensor, distance: float = _ISOLATED) -> Tensor:
    return domain.reflect(points + distance * general_direction(domain))


def require_isolated(target: Target, domain: Domain, points: Tensor) -> None:
    near, far = (
        torch.cat([beside(domain, points[:_MAX_CHECKED], side * distance) for side in (1, -1)])
        for distance in (_ISOLATED, 1.3 * _ISOLATED)
    )
    undefined = ~target(domain.to_user(near)).isfinite() & ~target(domain.to_user(far)).isfinite()
    if undefined.any():
        raise JobError(
            "target_not_finite",
            f"The target is not finite at {domain.describe(near[undefined][0])} and around it. Shrink the domain, "
            "or guard the formula, as in where(x > 0, sqrt(x), 0); values beyond 1e308 overflow.",
        )
