"""Gauss rules on panels, for one dimension."""

from functools import cache

import numpy as np
import torch
from numpy.polynomial import legendre
from torch import Tensor

from ridgelab_numerics.domain import Domain
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.survey.features import Survey
from ridgelab_numerics.target import Target

MAX_PANELS = 2**15
_FIRST_PANELS = 16
_ORDER = 12
_TOLERANCE = 1e-13


@cache
def _gauss(order: int, device: torch.device) -> tuple[Tensor, Tensor]:
    nodes, weights = legendre.leggauss(order)
    return torch.tensor((nodes + 1) / 2, device=device), torch.tensor(weights / 4, device=device)


def panel_rule(edges: Tensor, order: int) -> Quadrature:
    nodes, weights = _gauss(order, edges.device)
    lengths = edges.diff()[:, None]
    return Quadrature((edges[:-1, None] + lengths * nodes).reshape(-1, 1), (lengths * weights).flatten())


def merge_edges(domain: Domain, *edges: Tensor) -> Tensor:
    """The sorted union within [-1, 1], less those that only rounding tells apart."""
    merged = torch.cat(edges).sort().values
    inner = merged[merged.abs() < 1 - 4 * domain.resolution]
    ends = merged.new_ones(1)
    return torch.cat([-ends, inner[inner.diff(prepend=-ends) > 4 * domain.resolution], ends])


def even_edges(count: int, device: torch.device) -> Tensor:
    return torch.linspace(-1, 1, count + 1, dtype=torch.float64, device=device)


def resolving_edges(target: Target, domain: Domain, survey: Survey) -> Tensor:
    """Panels on each of which the target is a polynomial to rounding, as far as MAX_PANELS allows."""
    octaves = 0.5 ** torch.arange(1, 52, dtype=torch.float64)
    centers = [focus.center for focus in survey.foci]
    graded = [f.center + side * octaves[octaves >= f.finest] for f in survey.foci for side in (-1, 1)]
    edges = merge_edges(domain, even_edges(_FIRST_PANELS, domain.device), survey.kinks, *centers, *graded)
    nodes, weights = legendre.leggauss(_ORDER)
    highest_modes = torch.tensor(legendre.legvander(nodes, _ORDER - 1)[:, -2:] * weights[:, None] * np.sqrt(_ORDER))
    lows, lengths, found = edges[:-1], edges.diff(), [edges]
    while len(lows) and sum(map(len, found)) + len(lows) <= MAX_PANELS:
        points = domain.to_user((lows[:, None] + lengths[:, None] * _gauss(_ORDER, domain.device)[0]).reshape(-1, 1))
        values = target(points).view(-1, _ORDER) / survey.scale
        # The nodes are rounded too, however close to 0 they are.
        shifted = points + domain.resolution * domain.half_sides
        noise = (target.perturbed()(shifted).view(-1, _ORDER) / survey.scale - values).abs().amax(1)
        tails = (values @ highest_modes).abs().amax(1)
        split = (tails > 8 * noise) & (tails * lengths.sqrt() > _TOLERANCE) & (lengths > 32 * domain.resolution)
        lows, lengths = lows[split], lengths[split] / 2
        found.append(lows + lengths)
        lows, lengths = torch.cat([lows, lows + lengths]), lengths.repeat(2)
    return merge_edges(domain, *found)
