from typing import NamedTuple

from torch import Tensor


class Quadrature(NamedTuple):
    """Reference points, with weights that approximate the mean over the domain."""

    points: Tensor
    weights: Tensor
