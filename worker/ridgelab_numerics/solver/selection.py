"""Which neurons to add, and which to take away."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Clues
from ridgelab_numerics.dictionaries.base import ridge_sum
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.solver.factoring import Precision, factor_columns, pivots
from ridgelab_numerics.solver.projection import Fit, Shallow, project, project_fully
from ridgelab_numerics.solver.sample import Sample

# Heuristics.
_POINTS_PER_NEURON = 24
_SMALLEST_POOL, _LARGE_POOL = 96, 3072


def propose(
    problem: Problem, sample: Sample, network: Shallow, residual: Tensor, count: int, random: np.random.Generator
) -> Tensor:
    """Candidates through points where the residual is large."""
    odds = residual.square().cpu().numpy() + 1e-300
    rows = random.choice(len(odds), count, p=odds / odds.sum())
    # Groups are equally long, and rows are drawn from all of them.
    group, row = np.divmod(rows, len(sample.groups[0].points))
    anchors = torch.cat([rows.points[row[group == index], :-1] for index, rows in enumerate(sample.groups)])

    dictionary, domain, (neurons, coefficients) = problem.dictionary, problem.domain, network

    weights, biases = neurons[:, :-1], neurons[:, -1]

    def residual_at(points: Tensor) -> Tensor:
        values = ridge_sum(dictionary, weights, biases, coefficients, points, 0)
        return (problem.target(domain.to_user(points)) / problem.survey.scale - values).nan_to_num(0.0, 0.0, 0.0)

    def gradient_at(points: Tensor) -> Tensor:
        slopes = ridge_sum(dictionary, weights, biases, coefficients[:, None] * weights, points, 1, blur=0.3)
        _, target = problem.target.with_gradient(domain.to_user(points))
        return torch.nan_to_num(target / problem.survey.scale * domain.half_sides - slopes, 0.0, 0.0, 0.0)

    clues = Clues(neurons, anchors, residual_at, gradient_at, problem.survey.creases.to(anchors))
    return problem.dictionary.candidates(clues, random)


def grow(
    problem: Problem, sample: Sample, fit: Fit | None, count: int, choice: int, random: np.random.Generator
) -> Fit:
    """Add the `count` candidates, of `choice` times as many, that lower the error most, one after another."""
    nothing = sample.values.new_empty(0, problem.domain.dim + 1)
    network, residual = (fit.network, fit.residual) if fit else (Shallow(nothing, nothing[:, 0]), sample.values)
    ridge, precision = (fit.ridge, fit.precision) if fit else (1e-8 * sample.size, Precision.DOUBLE)
    size = max(_SMALLEST_POOL, min(choice * count, max(_LARGE_POOL, 2 * count)))
    pool = propose(problem, sample, network, residual, size, random)
    width = len(network.neurons)
    if problem.dictionary.size:
        pool = pool[~torch.isin(pool[:, 0], network.neurons[:, 0])]
        if not (count := min(count, len(pool))):
            return project(sample, network.neurons, ridge, precision)
    share = sample.share_of(max(2048, _POINTS_PER_NEURON * (width + count))) if fit and not fit.is_lost else 1.0
    neurons = torch.cat([network.neurons, pool, pool[:1]]).to(precision.dtype)

    def columns(blocks: list[Rows]) -> Iterator[Tensor]:
        coefficients = network.coefficients.to(precision.dtype)
        for rows in blocks:
            block = problem.dictionary.on_rows(rows, neurons)
            block[:, -1] = torch.addmv(rows.values, block[:, :width], coefficients, alpha=-1)
            yield block

    shards = sample.shards(len(neurons), precision.dtype, share)
    factor, lengths = factor_columns(columns, shards, ridge * share, precision)
    # The Gram matrix of the candidates and the residual, with the present neurons projected out.
    remainder = factor[width:, width:].to(precision.dtype)
    remainder = (remainder @ remainder.T).double()
    floor = ridge * share + max(precision.value, 1e-15) * remainder.diagonal()[:-1] + 1e-300
    floor = floor + precision.value * lengths[width:-1]
    pulls = remainder[-1, :-1]
    if fit and fit.price:
        # A new neuron must pay for the budget that it takes from the others.
        pulls = factor[width:-1] @ factor[-1]
        charges = fit.price * share * problem.dictionary.unit_costs(pool)
        pulls = pulls.sign() * torch.maximum(pulls.abs() - charges, 1e-6 * pulls.abs())
    chosen = pivots(remainder[:-1, :-1], pulls, count, floor, largest=True)
    return project(sample, torch.cat([network.neurons, pool[chosen]]), ridge, precision)


def survivors(fit: Fit, width: int) -> Tensor:
    """The neurons left after removing, one after another, the one that the others can best stand in for."""
    inverse = torch.cholesky_inverse(fit.factor)
    floor = 1e-14 * inverse.diagonal()
    keep = torch.ones_like(fit.coefficients, dtype=torch.bool)
    keep[pivots(inverse, fit.coefficients, len(keep) - width, floor, largest=False)] = False
    return fit.neurons[keep]


def prune(fit: Fit, width: int) -> Fit:
    return (
        project(fit.sample, survivors(fit, width), fit.ridge, fit.working_precision)
        if width < len(fit.neurons)
        else fit
    )


def drop_needless(fit: Fit) -> Fit:
    """The fewest neurons of an exact fit that keep it exact, by bisection."""
    best, too_few = fit, 0
    while len(best.neurons) - too_few > 1:
        width = (too_few + len(best.neurons)) // 2
        trial = project_fully(fit.sample, survivors(fit, width))
        best, too_few = (trial, too_few) if trial.is_exact else (best, width)
    return best
