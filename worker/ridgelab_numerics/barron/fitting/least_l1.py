"""The least l1 norm of coefficients that match given data: an interior-point method that adds atoms on its way."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from ridgelab_numerics.solver.factoring import gram

_NOISE = 1e-12
_MOST_ABSORBED = 0.01
_MOST_ITERATIONS = 25
_TO_BOUNDARY = 0.99


class Atoms(Protocol):
    """A dictionary, seen through finitely many linear measurements. An atom is a row of parameters."""

    def measure(self, atoms: Tensor) -> Tensor:
        """One row of measurements for each atom of unit cost."""

    def peaks(self, dual: Tensor, atoms: Tensor, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """Atoms whose pairing with `dual` is locally largest, and the sizes of those pairings."""


class Solution(NamedTuple):
    value: float
    atoms: Tensor
    coefficients: Tensor
    dual: Tensor
    """The one that promised the best lower bound: progress is not monotone."""
    overshoot: float
    """How far the last search got beyond 1. The value over the whole dictionary may be less by this factor."""
    is_truncated: bool = False
    """Whether atoms weaker than rounding were needed, in which case the value is too low."""


def least_l1(dictionary: Atoms, atoms: Tensor, data: Tensor, gaps: Sequence[float], repeats: int = 0) -> Solution:
    """min |a|_1 subject to a @ measure(atoms) = data, to each relative duality gap in turn, with a search between.

    A gap is repeated, up to `repeats` times in all, when the search finds much that was overlooked.
    Atoms at the level of rounding are added along every axis, so that noise in the data costs little.
    """
    rows = dictionary.measure(atoms)
    size, scale, unit = len(data), float(data.abs().max()), float(rows.abs().max())
    if not (scale > 0 and unit > 0):
        return Solution(0.0, atoms, rows.new_zeros(len(atoms)), torch.zeros_like(data), 1.0)
    rows = torch.cat([_NOISE * unit * torch.eye(size, dtype=rows.dtype, device=rows.device), rows])
    triangle = torch.linalg.qr(rows / unit, mode="r").R * unit

    def whiten(matrix: Tensor) -> Tensor:
        whitened: Tensor = torch.linalg.solve_triangular(triangle, matrix, upper=True, left=False)
        return whitened.contiguous()

    goal = whiten(data[None] / scale)[0]
    scale *= float(goal.norm())
    path = _CentralPath(whiten(rows), goal / goal.norm())
    promise, best, overshoot = -1.0, torch.zeros_like(data), 1.0
    waiting = list(gaps)
    while waiting:
        gap = waiting.pop(0)
        path.follow(gap)
        dual = torch.linalg.solve_triangular(triangle, path.dual[:, None], upper=True)[:, 0]
        peaks, heights = dictionary.peaks(dual, atoms, path.coefficients[size:])
        overshoot = max(float(heights.max()), float((1 - path.slacks).max()), 1e-300)
        if path.lower / overshoot > promise:
            promise, best = path.lower / overshoot, dual
        if repeats and overshoot > 1 + 2 * gap:
            waiting, repeats = [gap, *waiting], repeats - 1
        if waiting:
            fresh = peaks[heights > 1 - gap / 4]
            atoms = torch.cat([atoms, fresh])
            path.extend(whiten(dictionary.measure(fresh)), waiting[0])
    value, absorbed = (path.upper + path.lower) / 2 * scale, float(path.coefficients[:size].abs().sum()) / path.upper
    return Solution(value, atoms, path.coefficients[size:] * scale, best, max(overshoot, 1), absorbed > _MOST_ABSORBED)


class _CentralPath:
    """Mehrotra's predictor and corrector, from a feasible start, which orthonormal columns give for free."""

    def __init__(self, rows: Tensor, goal: Tensor) -> None:
        self.rows, self.goal, self._signs = rows, goal, rows.new_tensor([[1.0], [-1.0]])
        start = rows @ goal
        self.parts = (self._signs * start).clamp_min(0) + start.abs().mean()
        self.slacks, self.dual = torch.ones_like(self.parts), torch.zeros_like(goal)

    @property
    def coefficients(self) -> Tensor:
        return self.parts[0] - self.parts[1]

    @property
    def upper(self) -> float:
        return float(self.coefficients.abs().sum())

    @property
    def lower(self) -> float:
        return float(self.dual @ self.goal)

    def follow(self, gap: float) -> None:
        for _ in range(_MOST_ITERATIONS):
            if self.lower >= (1 - gap) * self.upper or not self._step():
                return

    def extend(self, rows: Tensor, gap: float) -> None:
        """Step back far enough from the boundary to be inside the new constraints too."""
        self.rows = torch.cat([self.rows, rows])
        pairings = self.rows @ self.dual
        shrink = (1 - 2 * gap) / pairings.abs().max().clamp_min(1)
        self.dual, self.slacks = self.dual * shrink, 1 - self._signs * pairings * shrink
        parts = torch.cat([self.parts, self.parts.new_zeros(2, len(rows))], 1)
        self.parts = parts + (self.upper - self.lower) / parts.numel() / self.slacks

    def _step(self) -> bool:
        parts, slacks = self.parts, self.slacks
        factor, failed = torch.linalg.cholesky_ex(gram([self.rows * (parts / slacks).sum(0).sqrt()[:, None]]))
        if failed:
            return False
        wanted, mean = torch.zeros_like(parts), (parts * slacks).mean()
        for is_predictor in (True, False):
            pull = wanted / slacks
            step = torch.cholesky_solve((self.goal - (pull[0] - pull[1]) @ self.rows)[:, None], factor)[:, 0]
            slack_step = -self._signs * (self.rows @ step)
            part_step = pull - parts - parts * slack_step / slacks
            primal, dual = _longest_step(parts, part_step), _longest_step(slacks, slack_step)
            if is_predictor:
                reached = ((parts + primal * part_step) * (slacks + dual * slack_step)).mean()
                wanted = reached**2 / mean - part_step * slack_step
        self.parts = parts + primal * part_step
        self.slacks, self.dual = slacks + dual * slack_step, self.dual + dual * step
        return True


def _longest_step(values: Tensor, step: Tensor) -> Tensor:
    return _TO_BOUNDARY / (-step / values).max().clamp_min(_TO_BOUNDARY)
