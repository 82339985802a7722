"""The Barron norms that a job asks for."""

import torch

from ridgelab_numerics.barron.budget import BUDGETS
from ridgelab_numerics.barron.exact import high_precision
from ridgelab_numerics.barron.finding import Finding
from ridgelab_numerics.barron.listed import listed_norm
from ridgelab_numerics.barron.maurey import has_maurey_bound, maurey_bound
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.report import report, warnings_for
from ridgelab_numerics.barron.shape import Shape
from ridgelab_numerics.barron.spectral.norm import spectral_norm
from ridgelab_numerics.barron.variation import variation_norms
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.problem import Problem as Fitting
from ridgelab_numerics.target import Target
from ridgelab_schemas.barron import Barron, Certificate, NormKind
from ridgelab_schemas.dictionary import CosineSpec, ReluSpec
from ridgelab_schemas.network import Network
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import JobWarning


def asked_norms(request: JobRequest) -> tuple[int | None, float, list[NormKind]]:
    """The power of the variation norms, the smoothness of the spectral norm, and which of them the job reports."""
    dictionary = request.dictionary
    power = dictionary.power if isinstance(dictionary, ReluSpec) else None
    # For other activations, the theorems ask for one derivative more than the norm takes.
    order = Norm.named(request.norm).order if power is None else power
    smoothness = dictionary.smoothness if isinstance(dictionary, CosineSpec) else order + 1.0
    kinds: list[NormKind] = [] if power is None else ["variation_seminorm", "variation_norm"]
    kinds += ["spectral"] if power is None or request.barron == "thorough" else []
    return power, smoothness, kinds


def barron_norms(
    request: JobRequest, target: Target, domain: Domain, network: Network | None, widths: list[int]
) -> tuple[Barron, list[JobWarning], dict[NormKind, Certificate]]:
    """`network` only suggests atoms, above three dimensions. `widths` are those of the Maurey bound's rows."""
    budget = BUDGETS[request.barron]
    power, smoothness, kinds = asked_norms(request)
    problem = _problem(request, target, domain)
    length = len(target.program.instructions)
    findings = {kind: Finding() for kind in kinds}
    with high_precision():
        if power is not None and length <= budget.instructions:
            findings["variation_seminorm"], findings["variation_norm"] = variation_norms(problem, power, network)
        if "spectral" in kinds and length <= budget.instructions:
            findings["spectral"] = spectral_norm(problem, smoothness)
        norms = {kind: report(found, smoothness if kind == "spectral" else None) for kind, found in findings.items()}
        source: NormKind = "spectral" if power is None else "variation_norm"
        maurey = maurey_bound(request, problem.shape, source, norms[source], widths)
    warnings = warnings_for(norms, request.barron)
    is_known = norms[source].upper is not None or norms[source].estimate is not None
    if length > budget.instructions:
        message = f"The formula has {length:,} operations, too many for `barron: standard`. Use `thorough`."
        warnings = [JobWarning(code="barron_formula_too_long", message=message)]
    elif maurey is None and has_maurey_bound(request) and is_known:
        message = f"No Maurey bound: the atoms have no known bound in {request.norm}, or it is beyond float64."
        warnings.append(JobWarning(code="barron_no_maurey", message=message))
    certificates = {kind: found.certificate for kind, found in findings.items() if found.certificate}
    return Barron.model_validate({**norms, "maurey": maurey}), warnings, certificates


def finite_barron_norms(fitting: Fitting) -> tuple[Barron, list[JobWarning], dict[NormKind, Certificate]]:
    """For a finite dictionary, whose atoms the fitting problem has resolved."""
    with high_precision():
        finding = listed_norm(_problem(fitting.request, fitting.target, fitting.domain), fitting)
        norm = report(finding, None)
    certificates: dict[NormKind, Certificate] = {"variation_norm": finding.certificate} if finding.certificate else {}
    return Barron(variation_norm=norm), warnings_for({"variation_norm": norm}, fitting.request.barron), certificates


def _problem(request: JobRequest, target: Target, domain: Domain) -> Problem:
    generator = torch.Generator().manual_seed(request.seed)
    return Problem(target, domain, Shape.of(request.region), BUDGETS[request.barron], generator)
