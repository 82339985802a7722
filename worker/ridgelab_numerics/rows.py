"""A norm as weighted rows: each row is a value, or a derivative along given directions, at one point."""

from typing import NamedTuple

from torch import Tensor


class Rows(NamedTuple):
    points: Tensor
    """With a last column of ones, for the bias."""
    weights: Tensor
    """Square roots of the quadrature's weights."""
    values: Tensor
    """The target's rows, weighted."""
    directions: Tensor | None
    """For rows of derivatives, of shape (rows, order, dim + 1): the first is weighted, and last columns are zero."""

    def part(self, rows: slice) -> "Rows":
        directions = None if self.directions is None else self.directions[rows]
        return Rows(self.points[rows], self.weights[rows], self.values[rows], directions)

    def single(self) -> "Rows":
        directions = None if self.directions is None else self.directions.float()
        return Rows(self.points.float(), self.weights.float(), self.values.float(), directions)

    def along(self, neurons: Tensor) -> list[Tensor]:
        """For each of the rows' directions, the slope of each neuron's argument along it."""
        return [] if self.directions is None else [direction @ neurons.T for direction in self.directions.unbind(1)]
