"""Targets that ReLU^k networks represent exactly: polynomials of degree at most k, and finite networks."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ridgelab_numerics.dictionaries import Relu
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.factoring import Precision
from ridgelab_numerics.solver.projection import Fit, project, project_fully
from ridgelab_numerics.solver.sample import Sample
from ridgelab_numerics.solver.selection import drop_needless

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


def exact_fit(problem: Problem, sample: Sample, widths: range, random: np.random.Generator) -> Fit | None:
    """An exact fit by neurons on the formula's creases and off the domain, if about `widths` of them give one."""
    if not isinstance(problem.dictionary, Relu):
        return None
    creases = problem.survey.creases.to(problem.domain.device)
    polynomials = [creases[:0], *_polynomials(problem.dictionary, sample, widths.stop, random)]
    # Each crease may need a neuron on one side or on both, or not be a bend at all.
    for kinks in (creases, torch.cat([creases, -creases]), creases[:0]) if len(creases) else (creases,):
        for polynomial in polynomials:
            count = len(kinks) + len(polynomial)
            if count < widths.start or min(len(kinks), len(creases)) + len(polynomial) >= widths.stop:
                continue
            neurons = problem.dictionary.normalise(torch.cat([kinks, polynomial]))
            if project(sample, neurons, 0.0, Precision.DOUBLE).error > 1e-6 * sample.size:
                continue
            fit = project_fully(sample, neurons)
            if fit.is_exact and len((fit := drop_needless(fit)).neurons) < widths.stop:
                return fit
    return None


def _polynomials(dictionary: Relu, sample: Sample, limit: int, random: np.random.Generator) -> Iterator[Tensor]:
    """Neurons that span the polynomials along the target's trend; then, if under `limit` do, all polynomials."""
    domain, power = dictionary.domain, dictionary.power
    rows = sample.groups[0].part(slice(1024))
    design = (rows.points * rows.weights[:, None]).cpu()
    slope = torch.linalg.lstsq(design, rows.values.cpu(), driver="gelsd").solution[:-1].to(domain.device)
    direction = slope / slope.norm() if slope.norm() > 0 else torch.eye(domain.dim).to(slope)[0]
    sides, biases = slope.new_tensor(_outside_neurons(power)).T
    yield torch.cat([sides[:, None] * direction, biases[:, None] * domain.support(direction)], 1)
    if power + 1 < (terms := math.comb(domain.dim + power, power)) < min(limit, _MAX_TERMS):
        weights = rows.points.new_tensor(random.standard_normal((terms, domain.dim)))
        biases = domain.support(weights) * weights.new_tensor(random.uniform(1, 1.5, terms))
        yield torch.cat([weights, biases[:, None]], 1)
