"""The orthogonal greedy algorithm: add the atom with the largest inner product with the residual, and project."""

import torch
from torch import Tensor

from ridgelab_numerics.methods.stage import Stage, point_count
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.projection import Shallow, project_fully
from ridgelab_numerics.solver.rows import Sample, draw_sample
from ridgelab_numerics.solver.selection import drop_needless, propose

_CANDIDATES = {"quick": 96, "standard": 256, "thorough": 1024}
_POINTS_PER_NEURON = 128
_MAX_BASIS_VALUES = 2**28
_LOCAL_RADII = (0.2, 0.06, 0.02)


def orthogonal_greedy(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    random, dictionary = problem.random(width), problem.dictionary
    neurons = previous.neurons if previous else problem.domain.center.new_empty(0, problem.domain.dim + 1)
    wanted = min(max(4096, _POINTS_PER_NEURON * width), _MAX_BASIS_VALUES // width // (1 + problem.order))
    sample = draw_sample(problem, point_count(problem, wanted), neurons, random)
    basis = _Basis(sample, width)
    for neuron in neurons:
        basis.add(neuron)
    while len(basis.neurons) < width and (basis.residual.square().sum() > 1e-30 * sample.size or not basis.neurons):
        pool = propose(problem, sample, basis.network(), basis.residual, _CANDIDATES[problem.request.effort], random)
        best = basis.best_of(pool)
        for radius in _LOCAL_RADII:
            nudges = best.new_tensor(random.normal(0, radius / len(best) ** 0.5, (len(pool) // 8, len(best))))
            best = basis.best_of(torch.cat([best[None], dictionary.normalise(best + nudges)]))
        basis.add(best)
    neurons = basis.network().neurons
    fit = project_fully(sample if sample.scattered else draw_sample(problem, 512, neurons, random), neurons)
    return Stage([(drop_needless(fit) if fit.is_exact else fit).network], len(sample))


class _Basis:
    """A QR factorisation of the atoms, grown a column at a time."""

    def __init__(self, sample: Sample, width: int) -> None:
        self.sample, self.residual = sample, sample.values.clone()
        self.neurons: list[Tensor] = []
        self._vectors = sample.values.new_zeros(width, len(sample))
        self._triangle = torch.eye(width).to(sample.values)
        self._components = sample.values.new_zeros(width)

    def add(self, neuron: Tensor) -> None:
        count, sample = len(self.neurons), self.sample
        atom = torch.cat([rows.atoms(sample.dictionary, neuron[None])[:, 0] for rows in sample.groups])
        length = atom.norm()
        for _ in range(2):  # Once is not enough for nearly dependent atoms.
            overlap = self._vectors[:count] @ atom
            atom -= overlap @ self._vectors[:count]
            self._triangle[:count, count] += overlap
        if atom.norm() > 1e-14 * length:
            self._triangle[count, count] = atom.norm()
            self._vectors[count] = atom / atom.norm()
            self._components[count] = self._vectors[count] @ self.residual
            self.residual -= self._components[count] * self._vectors[count]
        self.neurons.append(neuron)

    def best_of(self, pool: Tensor) -> Tensor:
        scores, start = pool.new_zeros(len(pool)), 0
        for rows in self.sample.blocks(len(pool)):
            scores.addmv_(rows.atoms(self.sample.dictionary, pool).T, self.residual[start : start + len(rows.points)])
            start += len(rows.points)
        return pool[scores.abs().argmax()]

    def network(self) -> Shallow:
        count = len(self.neurons)
        coefficients = torch.linalg.solve_triangular(
            self._triangle[:count, :count], self._components[:count, None], upper=True
        )
        return Shallow(torch.stack(self.neurons) if count else self.sample.groups[0].points[:0], coefficients[:, 0])
