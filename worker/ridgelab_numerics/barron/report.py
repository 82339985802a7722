"""From findings to the reply: estimates are kept between the bounds, and every missing number gets its reason."""

import math
from collections.abc import Iterator

from ridgelab_numerics.barron.finding import Estimate, Finding
from ridgelab_schemas.barron import BarronNorm, Methods, NormKind
from ridgelab_schemas.result import JobWarning

_ROUGH = 0.25


def report(finding: Finding, smoothness: float | None) -> BarronNorm:
    lower, upper = finding.lower, math.inf if finding.upper is None else finding.upper
    estimate = finding.estimate
    if estimate is None or not math.isfinite(estimate.value + (estimate.uncertainty or 0)):
        middle = Estimate(lower / 2 + upper / 2, (upper - lower) / 2, "the middle of the bounds")
        estimate = middle if upper / 2 <= lower else None
    value, doubt, method = None, None, None
    if estimate and finding.verdict != "diverging":
        value, method = min(max(estimate.value, lower), upper), estimate.method
        doubt = None if estimate.uncertainty is None else min(estimate.uncertainty, max(value - lower, upper - value))
    return BarronNorm(
        lower=lower if finding.certificate or upper == 0 or value == 0 else None,
        estimate=value,
        uncertainty=doubt,
        upper=finding.upper,
        verdict=finding.verdict,
        smoothness=smoothness,
        methods=Methods(
            lower=finding.lower_method, estimate=method, upper=finding.upper_method, verdict=finding.verdict_method
        ),
        resolutions=finding.resolutions,
    )


def warnings_for(norms: dict[NormKind, BarronNorm], level: str) -> list[JobWarning]:
    """One warning for each reason, naming all the norms that it concerns."""
    concerned: dict[tuple[str, str], list[str]] = {}
    for kind, norm in norms.items():
        for reason in _reasons(norm, " Try `barron: thorough`." if level == "standard" else ""):
            concerned.setdefault(reason, []).append(f"`{kind}`")
    return [
        JobWarning(code=code, message=f"{' and '.join(kinds)}: {text}") for (code, text), kinds in concerned.items()
    ]


def _reasons(norm: BarronNorm, advice: str) -> Iterator[tuple[str, str]]:
    if norm.lower is None:
        yield "barron_no_lower", f"no certificate was found within the budget of work.{advice}"
    if norm.verdict == "diverging":
        cause = (norm.methods.verdict or "").removeprefix("proved: ")
        yield "barron_diverging", f"infinite, so there is no estimate and no upper bound: {cause}."
        return
    if norm.verdict == "undecided":
        yield "barron_undecided", "not proved finite or infinite. An estimate holds only if the norm is finite."
    if norm.upper is None:
        yield "barron_no_upper", "no upper bound, since no representation of known cost was found for this formula."
    if norm.estimate is None:
        yield "barron_unresolved", f"no estimate, since the finest resolution does not resolve the target.{advice}"
    elif norm.uncertainty is None:
        yield "barron_estimate_crude", "the estimate sees only samples, or omits the polynomial. It may be too low."
    elif norm.uncertainty > _ROUGH * norm.estimate > 0:
        yield "barron_estimate_rough", f"the estimate is uncertain by more than {_ROUGH:.0%}. Quote the bounds instead."
