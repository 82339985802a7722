"""An explicit list of atoms. A neuron is an atom's index, padded with zeros, and there is nothing in it to move."""

from functools import reduce

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries.base import Clues, Dictionary, Linearised
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.quadrature.sobol import sobol
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.target import Target
from ridgelab_schemas.formula import Program
from ridgelab_schemas.formula.compiler import Compiler, Term
from ridgelab_schemas.norm import partial_axes

_SIZING_POINTS = 1024
# Heuristics: an atom whose highest few values differ by more than this share is a peak that the points only graze.
_HIGHEST_FEW, _GRAZED = 3, 1e-6


class Finite(Dictionary):
    """The solver sees each atom over its height, since its penalty and precision assume atoms of about unit size."""

    def __init__(self, programs: list[Program], domain: Domain) -> None:
        super().__init__(domain)
        self.atoms = [Target(program) for program in programs]
        self.size = len(programs)
        cube = sobol(_SIZING_POINTS, domain.cube_dim, np.random.default_rng(0), domain.device)
        points = domain.to_user(domain.from_cube(cube))
        self.heights = torch.stack([_height(atom(points)) for atom in self.atoms])

    def activate(self, arguments: Tensor, order: int = 0, blur: float = 0.0) -> Tensor:
        raise TypeError("The atoms of a finite dictionary are not ridge functions.")

    def candidates(self, clues: Clues, random: np.random.Generator) -> Tensor:
        return self.every_atom()

    def every_atom(self) -> Tensor:
        return torch.nn.functional.pad(
            torch.arange(len(self.atoms)).to(self.domain.center)[:, None], (0, self.domain.dim)
        )

    def unit_costs(self, neurons: Tensor) -> Tensor:
        return 1 / self.heights[neurons[:, 0].long()]

    def partials(self, neuron: float, points: Tensor, order: int) -> Tensor:
        """At user points. As for a target, an isolated point with no value is skipped."""
        return self.atoms[int(neuron)].partials(points, order).nan_to_num(0.0, 0.0, 0.0)

    def on_rows(self, rows: Rows, neurons: Tensor) -> Tensor:
        points, weights, _, directions = rows
        order, mix = 0, weights[:, None].double()
        if directions is not None:
            order, steps = directions.shape[1], directions[..., :-1] * self.domain.half_sides
            axes = torch.tensor(partial_axes(self.domain.dim, order), device=points.device)
            mix = steps[:, torch.arange(order), axes].prod(2)
        user = self.domain.to_user(points[:, :-1].double())
        columns = [(self.partials(index, user, order) * mix).sum(1) for index in neurons[:, 0].tolist()]
        return (torch.stack(columns, 1) * self.unit_costs(neurons)).to(points.dtype)

    def linearise(self, rows: Rows, neurons: Tensor, blur: float) -> Linearised:
        return Linearised(self.on_rows(rows, neurons), [])


def _height(values: Tensor) -> Tensor:
    """A power of two, so that dividing by it loses nothing."""
    highest, *_, lower = values.abs().nan_to_num(0.0, 0.0).topk(_HIGHEST_FEW).values
    return lower.log2().floor().clamp_min(-1000).exp2() if lower > _GRAZED * highest else torch.ones_like(lower)


def blend(dictionary: Finite) -> Program:
    """A combination in general position: it has every atom's kinks, peaks and poles, so one survey serves all."""
    programs = [atom.program for atom in dictionary.atoms]
    code = Compiler(programs[0].dim, max_steps=10**7)
    variables = [code.variable(axis, 1) for axis in range(code.dim)]

    def weighted(program: Program, weight: float) -> Term:
        terms = program.run(variables, lambda value: code.constant(value, 1), lambda name, t: code.apply(name, *t))
        return code.apply("multiply", terms[len(program.instructions) - 1], code.constant(weight, 1))

    weights = (np.random.default_rng(0).uniform(1, 2, len(programs)) / dictionary.heights.cpu().numpy()).tolist()
    return code.finish(reduce(lambda a, b: code.apply("add", a, b), map(weighted, programs, weights)))
