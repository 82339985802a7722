"""Asks for Barron norms as the job does."""

import runpy
from pathlib import Path
from typing import NamedTuple

from ridgelab_numerics.barron import barron_norms
from ridgelab_numerics.device import default_device
from ridgelab_numerics.domain import make_domain
from ridgelab_numerics.target import Target
from ridgelab_schemas.barron import Barron
from ridgelab_schemas.request import JobRequest

ROOT = Path(__file__).parents[2]
checked_lower = runpy.run_path(str(ROOT / "examples/check_certificate.py"))["checked_lower"]


class Answer(NamedTuple):
    request: JobRequest
    barron: Barron
    codes: set[str]
    certificates: dict

    @property
    def seminorm(self):
        return self.barron.variation_seminorm

    @property
    def gauge(self):
        return self.barron.variation_norm

    @property
    def spectral(self):
        return self.barron.spectral


def cube(dim=1, low=-1.0, high=1.0):
    return {"cube": {"dim": dim, "low": low, "high": high}}


def ball(dim, radius=1.0, center=None):
    return {"ball": {"dim": dim, "radius": radius, "center": center}}


def cosine(smoothness):
    return {"family": "cosine", "smoothness": smoothness}


def ask(formula, domain, dictionary=1, widths=(), network=None, **fields):
    """`dictionary` may be a power. Every answer is held to the rules that all answers obey."""
    dictionary = {"power": dictionary} if isinstance(dictionary, int) else dictionary
    fields |= {"target": {"formula": formula}, "domain": domain, "dictionary": dictionary, "width": 0}
    request = JobRequest.model_validate(fields)
    place = make_domain(request.domain, default_device())
    barron, warnings, certificates = barron_norms(request, Target(request.program), place, network, list(widths))
    assert Barron.model_validate_json(barron.model_dump_json()) == barron
    for kind in ("variation_seminorm", "variation_norm", "spectral"):
        if norm := getattr(barron, kind):
            numbers = [number for number in (norm.lower, norm.estimate, norm.upper) if number is not None]
            assert numbers == sorted(numbers)
            assert warnings or (len(numbers) == 3 and norm.uncertainty is not None)
            assert (norm.lower or 0) == (certificates[kind].lower if kind in certificates else 0)
    return Answer(request, barron, {warning.code for warning in warnings}, certificates)


def brackets(norm, truth, digits=1e-11):
    return (norm.lower or 0) <= truth * (1 + digits) and (norm.upper is None or norm.upper >= truth * (1 - digits))
