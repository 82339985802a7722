"""Barron norms against known values, as a Markdown table. Exits with 1 if a bound or a verdict is wrong.

python benchmarks/barron.py --level thorough --dim 2 --cases held-out
"""

import argparse
import sys
import time

from barron_cases import HELD_OUT, REFERENCES, Case

from ridgelab_numerics.barron import barron_norms
from ridgelab_numerics.device import default_device
from ridgelab_numerics.domain import make_domain
from ridgelab_numerics.target import Target
from ridgelab_schemas.barron import BarronNorm
from ridgelab_schemas.request import JobRequest

_DIGITS = 1e-10
_DISGUISABLE = [case for case in REFERENCES + HELD_OUT if case.dim in (2, 3) and case.low and case.kind != "spectral"]
_CASES = {"reference": REFERENCES, "held-out": HELD_OUT, "disguised": [case.disguised() for case in _DISGUISABLE]}


def measure(case: Case, level: str) -> tuple[BarronNorm, float]:
    fields = {"target": {"formula": case.formula}, "domain": case.domain, "dictionary": case.dictionary}
    request = JobRequest.model_validate({**fields, "width": 0, "barron": level})
    start = time.perf_counter()
    norms, _, _ = barron_norms(
        request, Target(request.program), make_domain(request.domain, default_device()), None, []
    )
    return getattr(norms, case.kind), time.perf_counter() - start


def is_sound(case: Case, norm: BarronNorm) -> bool:
    if case.low is None or case.high is None:
        return norm.verdict != "finite" and norm.upper is None
    is_above = norm.upper is None or norm.upper >= case.low * (1 - _DIGITS)
    return norm.verdict != "diverging" and (norm.lower or 0) <= case.high * (1 + _DIGITS) and is_above


def row(case: Case, norm: BarronNorm, seconds: float) -> str:
    """Shares are of the top of the known range, which can only understate `lower`."""
    known = "infinite" if case.high is None else f"{case.high:.6g}"
    if case.low != case.high and case.low is not None and case.high is not None and case.low < case.high * (1 - 1e-6):
        known = f"{case.low:.4g} to {known}" if case.low else f"at most {known}"
    numbers = (norm.lower, norm.estimate, norm.uncertainty, norm.upper)
    shares = ["-" if x is None else f"{x / case.high:.2%}" if case.high else f"{x:.4g}" for x in numbers]
    verdict = norm.verdict if is_sound(case, norm) else f"**WRONG** ({norm.verdict})"
    return "| " + " | ".join([case.label, known, *shares, verdict, f"{seconds:.2f}"]) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", choices=["standard", "thorough"], default="standard")
    parser.add_argument("--cases", choices=list(_CASES), nargs="+", default=list(_CASES))
    parser.add_argument("--dim", type=int, nargs="+", help="only these dimensions")
    parser.add_argument("--name", default="", help="only cases whose label contains this")
    arguments = parser.parse_args()
    cases = [case for group in arguments.cases for case in _CASES[group] if arguments.name in case.label]
    for case in (REFERENCES[0], _DISGUISABLE[0]):
        measure(case, "standard")  # The first call pays for loading the libraries' kernels.
    print("| Target | Norm | `lower` | `estimate` | `uncertainty` | `upper` | Verdict | Seconds |")
    print("|---|---|---|---|---|---|---|---|")
    failures = 0
    for case in cases:
        if arguments.dim is None or case.dim in arguments.dim:
            norm, seconds = measure(case, arguments.level)
            failures += not is_sound(case, norm)
            print(row(case, norm, seconds), flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
