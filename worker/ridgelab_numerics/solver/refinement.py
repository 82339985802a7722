"""Moves all neurons at once: L-BFGS, started every few steps from a fresh damped Gauss-Newton matrix.

The Gauss-Newton matrix is the costly part. L-BFGS reuses it, and learns the curvature that it leaves out.
"""

import math
from collections import deque
from dataclasses import dataclass

import torch
from torch import Tensor

from ridgelab_numerics.solver.curvature import Preconditioner, curvature, is_dense
from ridgelab_numerics.solver.projection import Fit

# Heuristics.
_STEPS_PER_MATRIX = 4
_CHEAP_STEPS_PER_STEP = 3
_BLUR = 0.6
_STALLED, _NEGLIGIBLE = 1e-4, 1e-9
_PLUNGING = 0.5
_MAX_EXTRA_ROUNDS = 40
_DAMPING_BY_GAIN, _AFTER_A_LOSS = ((0.8, 0.1), (0.45, 0.33), (0.3, 0.67), (0.15, 1), (0, 2)), 4


@dataclass
class Refiner:
    """Carries the damping from one call to the next within a stage."""

    blur: float
    """The width over which a step function's derivative is spread."""
    damping: float = 0.3

    @classmethod
    def at_width(cls, width: int, dim: int) -> "Refiner":
        return cls(blur=_BLUR * width ** (-1 / min(dim, 2)))

    def refine(self, fit: Fit, steps: int, worthwhile: float = _PLUNGING) -> Fit:
        """Take `steps` steps; more while a round takes a `worthwhile` share off, as it does towards an exact fit."""
        width, parameters = fit.neurons.shape
        per_matrix = _STEPS_PER_MATRIX * (1 if is_dense(width, parameters - 1) else _CHEAP_STEPS_PER_STEP)
        rounds = math.ceil(steps / _STEPS_PER_MATRIX)
        # Slow progress is judged over two rounds, since one may only mend the damping.
        errors: deque[float] = deque(maxlen=2 if worthwhile < _PLUNGING else 1)
        self.damping = min(max(self.damping, 1e-3), 3.0)
        fit = self._blurred(fit)
        for done in range(1, rounds + _MAX_EXTRA_ROUNDS):
            if not (steps and fit.can_improve):
                break
            errors.append(fit.error)
            before, fit = fit, self._descend(fit, per_matrix)
            is_stalled = fit is not before and fit.error > (1 - _STALLED) * before.error and self.damping < 1
            if is_stalled or (done >= rounds and fit.error > (1 - worthwhile) * errors[0]):
                break
        return fit

    def descend(self, fit: Fit, steps: int) -> Fit:
        """Just `steps` steps, from one matrix."""
        self.damping = min(max(self.damping, 1e-3), 1e3)
        return self._descend(self._blurred(fit), steps) if fit.can_improve else fit

    def _blurred(self, fit: Fit) -> Fit:
        """Where the rows show a step, the gradient depends on the blur."""
        is_smooth = fit.sample.dictionary.differentiability >= len(fit.sample.groups)
        return fit.moved(fit.neurons, fit.ridge, self.blur) if fit.can_improve and not is_smooth else fit

    def _descend(self, fit: Fit, steps: int) -> Fit:
        damp, ridge = curvature(fit, self.blur), fit.ridge
        solve = damp(self.damping)
        memory: list[tuple[Tensor, Tensor, float]] = []
        length, is_first = 1.0, True
        for _ in range(steps):
            step = -length * _two_loop(fit.gradient, memory, solve)
            slope = float((step * fit.gradient).sum())
            if fit.is_exact or not _NEGLIGIBLE * fit.error < -slope < math.inf:
                break
            neurons = fit.sample.dictionary.normalise(fit.neurons + step)
            trial = fit.moved(neurons, ridge, self.blur)
            # 1/2 where the model is right, 1 where the step is far too short, negative where the error rose.
            gain = (trial.loss(ridge) - fit.loss(ridge)) / (2 * slope)
            if is_first:
                self.damping *= next((factor for least, factor in _DAMPING_BY_GAIN if gain > least), _AFTER_A_LOSS)
            if gain > 0:
                change = trial.gradient - fit.gradient
                if (bend := float((step * change).sum())) > -0.02 * slope:
                    memory.append((step.flatten(), change.flatten(), 1 / bend))
                fit, length, is_first = trial, min(1.0, 2 * length), False
            elif is_first:
                solve = damp(self.damping)
            else:
                length *= max(0.1, 0.5 / (1 - gain))
        return fit


def _two_loop(gradient: Tensor, memory: list[tuple[Tensor, Tensor, float]], solve: Preconditioner) -> Tensor:
    """`memory` holds flat steps, the gradient's changes over them, and the inverses of their inner products."""
    shares, rest = [], gradient.flatten()
    for step, change, inverse_bend in reversed(memory):
        shares.append(step @ rest)
        rest = torch.addcmul(rest, shares[-1], change, value=-inverse_bend)
    direction = solve(rest.view_as(gradient)).flatten()
    for (step, change, inverse_bend), share in zip(memory, reversed(shares), strict=True):
        direction = torch.addcmul(direction, share - change @ direction, step, value=inverse_bend)
    return direction.view_as(gradient)
