"""A request, made ready for the solver."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Dictionary, make_dictionary
from ridgelab_numerics.domain import Domain, make_domain
from ridgelab_numerics.quadrature.panels import resolving_edges
from ridgelab_numerics.survey.features import Survey, survey_target
from ridgelab_numerics.target import Target
from ridgelab_schemas.request import JobRequest


@dataclass(frozen=True)
class Problem:
    request: JobRequest
    target: Target
    domain: Domain
    dictionary: Dictionary
    survey: Survey
    edges: Tensor | None
    """In one dimension, panels that resolve the target."""

    @property
    def order(self) -> int:
        """The derivatives that the job's norm takes."""
        return int(self.request.norm == "H1")

    def random(self, *purpose: int) -> np.random.Generator:
        """Seeded by the request and the purpose alone, so that no stage depends on what ran before it."""
        return np.random.default_rng([self.request.seed, *purpose])


def pose(request: JobRequest, device: torch.device) -> Problem:
    target, on_cpu = Target(request.program), make_domain(request.domain, torch.device("cpu"))
    survey = survey_target(target, on_cpu)
    edges = resolving_edges(target, on_cpu, survey).to(device) if on_cpu.dim == 1 else None
    domain = make_domain(request.domain, device)
    return Problem(request, target, domain, make_dictionary(request.dictionary, domain), survey, edges)
