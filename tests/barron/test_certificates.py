"""Certificates hold up in a program that shares no code with the one that made them."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from barron.asking import ROOT, ask, ball, checked_lower, cosine, cube

from ridgelab_numerics.barron.fitting.plane_sweep import plane_supremum
from ridgelab_numerics.device import default_device

_WITHOUT_US = "import runpy, sys; sys.modules.update(dict.fromkeys(('ridgelab_schemas', 'scipy', 'torch', 'flint')))\n"


def run_script(certificate, folder):
    path = folder / "certificate.json"
    path.write_text(json.dumps(certificate))
    code = _WITHOUT_US + "sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    command = [sys.executable, "-c", code, ROOT / "examples/check_certificate.py", path]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("formula", "domain"), [("sin(pi*x)", cube()), ("exp(-4*(x^2+y^2))", ball(2))])
def test_the_script_accepts_a_certificate_and_refuses_an_inflated_one(formula, domain, tmp_path):
    certificate = json.loads(ask(formula, domain).certificates["variation_seminorm"].model_dump_json())
    assert run_script(certificate, tmp_path).returncode == 0
    refused = run_script(certificate | {"lower": 1.001 * certificate["lower"]}, tmp_path)
    assert refused.returncode == 1
    assert "does not support" in refused.stderr


@pytest.mark.parametrize(
    ("formula", "domain", "dictionary"),
    [
        ("exp(x)+2", cube(1, 0.1, 0.99), 0),
        ("x^2+3", cube(), 1),
        ("sin(3*x)", cube(1, -0.99, 0.99), 3),
        ("exp(x)", cube(), 6),
        ("abs(x-0.2)^2.5", cube(), 2),
        ("sqrt(abs(x))", cube(), 1),
        ("sin(x)", cube(1, 1e6, 1e6 + 50), 2),
        ("sin(x*y)+5", {"box": [[0, 1], [1, 3]]}, 1),
        ("cos(x^2+y^2)+4", ball(2, 1.5, [0.1, 0]), 2),
        ("tanh(0.3*x1-x2+0.7*x5)", cube(5, -0.99, 0.99), 2),
        ("exp(-3*sum(xi^2))", ball(4), 1),
        ("1/(1+9*x^2)", cube(1, -1, 2), cosine(1.5)),
        ("sin(3*x*y)", ball(2), cosine(1)),
        ("exp(x)", cube(3), cosine(0)),
    ],
)
def test_certificates_support_their_bounds(formula, domain, dictionary):
    answer = ask(formula, domain, dictionary)
    assert answer.certificates
    for certificate in answer.certificates.values():
        low, high = np.array(answer.request.domain.bounds).T
        reference = (2 * np.array(certificate.points) - low - high) / (high - low)
        assert np.linalg.norm(reference, 2 if "ball" in domain else np.inf, axis=1).max() <= 1
        found = checked_lower(certificate.model_dump(), answer.request.program)
        assert certificate.lower * (1 - 1e-9) <= found <= certificate.lower * 1.2


def test_the_check_notices_other_values_and_stray_weights():
    certificate = ask("sin(pi*x)", cube()).certificates["variation_seminorm"].model_dump()
    with pytest.raises(ValueError, match="not this target"):
        checked_lower(certificate, lambda points: np.cos(points[:, 0]))
    certificate["weights"][0] *= 1 + 1e-9
    with pytest.raises(ValueError, match="annihilate"):
        checked_lower(certificate)


@pytest.mark.parametrize("power", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_sweeps_bound_a_dense_search_closely(power, seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-0.7, 0.7, (12, 2)) if seed else np.mgrid[-1:2, -1:2].reshape(2, -1).T * 0.7
    weights = random.normal(size=len(points))
    weights -= weights.mean()
    angles, biases = np.linspace(0, 2 * math.pi, 1500), np.linspace(-2, 2, 801)
    heights = np.stack([np.cos(angles), np.sin(angles)], 1) @ points.T
    searched = max(np.abs(np.maximum(heights + bias, 0) ** power @ weights).max() for bias in biases)
    on_device = (torch.tensor(array, device=default_device()) for array in (points, weights))
    assert searched <= plane_supremum(*on_device, power, True, 2048) <= 1.01 * searched
