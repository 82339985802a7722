"""From measurements to a result: every number that does not exist is null, with a warning that says why."""

from functools import cache
from importlib.metadata import version

import torch

from ridgelab_numerics.approximant import FittedNetwork
from ridgelab_numerics.device import device_name
from ridgelab_numerics.maximum import largest_error
from ridgelab_numerics.measuring import Measurement, Meter, require_finite
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import MAX_PANELS
from ridgelab_numerics.quadrature.rule import Estimate
from ridgelab_numerics.rate import convergence_rate
from ridgelab_schemas.activation_traits import traits_of
from ridgelab_schemas.dictionary import CustomSpec, ReluSpec
from ridgelab_schemas.events import JobError
from ridgelab_schemas.result import Errors, HistoryRow, JobWarning, Provenance, Result, Stopped

_ACCURACY = {"quick": 6e-3, "standard": 5e-3, "thorough": 2e-3}
_UNSETTLED, _VAGUE = 0.02, 0.05
_REPORTING_STREAM = 1


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("ridgelab", "torch", "numpy", "scipy")}


def provenance(device: torch.device, training_points: int, measuring_points: int) -> Provenance:
    return Provenance(
        versions=versions(),
        device=device_name(device),
        threads=torch.get_num_threads(),
        precision="float64",
        training_points=training_points,
        measuring_points=measuring_points,
    )


def reporting_meter(problem: Problem, with_gradients: bool = False) -> Meter:
    return Meter(problem, _REPORTING_STREAM, with_gradients, _ACCURACY[problem.request.effort])


class Reporter:
    """Raises a JobError at once if the target is outside the job's space."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        survey, norm = problem.survey, problem.request.norm
        self._doubts: list[JobWarning] = []
        own_flaws = [survey.value_flaw, survey.gradient_flaw][: problem.order + 1] if problem.norm.is_hilbert else []
        for flaw in filter(None, [*own_flaws, survey.norm_flaw]):
            if flaw.certain:
                is_too_rough = problem.order and flaw is not survey.value_flaw
                remedy = "Use L2, or smooth it." if is_too_rough else "Keep the domain away from there."
                cause = f"so its {norm} norm is infinite" + ": the integral does not converge" * (norm != "Linf")
                raise JobError(flaw.code, f"The target is not in {norm}: {flaw.description}, {cause}. {remedy}")
            message = f"The target's {norm} norm may not converge here: {flaw.description}. The errors may be too low."
            self._doubts.append(JobWarning(code=flaw.code, message=message))
        self._gaps: dict[str, str] = {}
        if not problem.norm.is_hilbert and (gap := survey.value_flaw):
            self._gaps["L2"] = f"the target {'is not' if gap.certain else 'may not be'} in L2: {gap.description}"
        if problem.dictionary.differentiability < 1:
            is_step = isinstance(problem.request.dictionary, ReluSpec)
            self._gaps["H1"] = "the network jumps" if is_step else "an atom jumps, or is too steep to be in H1"
        elif not problem.order and (gap := survey.gradient_flaw or survey.value_flaw):
            self._gaps["H1"] = f"the target {'is not' if gap.certain else 'may not be'} in H1: {gap.description}"
        if survey.unbounded_at:
            subject = "the target or an atom" if problem.dictionary.size else "the target"
            self._gaps["Linf"] = f"{subject} is unbounded near {survey.unbounded_at}"
        self._meter = reporting_meter(problem, "H1" not in self._gaps)

    @torch.inference_mode()
    def result(
        self,
        network: FittedNetwork | None,
        earlier: list[HistoryRow],
        stopped: Stopped,
        seconds: float,
        training_points: int,
        bound: float | None = None,
    ) -> Result:
        problem, measured = self.problem, self._meter.measure(network)
        error, size = measured.error, measured.target_norm
        gaps = self._gaps | self._vague(measured)
        known = {norm: estimate.value for norm, estimate in _by_norm(measured).items() if norm not in gaps}
        largest = error.value if problem.request.norm == "Linf" else None
        if largest is None and "Linf" not in self._gaps:
            largest = largest_error(problem, network, measured.worst_points).value
        l1 = network.l1 if network else 0.0
        require_finite(l1, largest or 0.0)
        doubts = [*self._doubts, *self._unseen(measured, largest)]
        errors = Errors(L2=known.get("L2"), H1=known.get("H1"), Linf=largest)
        width = len(network) if network else 0
        row = HistoryRow(width=width, error=error.value, errors=errors, network_l1=l1, seconds=seconds, bound=bound)
        history = [*(other for other in earlier if other.width < width), row] if network else []
        warnings = [*doubts, *self._warnings(measured, gaps)]
        rate, rate_warnings = convergence_rate(problem, history, size, _obstacle(measured, stopped, width, doubts))
        return Result(
            width=width,
            stopped=stopped,
            error=error.value,
            relative_error=error.value / size if size else None,
            error_uncertainty=error.uncertainty,
            target_norm=size,
            errors=errors,
            history=history,
            rate=rate,
            network_l1=l1,
            warnings=warnings + rate_warnings,
            provenance=provenance(problem.domain.device, training_points, measured.points),
        )

    def _unseen(self, measured: Measurement, largest: float | None) -> list[JobWarning]:
        """The search for the largest error can find what every point of the rules missed."""
        if (
            not largest
            or largest < 1e-6 * self.problem.survey.scale
            or measured.error.value > 1e-11 * measured.target_norm
        ):
            return []
        message = f"The error reaches {largest:.3g} on a set too small for {measured.points:,} points to find."
        if not measured.target_norm:
            raise JobError("unresolved_feature", f"{message} Elsewhere the target is 0. Shrink the domain around it.")
        return [JobWarning(code="unresolved_feature", message=f"{message} The other errors may be too low.")]

    def _vague(self, measured: Measurement) -> dict[str, str]:
        """Errors in other norms than the job's come with no uncertainty, and a large one is itself understated."""
        return {
            norm: f"it did not settle on {measured.points:,} points"
            for norm, estimate in _by_norm(measured).items()
            if norm not in (self.problem.request.norm, *self._gaps) and _is_unsettled(estimate, measured, _VAGUE)
        }

    def _warnings(self, measured: Measurement, gaps: dict[str, str]) -> list[JobWarning]:
        warnings = [
            JobWarning(code=f"no_{norm.lower()}_error", message=f"There is no {norm} error: {cause}.")
            for norm, cause in gaps.items()
        ]
        spec = self.problem.request.dictionary
        if isinstance(spec, CustomSpec) and traits_of(spec.program).is_polynomial:
            message = (
                "The activation is a polynomial, so every network is one of bounded degree: the error will plateau."
            )
            warnings.append(JobWarning(code="not_dense", message=message))
        if not measured.target_norm:
            warnings.append(
                JobWarning(code="zero_target", message="The target is zero, so there is no relative error.")
            )
        for norm, estimate in (_by_norm(measured) | {self.problem.request.norm: measured.error}).items():
            if norm not in gaps and _is_unsettled(estimate, measured, _UNSETTLED):
                share = estimate.uncertainty / estimate.value if estimate.value else 1.0
                message = f"The {norm} error did not settle on {measured.points:,} points: ±{share:.0%} or more."
                warnings.append(JobWarning(code="error_unsettled", message=message))
        edges = self.problem.edges
        if self.problem.request.formula and edges is not None and len(edges) > MAX_PANELS // 2:
            message = "The target oscillates faster than the quadrature can follow everywhere. See `error_uncertainty`."
            warnings.append(JobWarning(code="unresolved_feature", message=message))
        return warnings


def _by_norm(measured: Measurement) -> dict[str, Estimate]:
    return dict(zip(("L2", "H1"), measured.by_order, strict=False))


def _is_unsettled(estimate: Estimate, measured: Measurement, share: float) -> bool:
    return estimate.uncertainty > share * estimate.value and measured.error.value > 1e-11 * measured.target_norm


def _obstacle(measured: Measurement, stopped: Stopped, width: int, doubts: list[JobWarning]) -> str | None:
    if not width:
        return "width 0 fits no network"
    if stopped == "rounding_floor" or not measured.target_norm:
        return "the error is at the rounding floor"
    if doubts or measured.error.uncertainty > 5 * _UNSETTLED * measured.error.value:
        return "the errors are in doubt"
    return None
