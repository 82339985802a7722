"""The greedy algorithms: each step adds the atom with the largest inner product with the residual, and moves none."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.methods.stage import Stage, no_network, point_count
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.projection import Shallow, project_fully
from ridgelab_numerics.solver.sample import Sample, draw_sample
from ridgelab_numerics.solver.selection import drop_needless, propose

_CANDIDATES = {"quick": 96, "standard": 256, "thorough": 1024}
_POINTS_PER_NEURON = 128
_MAX_BASIS_VALUES = 2**28
_LOCAL_RADII = (0.2, 0.06, 0.02)

Update = Callable[[Shallow, Tensor, Tensor, Tensor], tuple[float, Tensor]]
"""From the network so far, a neuron, its atom and the residual: the old coefficients' factor, and the new one."""


def orthogonal_greedy(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    """Projects on all the atoms chosen."""
    random, neurons = problem.random(width), (previous or no_network(problem)).neurons
    sample = _sample(problem, neurons, width, random)
    basis = _Basis(sample, width)
    for neuron in neurons:
        basis.add(neuron)
    while len(basis.neurons) < width and (basis.residual.square().sum() > 1e-30 * sample.size or not basis.neurons):
        basis.add(_best_atom(problem, sample, basis.network(), basis.residual, random))
    neurons = basis.network().neurons
    fit = project_fully(sample if sample.scattered else draw_sample(problem, 512, neurons, random), neurons)
    return Stage([(drop_needless(fit) if fit.is_exact else fit).network], len(sample))


def relaxed_greedy(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    """Jones's step: f_n = (1 - g) f_(n-1) +- g M h, with g = min(1, 2/n) and h of unit cost."""

    def update(network: Shallow, neuron: Tensor, atom: Tensor, residual: Tensor) -> tuple[float, Tensor]:
        assert problem.budget is not None
        share = min(1.0, 2 / (len(network.neurons) + 1))
        size = share * problem.budget / problem.dictionary.unit_costs(neuron[None])[0]
        return 1 - share, size.copysign(atom @ residual)

    return _without_projection(problem, previous, width, update)


def pure_greedy(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    """Matching pursuit: fits the new coefficient alone."""

    def update(network: Shallow, neuron: Tensor, atom: Tensor, residual: Tensor) -> tuple[float, Tensor]:
        return 1.0, atom @ residual / (atom @ atom).clamp_min(1e-300)

    return _without_projection(problem, previous, width, update)


def _without_projection(problem: Problem, previous: Shallow | None, width: int, update: Update) -> Stage:
    random, network = problem.random(width), previous or no_network(problem)
    sample = _sample(problem, network.neurons, width, random)
    values = sample.values_of(*network) if previous else torch.zeros_like(sample.values)
    while len(network.neurons) < width:
        residual = sample.values - values
        neuron = _best_atom(problem, sample, network, residual, random)
        atom = sample.values_of(neuron[None], neuron.new_ones(1))
        factor, coefficient = update(network, neuron, atom, residual)
        values = factor * values + coefficient * atom
        neurons = torch.cat([network.neurons, neuron[None]])
        network = Shallow(neurons, torch.cat([factor * network.coefficients, coefficient[None]]))
    return Stage([network], len(sample))


def _sample(problem: Problem, neurons: Tensor, width: int, random: np.random.Generator) -> Sample:
    wanted = min(max(4096, _POINTS_PER_NEURON * width), _MAX_BASIS_VALUES // width // (1 + problem.order))
    return draw_sample(problem, point_count(problem, wanted), neurons, random)


def _best_atom(
    problem: Problem, sample: Sample, network: Shallow, residual: Tensor, random: np.random.Generator
) -> Tensor:
    """The best of a pool, then of ever closer pools around it."""
    dictionary = problem.dictionary
    # The theorems need bounded atoms, and that of pure greedy needs unit ones.
    by_length = problem.request.method == "pure_greedy" or not dictionary.is_bounded

    def best_of(pool: Tensor) -> Tensor:
        products, squares, start = pool.new_zeros(len(pool)), pool.new_zeros(len(pool)), 0
        for rows in sample.blocks(len(pool)):
            atoms = dictionary.on_rows(rows, pool)
            products.addmv_(atoms.T, residual[start : start + len(atoms)])
            start += len(atoms)
            if by_length:
                squares += atoms.square_().sum(0)
        if by_length:
            products /= squares.sqrt().clamp_min(1e-150)
        elif problem.request.method == "relaxed_greedy" or not dictionary.homogeneous:
            products /= dictionary.unit_costs(pool)
        return pool[products.abs().argmax()]

    pool = propose(problem, sample, network, residual, _CANDIDATES[problem.request.effort], random)
    if problem.takes_atoms_once:
        # The residual is orthogonal to these, but a large one's rounding could outbid a small new atom.
        pool = pool[~torch.isin(pool[:, 0], network.neurons[:, 0])]
    best = best_of(pool)
    for radius in _LOCAL_RADII if dictionary.size is None else ():
        nudges = best.new_tensor(random.normal(0, radius / len(best) ** 0.5, (len(pool) // 8, len(best))))
        best = best_of(torch.cat([best[None], dictionary.normalise(best + nudges)]))
    return best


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
        atom = sample.values_of(neuron[None], neuron.new_ones(1))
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

    def network(self) -> Shallow:
        count = len(self.neurons)
        coefficients = torch.linalg.solve_triangular(
            self._triangle[:count, :count], self._components[:count, None], upper=True
        )
        return Shallow(torch.stack(self.neurons) if count else self.sample.groups[0].points[:0], coefficients[:, 0])
