"""Polynomials of degree at most k, which ReLU^k neurons that miss the domain represent exactly."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ridgelab_numerics.dictionaries import Relu
from ridgelab_numerics.solver.rows import Sample

Array = NDArray[np.float64]

_SHIFTS = np.array([2, -2, 1, -1, 1.5, -1.5, 1.2])
_MAX_TERMS = 1024


def _outside_neurons(power: int) -> Array:
    shifts = _SHIFTS[: power + 1]
    return np.asarray(np.c_[np.sign(shifts), np.abs(shifts)])


def ridge_polynomial(taylor: Array, middle: float) -> tuple[Array, Array]:
    """Neurons and coefficients that equal the sum of taylor[j] (x - middle)^j on [-1, 1]."""
    k = len(taylor) - 1
    neurons = _outside_neurons(k)
    sides, biases = neurons.T
    expansion = [math.comb(k, j) * sides**j * (sides * middle + biases) ** (k - j) for j in range(k + 1)]
    return neurons, np.linalg.solve(expansion, taylor).astype(float)


def polynomial_neurons(dictionary: Relu, sample: Sample, widths: range, random: np.random.Generator) -> list[Tensor]:
    """Neurons that would be exact for a polynomial of one direction, and for any, if their count is in `widths`."""
    domain, power = dictionary.domain, dictionary.power
    rows = sample.groups[0].part(slice(1024))
    proposals = []
    if power + 1 in widths:
        design = (rows.points * rows.weights[:, None]).cpu()
        slope = torch.linalg.lstsq(design, rows.values.cpu(), driver="gelsd").solution[:-1].to(domain.device)
        direction = slope / slope.norm() if slope.any() else torch.eye(domain.dim).to(slope)[0]
        sides, biases = slope.new_tensor(_outside_neurons(power)).T
        proposals.append(torch.cat([sides[:, None] * direction, biases[:, None] * domain.support(direction)], 1))
    if (terms := math.comb(domain.dim + power, power)) in widths and terms <= _MAX_TERMS:
        weights = rows.points.new_tensor(random.standard_normal((terms, domain.dim)))
        biases = domain.support(weights) * weights.new_tensor(random.uniform(1, 1.5, terms))
        proposals.append(torch.cat([weights, biases[:, None]], 1))
    return [dictionary.normalise(neurons) for neurons in proposals]
