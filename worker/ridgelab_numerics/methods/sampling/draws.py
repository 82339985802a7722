"""What a construction gives."""

from typing import NamedTuple

from ridgelab_schemas.sparse import Array


class Draws(NamedTuple):
    """Neurons on the user's coordinates, moved to the domain's centre."""

    weights: Array
    biases: Array
    coefficients: Array
    variance: float
    """A bound on the mean, over draws, of the squared error per unit volume."""
