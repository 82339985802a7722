"""Scales a table's columns for training, and folds that scaling into a network's first and last layers."""

import torch
from torch import Tensor

from ridgelab_numerics.data.table import Table
from ridgelab_numerics.domain import Box, Domain
from ridgelab_schemas.domain import Cube, DomainSpec
from ridgelab_schemas.sparse import Indices


class Scaling:
    """Inputs go to [-1, 1], less the constant ones. Outputs get mean 0 and variance 1 over the `seen` rows."""

    def __init__(self, table: Table, seen: Indices) -> None:
        self.table = table
        self.varies = table.high > table.low
        self.center = ((table.low + table.high) / 2)[self.varies]
        self.half_sides = ((table.high - table.low) / 2)[self.varies]
        outputs = table.outputs[seen]
        # Measured from one of the values, a constant column has exactly its value as mean, and no spread.
        spread, shift = torch.std_mean(outputs - outputs[0], 0, correction=0)
        self.mean, self.spread = outputs[0] + shift, spread

    @property
    def dim(self) -> int:
        return len(self.center)

    @property
    def domain(self) -> Domain:
        """For a dictionary: the box of the inputs that vary, about its centre."""
        # Made as a cube, since a table's box need not keep to the limits of one whose volume matters.
        box = Box(DomainSpec(cube=Cube(dim=self.dim, low=-1.0, high=1.0)), self.center.device)
        box.low, box.high, box.half_sides = -self.half_sides, self.half_sides, self.half_sides
        box.radius = float(self.half_sides.norm())
        return box

    @property
    def coarseness(self) -> float:
        """How many times larger than 1 the rounding of a scaled cell can be, for a column far from 0."""
        offsets = torch.cat([self.center / self.half_sides, (self.mean / self.spread)[self.spread > 0]])
        return 1 + float(offsets.abs().max())

    def points(self, rows: Indices) -> Tensor:
        return self.table.inputs[rows][:, self.varies].sub_(self.center).div_(self.half_sides)

    def values(self, rows: Indices) -> Tensor:
        return (self.table.outputs[rows] - self.mean) / torch.where(self.spread > 0, self.spread, 1.0)

    def first_layer(self, weights: Tensor, biases: Tensor) -> tuple[Tensor, Tensor]:
        """From a layer on `points` to the same layer on the user's inputs. Weights have a row for each neuron."""
        scaled = weights / self.half_sides
        full = weights.new_zeros(len(weights), len(self.varies))
        full[:, self.varies] = scaled
        return full, biases - scaled @ self.center

    def last_layer(self, weights: Tensor, biases: Tensor) -> tuple[Tensor, Tensor]:
        """From a layer that gives `values` to one that gives the user's outputs. Weights have a row for each."""
        return weights * self.spread[:, None], biases * self.spread + self.mean
