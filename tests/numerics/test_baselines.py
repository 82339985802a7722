"""Baselines against closed forms and their theorems' slopes."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import skfem
import torch

from ridgelab_numerics.baselines import measure_baselines
from ridgelab_numerics.baselines.elements import uniform_rows
from ridgelab_numerics.baselines.lagrange import LagrangeFunction
from ridgelab_numerics.problem import pose
from ridgelab_numerics.report import reporting_meter
from ridgelab_schemas.theorems import THEOREMS, Setting

CPU, UNIT, BOTH_SIDES, DISC = torch.device("cpu"), [[0, 1]], [[-1, 1]], {"ball": {"dim": 2}}


@pytest.fixture
def measure(make_request):
    """Beside a network of so many parameters, without fitting one."""

    def run(name, formula, domain, parameters, **fields):
        problem = pose(make_request(formula, domain, 1, baselines=[name], effort="quick", **fields), CPU)
        return measure_baselines(problem, SimpleNamespace(parameters=parameters + 1))

    return run


def slope(rows):
    return math.log(rows[-2].error / rows[-1].error, rows[-1].cells / rows[-2].cells)


def test_linear_elements_on_eight_cells(measure):
    """Nodal values of a cosine diagonalise the mass matrix. The interpolant is best in the seminorm of H1."""
    angle = math.pi / 8
    last = measure("fem", "cos(pi*x)", UNIT, 9)[0]["fem"][-1]
    assert (last.cells, last.parameters, last.degree) == (8, 9, 1)
    assert last.error == pytest.approx(math.sqrt((1 - 3 * np.sinc(1 / 16) ** 4 / (2 + math.cos(angle))) / 2), rel=1e-8)
    # On a side of 1e-4 the full norm is the seminorm, which is 100 times that on the unit interval.
    last = measure("fem", "sin(1e4*pi*x)", [[0, 1e-4]], 9, norm="H1")[0]["fem"][-1]
    assert last.error / 100 == pytest.approx(math.sqrt(math.pi**2 / 2 - 128 * math.sin(angle / 2) ** 2), rel=1e-8)


def test_a_paraboloid_on_128_triangles(make_request):
    """With the boundary's values held, the interpolant is best. The baseline frees them, and gains a little."""
    problem = pose(make_request("1e8*(x^2+y^2)", [[0, 1e-4]] * 2, 1, norm="H1", effort="thorough"), CPU)
    mesh, meter = skfem.MeshTri1.init_tensor(*[np.linspace(-1, 1, 9)] * 2), reporting_meter(problem)
    function = LagrangeFunction(problem, mesh, 1)
    function.coefficients = (((mesh.p + 1) / 2) ** 2).sum(0) / problem.survey.scale
    held = meter.measure(function).error.value
    function.fit()
    assert held == pytest.approx(math.sqrt(2 / 3) / 8, rel=3e-3)
    assert 0.9 * held < meter.measure(function).error.value < held


@pytest.mark.parametrize(
    ("domain", "power", "norm", "parameters"),
    [
        *[(UNIT, power, norm, 40) for power, norm in [(0, "L2"), (1, "L1"), (2, "Linf"), (3, "H1"), (5, "L2")]],
        *[(UNIT * 2, power, norm, 200) for power, norm in [(1, "L2"), (2, "H1"), (3, "L2")]],
        (DISC, 1, "H1", 500),
        (UNIT * 3, 1, "L2", 300),
    ],
)
def test_elements_converge_at_their_order(make_request, domain, power, norm, parameters):
    problem = pose(make_request("sin(1+sum(xi*(1+1/i)))", domain, 1, power, norm=norm, effort="quick"), CPU)
    rows = list(uniform_rows(problem, reporting_meter(problem), parameters))
    expected = THEOREMS["finite_elements"].exponent(Setting(problem.domain.dim, problem.order, power))
    assert rows[-2].parameters < parameters <= rows[-1].parameters
    assert slope(rows) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(("formula", "domain", "order"), [("x^0.1", UNIT, 2), ("(x^2+y^2)^-0.2", UNIT * 2, 1)])
def test_refinement_restores_the_order_at_a_singularity(measure, formula, domain, order):
    found, _ = measure("fem", formula, domain, 200)
    assert slope(found["fem"]) < 0.4 * order
    assert slope(found["fem_adaptive"]) > 0.8 * order
    assert found["fem_adaptive"][-1].error < found["fem"][-1].error / 10


@pytest.mark.parametrize(
    ("formula", "domain", "norm", "degree", "error"),
    [
        ("x^4", BOTH_SIDES, "L2", 3, 8 / 35 * math.sqrt(2 / 9)),
        ("x^4", BOTH_SIDES, "Linf", 3, 1 / 8),
        ("x^4", BOTH_SIDES, "L1", 3, 1 / 8),
        ("x^2", BOTH_SIDES, "H2", 1, math.sqrt(8 / 45 + 8 / 3 + 8)),
        ("x*y", [[-1, 1], [-2, 2]], "H1", 1, math.sqrt(32 / 9 + 40 / 3)),
        ("x^2+y^2", DISC, "L2", 1, math.sqrt(math.pi / 12)),
        ("x^2+y^2", DISC, "Linf", 1, 1 / 2),
        ("x1*x2*x3+x4^2-x5*x6", BOTH_SIDES * 6, "L2", 2, math.sqrt(64 / 27)),
    ],
)
def test_polynomials_are_the_best_in_each_norm(measure, formula, domain, norm, degree, error):
    dim = len(domain) if isinstance(domain, list) else 2
    count = math.comb(dim + degree + 1, dim)
    *_, best, exact = measure("polynomial", formula, domain, count, norm=norm, power=2)[0]["polynomial"]
    assert (best.degree, best.parameters) == (degree, math.comb(dim + degree, dim))
    assert best.error == pytest.approx(error, rel=0.015)
    assert exact.error < 1e-11


def test_what_does_not_apply_or_fit_is_skipped_with_its_count(measure):
    finite = {"dictionary": {"family": "finite", "atoms": ["x"]}}
    for name, dim, fields, kept, words in [
        ("fem", 10, {}, 0, "59,049 parameters"),
        ("fem", 2, {"norm": "H2", "power": 2}, 0, "not in H2"),
        ("polynomial", 60, {}, 2, "1,891 parameters"),
        ("random_features", 1, finite, 0, "no inner weights"),
    ]:
        found, [warning] = measure(name, "exp(x1)", UNIT * dim, 1000, **fields)
        assert (list(found), len(found[name]), warning.code) == ([name], kept, "baseline_skipped")
        assert words in warning.message


def test_a_job_s_random_features_are_those_of_the_method(solve):
    beside = solve("exp(x*y)", UNIT * 2, 4, l1_bound=0.1, baselines=["random_features"])
    rows = {row.parameters: row.error for row in beside.result.baselines["random_features"]}
    assert max(rows) == 4 * (2 + 2)
    assert rows[16] == pytest.approx(solve("exp(x*y)", UNIT * 2, 16, method="random_features").result.error, rel=0.02)
