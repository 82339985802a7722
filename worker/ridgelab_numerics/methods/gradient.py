"""Training as it is usually done: all weights from a random start, by Adam and then L-BFGS."""

import math

import torch
from torch import Tensor

from ridgelab_numerics.methods.stage import Stage, point_count
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.rule import power_mean
from ridgelab_numerics.solver.first_order import Objective, adam, lbfgs, one_cycle
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_numerics.solver.sample import Sample, draw_sample

# Heuristics: steps of Adam and of L-BFGS, and points for each parameter.
_BUDGETS = {"quick": (150, 350, 8), "standard": (500, 1500, 16), "thorough": (2000, 8000, 32)}
_RATES = (0.01, 0.05)
_TRIAL_SHARE = 0.1
_STANDS_FOR_MAXIMUM = 32.0


def gradient_training(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    """Each width starts afresh. Short trial runs choose the first weights' steepness, and the learning rate."""
    random, dictionary = problem.random(width), problem.dictionary
    adam_steps, lbfgs_steps, points = _BUDGETS[problem.request.effort]
    draws = dictionary.at_random(width, random)
    count = point_count(problem, points * width * (problem.domain.dim + 2))
    sample = draw_sample(problem, count, draws[0][:0], random)
    objective = _log_error(sample, width, _STANDS_FOR_MAXIMUM if problem.norm.p == math.inf else problem.norm.p)
    coefficients = draws[0].new_tensor(random.normal(0, 0.1 / math.sqrt(width), (width, 1)))

    def by_adam(neurons: Tensor, rate: float, steps: int) -> Tensor:
        start = torch.cat([neurons, coefficients], 1).flatten()
        return adam(((objective, size) for size in one_cycle(rate, steps)), start)

    trials = [(neurons, rate) for neurons in draws[:5] for rate in _RATES]
    trial_steps = int(_TRIAL_SHARE * adam_steps)
    choice = min(trials, key=lambda trial: objective(by_adam(trial[0], trial[1], trial_steps))[0])
    weights = lbfgs(objective, by_adam(*choice, adam_steps), lbfgs_steps).view(width, -1)
    return Stage([Shallow(weights[:, :-1].clone(), weights[:, -1].clone())], len(sample))


def _log_error(sample: Sample, width: int, p: float) -> Objective:
    """The logarithm keeps the gradient's size as the error falls. A position is rows (w, b, coefficient)."""
    roots = torch.cat([group.weights for group in sample.groups]).clamp_min(1e-150)

    def objective(position: Tensor) -> tuple[float, Tensor]:
        neurons, coefficients = position.view(width, -1)[:, :-1], position.view(width, -1)[:, -1]
        gradient, total, start = torch.zeros_like(position).view(width, -1), position.new_zeros(()), 0
        # A high power needs a unit in which it cannot overflow.
        unit = (
            1.0
            if p == 2
            else power_mean((sample.values - sample.values_of(neurons, coefficients)) / roots, roots**2, p)
        )
        for rows in sample.blocks(width):
            atoms, slopes = sample.dictionary.linearise(rows, neurons, 0.0)
            pull = residual = torch.addmv(rows.values, atoms, coefficients, alpha=-1)
            if p != 2:
                pull = residual * (residual / (roots[start : start + len(atoms)] * unit)).abs().clamp_min(1e-9) ** (
                    p - 2
                )
            total, start = total + pull @ residual, start + len(atoms)
            gradient[:, -1] += pull @ atoms
            for slope, lever in slopes:
                gradient[:, :-1] += coefficients[:, None] * ((lever * pull[:, None]).T @ slope).T
        total = total.clamp_min(1e-300).nan_to_num(math.inf, math.inf)
        return float(total.log()) / 2, -gradient.flatten() / total

    return objective
