"""The solver's fit, widened for tables: several outputs that share their neurons, a free bias and a set penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Dictionary
from ridgelab_numerics.dictionaries.base import ridge_sum
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.solver.bounded import cost_gradient, within_budget
from ridgelab_numerics.solver.factoring import Precision, factor_columns
from ridgelab_numerics.solver.projection import Fit
from ridgelab_numerics.solver.sample import Sample

ROUNDING = 1e-14
# The bias's column is so long that the penalty does not feel its coefficient.
_BIAS_LEVER = 1e8


class ScaledNetwork(NamedTuple):
    """From scaled inputs to scaled outputs."""

    neurons: Tensor
    outer: Tensor
    """A row for each neuron, and a column for each output."""
    bias: Tensor

    def at(self, dictionary: Dictionary, points: Tensor) -> Tensor:
        return ridge_sum(dictionary, self.neurons[:, :-1], self.neurons[:, -1], self.outer, points, 0) + self.bias


@dataclass(frozen=True, kw_only=True)
class Regression(Fit):
    """Its `coefficients` are the lengths of the rows of `outer`."""

    scaled: ScaledNetwork
    penalty: float

    @property
    def ridge(self) -> float:
        return self.penalty

    @property
    def precision(self) -> Precision:
        """float32's rounding would act as a second penalty, which validation did not choose."""
        return Precision.TWO_PASS if super().precision is Precision.TWO_PASS else Precision.DOUBLE

    @property
    def kinship(self) -> Tensor:
        directions = torch.nn.functional.normalize(self.scaled.outer, eps=1e-300)
        return (directions @ directions.T).fill_diagonal_(1)

    def moved(self, neurons: Tensor, ridge: float, blur: float = 1.0) -> "Regression":
        return regress(self.sample, neurons, ridge, self.precision, blur)


def table_sample(
    dictionary: Dictionary, points: Tensor, values: Tensor, budget: float | None, weights: Tensor | None = None
) -> Sample:
    """`weights` of the rows' squared errors are 1 by default."""
    roots = points.new_ones(len(points)) if weights is None else weights.sqrt()
    rows = Rows(torch.nn.functional.pad(points, (0, 1), value=1.0), roots, values * roots[:, None], None)
    return Sample(dictionary, [rows], scattered=True, rounding=ROUNDING, budget=budget)


def factor_rows(
    sample: Sample, neurons: Tensor, penalty: float, precision: Precision, share: float = 1.0
) -> tuple[Tensor, Tensor]:
    """`factor_columns` of the bias, the atoms and the outputs, in that order."""

    def columns(blocks: list[Rows]) -> Iterator[Tensor]:
        for rows in blocks:
            atoms = sample.dictionary.on_rows(rows, neurons)
            yield torch.cat([_BIAS_LEVER * rows.weights[:, None], atoms, rows.values], 1)

    return factor_columns(columns, sample.shards(len(neurons) + 1, share=share), penalty, precision)


def regress(
    sample: Sample, neurons: Tensor, penalty: float, precision: Precision = Precision.DOUBLE, blur: float = 1.0
) -> Regression:
    """Minimises the squared errors plus `penalty` times the squared coefficients."""
    dictionary, end = sample.dictionary, len(neurons) + 1
    whole, lengths = factor_rows(sample, neurons, penalty, precision)
    factor, price = whole[1:end, 1:end], 0.0
    outer = torch.linalg.solve_triangular(factor.T, whole[end:, 1:end].T, upper=True)
    if sample.budget is not None:
        bounded, price = within_budget(factor, outer[:, 0], dictionary.unit_costs(neurons), sample.budget)
        outer = bounded[:, None]
    bias = (whole[end:, 0] - whole[1:end, 0] @ outer) * (_BIAS_LEVER / whole[0, 0])
    gradient, residuals = torch.zeros_like(neurons), []
    for rows in sample.blocks(end):
        atoms, [(slope, lever)] = dictionary.linearise(rows, neurons, blur)
        residual = torch.addr(rows.values, rows.weights, bias, alpha=-1)
        residuals.append(residual.addmm_(atoms, outer, alpha=-1))
        gradient.addmm_(slope.mul_(residual @ outer.T).T, lever, alpha=-1)
    sizes, residual = outer.norm(dim=1), torch.cat(residuals)
    if price:
        gradient += price * sizes[:, None] * cost_gradient(dictionary, neurons)
    if dictionary.homogeneous:
        # A longer neuron would dodge the penalty, but `normalise` takes the length away again.
        gradient[:, :-1] -= (gradient * neurons).sum(1, keepdim=True) * neurons[:, :-1]
    terms = sizes * lengths[1:end].sqrt()
    totals = torch.stack([part.square().sum() for part in (residual, sizes, terms)]).tolist()
    scaled = ScaledNetwork(neurons, outer, bias)
    return Regression(
        sample, neurons, sizes, residual, gradient, factor, terms, *totals, scaled=scaled, penalty=penalty
    )
