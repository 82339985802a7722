"""What is known of one norm so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import arb

from ridgelab_numerics.barron.exact import above
from ridgelab_schemas.barron import Certificate, Resolution, Verdict

_MODEL_DOUBT = 0.4
_COARSE_DOUBT = 8


class Estimate(NamedTuple):
    value: float
    uncertainty: float | None
    """None if nothing limits the error."""
    method: str


@dataclass
class Finding:
    certificate: Certificate | None = None
    lower_method: str | None = None
    upper: float | None = None
    upper_method: str | None = None
    estimate: Estimate | None = None
    verdict: Verdict = "undecided"
    verdict_method: str | None = None
    resolutions: list[Resolution] = field(default_factory=list)

    @property
    def lower(self) -> float:
        return self.certificate.lower if self.certificate else 0.0

    def is_within(self, share: float) -> bool:
        return self.upper is not None and self.lower >= share * self.upper

    def offer_lower(self, certificate: Certificate | None, method: str) -> None:
        if certificate and certificate.lower > self.lower:
            self.certificate, self.lower_method = certificate, method

    def offer_upper(self, bound: arb | None, method: str) -> None:
        if bound is not None and bound.is_finite():
            self.decide("finite", "proved: an upper bound exists")
            if above(bound) < (math.inf if self.upper is None else self.upper):
                self.upper, self.upper_method = above(bound), method

    def decide(self, verdict: Verdict, method: str | None) -> None:
        if self.verdict == "undecided":
            self.verdict, self.verdict_method = verdict, method


def extrapolate(spacings: Sequence[float], values: Sequence[float]) -> tuple[float, float]:
    """To spacing 0: the lower of the straight lines through all the values and through the last two.

    The doubt is a heuristic share of that correction, larger at a coarse spacing, plus the scatter.
    """
    scale = max(values) or 1.0
    heights = np.divide(values, scale)
    slope, limit = np.polyfit(spacings, heights, 1).tolist()
    scatter = float(np.abs(limit + slope * np.array(spacings) - heights).max())
    limit = min(limit, float(np.polyfit(spacings[-2:], heights[-2:], 1)[1])) * scale
    doubt = (_MODEL_DOUBT + _COARSE_DOUBT * spacings[-1]) * abs(limit - values[-1]) + 2 * scatter * scale
    # Over the whole dictionary, more data never lower the value: a fall is the search's doing, and no trend.
    return max(limit, values[-1]), doubt
