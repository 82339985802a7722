"""Barron norms of the target."""

from typing import Literal

from ridgelab_schemas.model import Model

NormKind = Literal["variation_seminorm", "variation_norm", "spectral"]


class BarronNorm(Model):
    lower: float | None
    """A certified lower bound."""
    estimate: float | None
    uncertainty: float | None
    upper: float | None
    """A certified upper bound."""
    verdict: Literal["finite", "diverging", "undecided"]


class Barron(Model):
    variation_seminorm: BarronNorm | None = None
    variation_norm: BarronNorm | None = None
    spectral: BarronNorm | None = None


class Certificate(Model):
    """Points and weights from which anyone can recompute a lower bound."""

    points: list[list[float]]
    weights: list[float]
