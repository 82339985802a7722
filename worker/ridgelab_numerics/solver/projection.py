"""The best outer coefficients for given neurons, and the error's gradient with those projected out."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import methodcaller
from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.shards import in_shards
from ridgelab_numerics.solver.bounded import cost_gradient, within_budget
from ridgelab_numerics.solver.factoring import Precision, factor_columns
from ridgelab_numerics.solver.passes import passes_over
from ridgelab_numerics.solver.sample import Sample

# Heuristics: the shares of the squared error that the penalty on coefficients, and rounding, may add.
_PENALTY_SHARE = 3e-3
_ROUNDING_SHARE, _WORKING_SHARE = 0.03, 0.01
# The least depth at which a float32 residual still has two digits.
_SINGLE_RESIDUALS = 1e-9
# Squared coefficients up to this multiple of the target's size count as small: an oscillating target needs them.
_FREE_COEFFICIENTS = 1e4
_LOST_SHARE = 0.7


class Shallow(NamedTuple):
    """A network on reference points, for the target divided by the survey's scale."""

    neurons: Tensor
    coefficients: Tensor


@dataclass(frozen=True)
class Fit:
    sample: Sample
    neurons: Tensor
    coefficients: Tensor
    residual: Tensor
    gradient: Tensor
    """Of half the squared error, in the neurons' parameters."""
    factor: Tensor
    """The Cholesky factor of the atoms' Gram matrix."""
    term_sizes: Tensor
    """The norm of each term of the network."""
    error: float
    """Squared, on the sample."""
    coefficient_size: float
    term_size: float
    """The sums of squares of the coefficients and of `term_sizes`."""
    price: float = 0.0
    """Where the budget binds: how much half the squared error would fall for each unit more of it."""

    @property
    def network(self) -> Shallow:
        return Shallow(self.neurons, self.coefficients)

    @property
    def depth(self) -> float:
        """The squared error as a share of the terms that cancel to leave it: this decides the precision needed."""
        return self.error / max(self.term_size, self.sample.size, 1e-300)

    @property
    def precision(self) -> Precision:
        return Precision.resolving(_ROUNDING_SHARE * self.depth)

    @cached_property
    def working_precision(self) -> Precision:
        """For these neurons and others near them. A blurred Gram matrix costs error only to second order."""
        if self.precision is not Precision.DOUBLE or self.depth < _SINGLE_RESIDUALS:
            return self.precision
        pull = self.factor.square().sum(1) * self.coefficients
        excess = (
            Precision.SINGLE.value**2 * torch.linalg.solve_triangular(self.factor, pull[:, None], upper=False).square()
        )
        return Precision.SINGLE if excess.sum() < _WORKING_SHARE * self.error else Precision.DOUBLE

    @property
    def ridge(self) -> float:
        """A penalty that costs little accuracy, and keeps neurons from growing only to cancel each other."""
        return _PENALTY_SHARE * self.error / (self.coefficient_size + _FREE_COEFFICIENTS * self.sample.size + 1e-300)

    @property
    def is_exact(self) -> bool:
        return self.depth < self.sample.rounding**2

    @property
    def can_improve(self) -> bool:
        """By moving its neurons."""
        return not (self.is_exact or self.sample.dictionary.size)

    @property
    def is_lost(self) -> bool:
        """Whether the network has yet to explain much of the target."""
        return self.error > _LOST_SHARE * self.sample.size

    @property
    def kinship(self) -> Tensor | None:
        """With several outputs: the cosines between the neurons' vectors of coefficients."""
        return None

    def moved(self, neurons: Tensor, ridge: float, blur: float) -> "Fit":
        fit = project(self.sample, neurons, ridge, self.working_precision, blur)
        # A step can outrun float32, and the next one could not follow so noisy a gradient.
        is_single = self.working_precision is Precision.SINGLE
        if is_single and fit.error < self.error and fit.working_precision is not Precision.SINGLE:
            return project(self.sample, neurons, ridge, fit.working_precision, blur)
        return fit

    def loss(self, ridge: float) -> float:
        return self.error + ridge * self.coefficient_size


def project(sample: Sample, neurons: Tensor, ridge: float, precision: Precision, blur: float = 1.0) -> Fit:
    shards = passes_over(sample, neurons.to(precision.dtype), blur)
    factor, lengths = factor_columns(methodcaller("columns"), shards, ridge, precision)
    coefficients = torch.linalg.solve_triangular(factor[:-1, :-1].T, factor[-1:, :-1].T, upper=True)[:, 0]
    factor, price = factor[:-1, :-1], 0.0
    if sample.budget is not None:
        coefficients, price = within_budget(factor, coefficients, sample.dictionary.unit_costs(neurons), sample.budget)
    outer = coefficients.to(precision.dtype)
    residuals, pulls = zip(*in_shards(methodcaller("residual_and_pull", outer), shards), strict=True)
    residual, gradient = torch.cat(residuals).double(), reduce(Tensor.add_, pulls) * -coefficients[:, None]
    if price:
        gradient += price * coefficients.abs()[:, None] * cost_gradient(sample.dictionary, neurons)
    term_sizes = coefficients.abs() * lengths[:-1].sqrt()
    error, outer_size, term_size = torch.stack([part @ part for part in (residual, coefficients, term_sizes)]).tolist()
    return Fit(
        sample, neurons, coefficients, residual, gradient, factor, term_sizes, error, outer_size, term_size, price
    )


def project_roughly(sample: Sample, neurons: Tensor) -> Fit:
    """One pass in float64, unless the error turns out too small for that."""
    fit = project(sample, neurons, 1e-14 * sample.size, Precision.DOUBLE)
    return fit if fit.depth > 1e-9 else project_fully(sample, neurons)


def project_fully(sample: Sample, neurons: Tensor) -> Fit:
    """In float64, with the penalty and the precision that the error turns out to call for."""
    fit = project(sample, neurons, 1e-14 * sample.size, Precision.DOUBLE)
    for _ in range(4):
        before = fit
        fit = project(sample, neurons, fit.ridge, Precision.resolving(min(1e-10, 1e-3 * fit.depth)))
        if fit.error > before.error / 4:
            break
    return fit
