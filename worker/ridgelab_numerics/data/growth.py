"""Adding neurons to a regression, and taking them away, where the target is known at the rows alone."""

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.data.regression import Regression, factor_rows
from ridgelab_numerics.device import block_rows
from ridgelab_numerics.dictionaries import Clues
from ridgelab_numerics.solver.factoring import pivots

# Heuristics.
_SMALLEST_POOL, _LARGEST_POOL = 96, 3072
_GREEDY_POOL = 256
_ROWS_PER_NEURON = 24
_SMOOTHED_ROWS = 256
_NEIGHBOUR_REACH = 0.7


def grow(fit: Regression, count: int, choice: int, random: np.random.Generator) -> Regression:
    """Add the `count` candidates, of `choice` times as many, that lower the loss most, one after another."""
    pool = _propose(fit, max(_SMALLEST_POOL, min(choice * count, max(_LARGEST_POOL, 2 * count))), random)
    start, size = len(fit.neurons) + 1, len(pool)
    share = fit.sample.share_of(max(2048, _ROWS_PER_NEURON * (start + count)))
    factor, lengths = factor_rows(fit.sample, torch.cat([fit.neurons, pool]), fit.penalty * share, fit.precision, share)
    # The Gram matrix of the candidates and the outputs, with the bias and the present neurons projected out.
    remainder = factor[start:, start:] @ factor[start:, start:].T
    floor = fit.penalty * share + fit.precision.value * lengths[start : start + size] + 1e-300
    floor = floor + 1e-14 * remainder.diagonal()[:size]
    chosen = pivots(remainder[:size, :size], remainder[:size, size:], count, floor, largest=True)
    return fit.moved(torch.cat([fit.neurons, pool[chosen]]), fit.penalty)


def grow_greedily(fit: Regression, count: int, random: np.random.Generator) -> Regression:
    """The orthogonal greedy algorithm: add the atom with the largest inner product with the residual, and project."""
    for _ in range(count):
        pool, blocks = _propose(fit, _GREEDY_POOL, random), fit.sample.blocks(_GREEDY_POOL)
        residuals = fit.residual.split([len(rows.points) for rows in blocks])
        pairs = zip(blocks, residuals, strict=True)
        products = torch.stack([fit.sample.dictionary.on_rows(rows, pool).T @ residual for rows, residual in pairs])
        fit = fit.moved(torch.cat([fit.neurons, pool[products.sum(0).norm(dim=1).argmax(0, True)]]), fit.penalty)
    return fit


def prune(fit: Regression, width: int) -> Regression:
    """Remove, one after another, the neuron that the others can best stand in for."""
    inverse = torch.cholesky_inverse(fit.factor)
    keep = torch.ones_like(fit.coefficients, dtype=torch.bool)
    keep[pivots(inverse, fit.scaled.outer, len(keep) - width, 1e-14 * inverse.diagonal(), largest=False)] = False
    return fit.moved(fit.neurons[keep], fit.penalty)


def _propose(fit: Regression, count: int, random: np.random.Generator) -> Tensor:
    """Candidates through rows where the residual is large. Between the rows it is smoothed by a Gaussian kernel."""
    points, squares = fit.sample.groups[0].points[:, :-1], fit.residual.square()
    odds = squares.sum(1).cpu().numpy() + 1e-300
    anchors = points[random.choice(len(odds), count, p=odds / odds.sum())]
    nodes, values = points[:_SMOOTHED_ROWS], fit.residual[:_SMOOTHED_ROWS, int(squares.sum(0).argmax())]
    spacing = torch.cdist(nodes[:64], nodes).topk(min(4, len(nodes)), largest=False).values[:, -1].mean()
    variance = float(_NEIGHBOUR_REACH * spacing) ** 2 + 1e-6

    def shares(places: Tensor) -> Tensor:
        exponents = torch.addmm(nodes.square().sum(1) / -2, places, nodes.T).div_(variance)
        # Exponentials that underflow are slow.
        return exponents.sub_(exponents.amax(1, keepdim=True)).clamp_min_(-40).softmax(1)

    def residual_at(places: Tensor) -> Tensor:
        return torch.cat([shares(block) @ values for block in places.split(block_rows(places.device, len(nodes)))])

    def gradient_at(places: Tensor) -> Tensor:
        weights = shares(places)
        return weights * (values - (weights @ values)[:, None]) @ nodes / variance

    return fit.sample.dictionary.candidates(
        Clues(fit.neurons, anchors, residual_at, gradient_at, fit.neurons[:0]), random
    )
