"""The rows that a stage trains on."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor

from ridgelab_numerics.device import block_rows
from ridgelab_numerics.dictionaries import Dictionary
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import even_edges, merge_edges, panel_rule
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.quadrature.scattered import scattered_rule
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.shards import shard_count
from ridgelab_schemas.norm import partial_axes

_GAUSS_ORDER = 8
_TALL_ENOUGH = 1024
_VECTOR = 32


@dataclass
class Sample:
    """The target is divided by the survey's scale."""

    dictionary: Dictionary
    groups: list[Rows]
    scattered: bool
    """Whether the leading rows of each group are a rule of their own."""
    rounding: float
    budget: float | None = None
    """The most that the coefficients may cost, by the dictionary's `unit_costs`."""

    def __post_init__(self) -> None:
        self.values = torch.cat([group.values for group in self.groups])
        self.size = float(self.values.square().sum())

    def __len__(self) -> int:
        return len(self.values)

    def blocks(self, columns: int, dtype: torch.dtype = torch.float64, share: float = 1.0) -> list[Rows]:
        """The leading `share` of each group, in blocks sized for matrices of so many columns."""
        return self._split(block_rows(self.values.device, columns), 1, dtype, share)

    def shards(self, columns: int, dtype: torch.dtype = torch.float64, share: float = 1.0) -> list[list[Rows]]:
        """The same rows in the same order, for `in_shards` to take a Gram matrix of so many columns."""
        count = shard_count(self.values.device, int(share * len(self)), columns)
        # A block with fewer rows than columns would spend its time adding to the Gram matrix.
        step = max(block_rows(self.values.device, columns), min(2 * columns, _TALL_ENOUGH))
        blocks = self._split(step, count, dtype, share)
        count = min(count, len(blocks))
        return [blocks[shard * len(blocks) // count : (shard + 1) * len(blocks) // count] for shard in range(count)]

    def values_of(self, neurons: Tensor, coefficients: Tensor) -> Tensor:
        """A network's rows, weighted as the target's are."""
        values, blocks = torch.empty_like(self.values), self.blocks(len(neurons))
        for rows, out in zip(blocks, values.split([len(rows.values) for rows in blocks]), strict=True):
            torch.mv(self.dictionary.on_rows(rows, neurons), coefficients, out=out)
        return values

    def _split(self, longest: int, multiple: int, dtype: torch.dtype, share: float) -> list[Rows]:
        """Each group in about equal blocks, of which the number is a `multiple` if there are rows enough."""
        blocks = []
        for group in self._single if dtype == torch.float32 else self.groups:
            count = math.ceil(share * len(group.points))
            parts = multiple * math.ceil(count / longest / multiple)
            step = math.ceil(count / parts / _VECTOR) * _VECTOR
            blocks += [group.part(slice(start, min(start + step, count))) for start in range(0, count, step)]
        return blocks

    @cached_property
    def _single(self) -> list[Rows]:
        return [group.single() for group in self.groups]

    def share_of(self, points: int) -> float:
        return min(1.0, points / len(self.groups[0].points)) if self.scattered else 1.0


def draw_sample(problem: Problem, count: int, neurons: Tensor, random: np.random.Generator) -> Sample:
    """About `count` points a group; in one dimension, on panels that end at these neurons' breakpoints."""
    domain = problem.domain

    def rule() -> Quadrature:
        if problem.edges is None:
            return scattered_rule(domain, problem.survey.foci, count, random)
        even = even_edges(count // _GAUSS_ORDER, domain.device)
        return panel_rule(
            merge_edges(domain, problem.edges, even, problem.dictionary.breakpoints(neurons)), _GAUSS_ORDER
        )

    # On a tiny domain derivatives dwarf values; a common factor keeps the rows within float32's range.
    unit = min(1.0, float(domain.half_sides.min())) ** problem.order
    groups = [rows_on(problem, rule(), order, unit, random) for order in range(problem.order + 1)]
    return Sample(problem.dictionary, groups, problem.edges is None, problem.survey.rounding, problem.budget)


def _spanning_directions(points: Tensor, order: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Directions that let one row a point measure all partials of an order, and the mix of partials that each gives.

    For the gradient they are signs v whose mean of v v^T is the identity. Higher partials take turns.
    """
    count, dim = points.shape
    if order == 1:
        mixes = points.new_tensor(hadamard(1 << (dim - 1).bit_length())[:, :dim] * random.choice([-1, 1], dim))
        directions = mixes[:, None]
    else:
        axes = torch.as_tensor(partial_axes(dim, order), device=points.device)
        shuffled = torch.as_tensor(random.permutation(len(axes)), device=points.device)
        mixes = torch.eye(len(axes)).to(points)[shuffled] * math.sqrt(len(axes))
        directions = torch.eye(dim).to(points)[axes[shuffled]]
        directions[:, 0] *= math.sqrt(len(axes))
    # Runs of a power of two keep each direction's own points even.
    run = max(1, 256 >> (len(mixes) - 1).bit_length())
    turns = torch.arange(count, device=points.device) // run % len(mixes)
    return directions[turns], mixes[turns]


def rows_on(problem: Problem, rule: Quadrature, order: int, unit: float, random: np.random.Generator) -> Rows:
    domain, pad = problem.domain, torch.nn.functional.pad
    directions, mix = _spanning_directions(rule.points, order, random) if order else (None, None)
    blocks = (slice(start, start + 2**15) for start in range(0, len(rule.points), 2**15))
    parts = [
        problem.training_values(domain.to_user(rule.points[b]), order, None if mix is None else mix[b]) for b in blocks
    ]
    values, trust = map(torch.cat, zip(*parts, strict=True))
    weights = rule.weights.sqrt() * unit * trust
    if directions is not None:
        directions[:, 0] *= weights[:, None]
        directions = pad(directions.div_(domain.half_sides), (0, 1))
    return Rows(pad(rule.points, (0, 1), value=1.0), weights, values * weights, directions)
