"""A request, made ready for the solver."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Dictionary, Finite, make_dictionary
from ridgelab_numerics.dictionaries.finite import blend
from ridgelab_numerics.domain import Domain, make_domain
from ridgelab_numerics.quadrature.panels import merge_edges, resolving_edges
from ridgelab_numerics.survey.features import Survey, survey_in_norm
from ridgelab_numerics.target import Target
from ridgelab_schemas.events import JobError
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.request import JobRequest

_TOLERATED_NOISE = 1e-7
_BUDGET_MARGIN, _LEAST_BUDGET = 1e-14, 1e-305


@dataclass(frozen=True)
class Problem:
    request: JobRequest
    target: Target
    domain: Domain
    dictionary: Dictionary
    survey: Survey
    edges: Tensor | None
    """In one dimension, panels that resolve the target."""

    @cached_property
    def norm(self) -> Norm:
        return Norm.named(self.request.norm)

    @property
    def order(self) -> int:
        """The derivatives that the job's norm takes."""
        return self.norm.order

    @property
    def hides_its_maximum(self) -> bool:
        """A levelled error has many peaks that are nearly the highest, and a step network's lie in tiny cells."""
        return self.norm.p == math.inf or self.dictionary.differentiability == 0

    @property
    def budget(self) -> float | None:
        """`l1_bound` for the scaled target, less what rounding may add on the way back to the user's units."""
        bound = self.request.l1_bound
        if bound is not None and bound < _LEAST_BUDGET * self.survey.scale:
            raise JobError("overflow", "`l1_bound` is too far below the target's size for float64. Raise it.")
        return None if bound is None else bound / self.survey.scale * (1 - _BUDGET_MARGIN)

    @property
    def takes_atoms_once(self) -> bool:
        """From a finite dictionary, which then runs out of them."""
        return bool(self.dictionary.size) and self.request.method in ("auto", "oga")

    @property
    def max_width(self) -> int:
        return min(self.request.neurons, self.dictionary.size or 0) if self.takes_atoms_once else self.request.neurons

    def random(self, *purpose: int) -> np.random.Generator:
        """Seeded by the request and the purpose alone, so that no stage depends on what ran before it."""
        return np.random.default_rng([self.request.seed, *purpose])

    def training_values(self, points: Tensor, order: int = 0, mix: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The target over its scale at user points, or a `mix` of its partials of one order, and the weight to give it.

        The weight is 1, but 0 where the target is undefined, and small where rounding has spoilt it.
        """

        def evaluate(target: Target) -> Tensor:
            partials = target.partials(points, order)
            return (partials[:, 0] if mix is None else (partials * mix).sum(1)) / self.survey.scale

        values = evaluate(self.target)
        trust = values.isfinite().double()
        if self.survey.loses_digits:
            unit = float(self.domain.half_sides.min()) ** -order
            noise = (evaluate(self.target.perturbed()) - values).abs() / (values.abs() + unit)
            trust = (1 / (1 + noise / _TOLERATED_NOISE)).nan_to_num(0.0)
        return values.nan_to_num(0.0, 0.0, 0.0), trust


def pose(request: JobRequest, device: torch.device) -> Problem:
    target, on_cpu = Target(request.program), make_domain(request.region, torch.device("cpu"))
    survey = survey_in_norm(target, on_cpu, Norm.named(request.norm))
    edges = resolving_edges(target, on_cpu, survey).to(device) if on_cpu.dim == 1 else None
    domain = make_domain(request.region, device)
    problem = Problem(request, target, domain, make_dictionary(request.dictionary, domain), survey, edges)
    return with_atoms_surveyed(problem)


def with_atoms_surveyed(problem: Problem) -> Problem:
    """A finite dictionary's atoms are the user's formulas too: they must lie in the space, and be resolved."""
    dictionary, own, edges = problem.dictionary, problem.survey, problem.edges
    if not isinstance(dictionary, Finite):
        return problem
    on_cpu = make_domain(problem.request.region, torch.device("cpu"))
    atoms = Target(blend(dictionary))
    try:
        survey = survey_in_norm(atoms, on_cpu, problem.norm)
    except JobError as error:
        raise JobError(error.code, str(error).replace("The target", "An atom")) from None
    norm = problem.request.norm
    spaces = (
        (survey.gradient_flaw if problem.order else None, norm),
        (survey.norm_flaw, norm),
        (survey.value_flaw, "L2, where every fit starts"),
    )
    for flaw, space in spaces:
        if flaw and flaw.certain:
            raise JobError(flaw.code, f"An atom is not in {space}: {flaw.description}. Remove it.")
    if survey.gradient_flaw and not problem.order:
        dictionary.differentiability = 0
    if edges is not None:
        edges = merge_edges(problem.domain, edges, resolving_edges(atoms, on_cpu, survey).to(edges))
    merged = replace(
        own,
        landmarks=torch.cat([own.landmarks, survey.landmarks]),
        foci=own.foci + survey.foci,
        unbounded_at=own.unbounded_at or survey.unbounded_at,
        value_flaw=own.value_flaw or survey.value_flaw,
    )
    return replace(problem, survey=merged, edges=edges)
