"""Targets on which a careless tool reports a plausible wrong number."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.integrate import quad
from scipy.stats import qmc

from ridgelab_numerics.export import user_network
from ridgelab_numerics.job import fit
from ridgelab_numerics.measuring import Meter
from ridgelab_numerics.problem import pose
from ridgelab_numerics.report import Reporter, reporting_meter
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.events import JobError
from ridgelab_schemas.request import JobRequest

LINE, UNIT, SQUARE = [[-1, 1]], [[0, 1]], [[-1, 1]] * 2
BALL = {"ball": {"dim": 3}}


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.parametrize(
    ("formula", "domain", "norm", "words"),
    [
        ("sqrt(x)", UNIT, "H1", "H1 norm is infinite"),
        ("sign(x-1/3)", LINE, "H1", "jumps at x = 0.333333333"),
        ("x<0.3", LINE, "H1", "jumps at x = 0.3,"),
        ("x/abs(x)", LINE, "H1", "jumps"),
        ("x/sqrt(x^2)", LINE, "H1", "jumps"),
        ("where(x>0, relu(y-0.8), 0)", SQUARE, "H1", "jumps"),
        ("x+y+(x>0.3)*(x<0.31)*(y>0.6)*(y<0.61)", SQUARE, "H1", "jumps"),
        ("prod(xi>0.9)", {"cube": {"dim": 6}}, "H1", "jumps"),
        ("atan(1/x)", LINE, "H1", "jumps"),
        ("sin(x)+1e-6*floor(2*x)", LINE, "H1", "jumps"),
        ("x^2+y^2<0.25", SQUARE, "H1", "jumps"),
        ("atan2(y,x)", SQUARE, "H1", "jumps"),
        ("sum(xi)>3", {"cube": {"dim": 10}}, "H1", "jumps"),
        ("sqrt(1-x^2-y^2)", {"ball": {"dim": 2}}, "H1", "not in H1"),
        ("1/(x-0.3)", UNIT, "L2", "does not converge"),
        ("1/sqrt(abs(x-0.2))", UNIT, "L2", "near x = 0.2"),
        ("tan(2*x)", LINE, "L2", "does not converge"),
        ("1/(x-y)", SQUARE, "L2", "does not converge"),
        ("1/sqrt(x^2+y^2)", SQUARE, "L2", "does not converge"),
    ],
)
def test_a_target_outside_the_space_fails(solve, formula, domain, norm, words):
    with pytest.raises(JobError, match=re.escape(words)) as failure:
        solve(formula, domain, 8, norm=norm)
    assert failure.value.code == "not_in_space"


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("sqrt(x)", LINE),
        ("exp(900*x)", LINE),
        ("sqrt(x)<0.5", LINE),
        ("sqrt(x-1e-5)", UNIT),
        ("sqrt(x^2+y^2-1e-6)", SQUARE),
    ],
)
def test_an_undefined_region_fails_and_names_a_point_in_it(solve, make_request, formula, domain):
    with pytest.raises(JobError) as failure:
        solve(formula, domain, 8)
    assert failure.value.code == "target_not_finite"
    place = re.search(r"at (?:x = )?\(?(.*?)\)? and around", str(failure.value))[1]
    assert not np.isfinite(make_request(formula, domain, 8).program([float(x) for x in place.split(",")]))


@pytest.mark.parametrize(
    ("formula", "domain", "norm", "size"),
    [
        ("log(x)", UNIT, "L2", math.sqrt(2)),
        ("abs(x)^-0.25", LINE, "L2", 2),
        ("where(x>0, x^1.5, 0)", LINE, "H1", math.sqrt(1 / 4 + 9 / 8)),
        ("(x>0)*sqrt(x*(x>0))^3", LINE, "H1", math.sqrt(1 / 4 + 9 / 8)),
        ("sqrt(x^2+y^2)", SQUARE, "H1", math.sqrt(8 / 3 + 4)),
        ("x^x", UNIT, "L2", math.sqrt(quad(lambda x: x ** (2 * x), 0, 1)[0])),
        ("sin(7*x)/(7*x)", LINE, "L2", math.sqrt(quad(lambda x: np.sinc(7 * x / math.pi) ** 2, -1, 1)[0])),
        ("exp(-((x-0.613)/0.0005)^2)", UNIT, "L2", 0.025033),
        ("exp(-((x-0.613)/1e-9)^2)", UNIT, "L2", math.sqrt(1e-9 * math.sqrt(math.pi / 2))),
        ("0.3<x<0.3000001", UNIT, "L2", math.sqrt(1e-7)),
        ("tanh(1e6*x)", LINE, "H1", math.sqrt(2 + 4e6 / 3)),
        ("exp(-((x-.3)^2+(y-.6)^2)/1e-8)", SQUARE, "L2", math.sqrt(math.pi / 2 * 1e-8)),
        ("exp(-((x-.3)/1e-6)^2)", SQUARE, "L2", math.sqrt(2e-6 * math.sqrt(math.pi / 2))),
        ("1/sqrt(sum(xi^2))", BALL, "L2", math.sqrt(4 * math.pi)),
        ("x/sqrt(sum(xi^2))", BALL, "H1", math.sqrt(4 * math.pi / 9 + 8 * math.pi / 3)),
        ("exp(-10*sum(xi^2))", {"cube": {"dim": 20, "low": -1}}, "L2", (math.pi / 20) ** 5),
        ("prod(sin(pi*xi))", {"cube": {"dim": 50}}, "L2", 0.5**25),
        ("exp(-sum(xi^2))", {"cube": {"dim": 10, "low": -1}}, "H1", 7.24219457824),
        ("1", {"ball": {"dim": 5, "radius": 2, "center": [1, 2, 3, 4, 5]}}, "L2", math.sqrt(8 * math.pi**2 / 15 * 32)),
        ("x^-0.25", UNIT, "L2", math.sqrt(2)),
        ("sin(x*10*pi)^1e6", UNIT, "L2", (math.pi * 1e6) ** -0.25),
        ("sum(xi^2)<0.09", {"cube": {"dim": 10, "low": -1}}, "L2", math.sqrt(math.pi**5 / 120 * 0.3**10)),
        ("(abs(x-0.3)<0.001)*(abs(y-0.6)<0.001)", SQUARE, "L2", 2e-3),
        ("prod(xi>0.9)", {"cube": {"dim": 6}}, "L2", 1e-3),
        ("1e200*x", UNIT, "L2", 1e200 / math.sqrt(3)),
    ],
)
def test_the_target_s_norm_is_right(solve, formula, domain, norm, size):
    result = solve(formula, domain, 2, norm=norm).result
    assert result.target_norm == pytest.approx(size, rel=1e-4 if domain in (LINE, UNIT) else 1e-2, abs=0)
    assert result.error <= 1.02 * size
    assert not codes(result) & {"norm_may_diverge", "unresolved_feature"}


@pytest.mark.parametrize(
    ("patch", "dim", "size"),
    [
        ("exp(x)*exp(-((x-0.3)/0.001)^2)*exp(-((y-0.6)/0.001)^2)", 2, math.exp(0.3) * 1e-3 * math.sqrt(math.pi / 2)),
        ("(x>0.3)*(x<0.31)*(y>0.6)*(y<0.61)", 2, 0.01),
        ("(0.3<x<0.35)*(0.6<y<0.65)*(0.1<z<0.15)", 3, 0.05**1.5),
        ("relu(1-abs(x-0.3)/0.005)*relu(1-abs(y-0.6)/0.005)", 2, 0.005 * 2 / 3),
        ("1/cosh(1000*(x-0.3))/cosh(1000*(y-0.6))", 2, 2e-3),
    ],
)
def test_a_patch_written_as_a_product_counts_as_error(solve, patch, dim, size):
    result = solve(f"x+y+{patch}", [[-1, 1]] * dim, 4).result
    assert result.error == pytest.approx(size, rel=0.03)
    assert result.stopped == "width"


@pytest.mark.parametrize(
    ("layers", "size"),
    [
        ("1e-4*exp(-((x-.3)/1e-5)^2)", math.sqrt(2e-3 * math.sqrt(math.pi / 2))),
        ("1e-7*exp(-((y-.3)/1e-6)^2)", math.sqrt(2e-8 * math.sqrt(math.pi / 2))),
        ("1e-6*(exp(-(x+1)/1e-6)+exp(-(y+1)/1e-6))", math.sqrt(2e-6)),
    ],
)
def test_a_low_layer_on_a_slope_counts_as_error(make_request, layers, size):
    problem = pose(make_request(f"y+{layers}", SQUARE, 1, norm="H1"), torch.device("cpu"))
    tensor = problem.domain.center.new_tensor
    slope = user_network(problem, Shallow(tensor([[0, 1, 0], [0, -1, 0]]), tensor([1, -1]) / problem.survey.scale))
    assert problem.survey.value_flaw is problem.survey.gradient_flaw is None
    assert reporting_meter(problem).measure(slope).error.value == pytest.approx(size, rel=0.02)


@pytest.mark.parametrize(
    ("formula", "is_resolved"),
    [
        ("y+1e-4*exp(-((x+0.01*y-.3)/1e-5)^2)", False),
        ("y+1e-4*exp(-((x+1e-3*sin(5*pi*y)-.3)/1e-5)^2)", False),
        ("x+y+1e-7*exp(-((y+0.1*x)/1e-6)^2)", False),
        ("y-1e-6*tanh((y+0.1*x)/1e-6)", False),
        ("sqrt((x+y)^2+1e-8)", True),
    ],
)
def test_a_bent_or_slanted_layer_is_out_of_reach_and_a_rounded_kink_is_no_layer(make_request, formula, is_resolved):
    survey = pose(make_request(formula, SQUARE, 1), torch.device("cpu")).survey
    assert (not survey.value_flaw and not survey.gradient_flaw) == is_resolved


def test_a_parabola_that_levels_off_at_the_boundary_is_no_narrow_feature(make_request):
    request = make_request("log(sum(exp(4*xi)))", {"cube": {"dim": 4}}, 1)
    assert not pose(request, torch.device("cpu")).survey.foci


def test_an_error_in_another_norm_that_did_not_settle_is_null(make_request, monkeypatch):
    problem = pose(make_request("exp(x*y)", SQUARE, 1), torch.device("cpu"))
    reporter, measured = Reporter(problem), reporting_meter(problem, with_gradients=True).measure(None)
    l2, h1 = measured.by_order
    for share, expected, code in ((0.03, h1.value, "error_unsettled"), (0.1, None, "no_h1_error")):
        doubtful = replace(measured, by_order=[l2, h1._replace(uncertainty=share * h1.value)])
        monkeypatch.setattr(Meter, "measure", lambda meter, network, doubtful=doubtful: doubtful)
        result = reporter.result(None, [], "width", 0.0, 0)
        assert (l2.value, expected) == (result.errors.L2, result.errors.H1)
        assert codes(result) & {"error_unsettled", "no_h1_error"} == {code}


def test_the_borehole_s_boundary_layer_is_in_its_h1_error():
    request = JobRequest.model_validate({"target": {"gallery": "borehole"}, "width": 2, "barron": "off"})
    snapshot, (low, high) = fit(request), np.transpose(request.region.bounds)
    x = qmc.scale(qmc.Sobol(8, seed=0).random(2**14), low, high)

    def error(points):
        return request.program(points) - snapshot.network(points)

    slopes = [(error(x + step) - error(x)) / step.sum() for step in np.diag(1e-7 * (high - low))]
    size = math.sqrt(np.square([error(x), *slopes]).sum(0).mean() * np.prod(high - low))
    assert pytest.approx(size, rel=0.02) == snapshot.result.errors.H1


def test_a_target_that_no_point_finds_is_not_called_zero(solve):
    with pytest.raises(JobError) as failure:
        solve("prod(xi>0.5)", {"cube": {"dim": 40}}, 2)
    assert failure.value.code == "unresolved_feature"


@pytest.mark.parametrize("formula", ["floor(x)", "x>0"])
def test_a_value_on_the_boundary_alone_is_no_error(solve, formula):
    assert solve(formula, UNIT, 4).result.errors.Linf < 1e-12


def test_a_large_offset_is_not_taken_for_rounding(solve):
    result = solve("300+sin(x-1.7e9)", [[1.7e9, 1.7e9 + 6]], 128).result
    assert (result.stopped, result.width) == ("width", 128)
    assert result.error < 1.5e-4


def test_a_spike_is_found_and_its_error_is_true(solve):
    snapshot = solve("exp(-((x-0.613)/0.0005)^2)", UNIT, 32)
    x = np.linspace(0, 1, 2_000_001)
    error = math.sqrt(np.trapezoid((snapshot.network(x) - np.exp(-(((x - 0.613) / 0.0005) ** 2))) ** 2, x))
    assert snapshot.result.relative_error < 0.01
    assert snapshot.result.error == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize("formula", ["(1-cos(x))/x^2", "(x-sin(x))/x^3", "x^2/(1-cos(x))", "(exp(x)-1)/x"])
def test_rounding_near_zero_over_zero_is_not_taken_for_a_feature(solve, formula):
    result = solve(formula, LINE, 32, power=2, norm="H1").result
    assert result.error < 2e-4
    assert result.errors.Linf < 1e-5
    assert not result.warnings


@pytest.mark.parametrize(
    ("formula", "domain", "code"),
    [
        ("abs(x)^-0.45", LINE, "norm_may_diverge"),
        ("1+exp(-1e4*(sin(x)^2+sin(y)^2))", [[1, 13.6]] * 2, "unresolved_feature"),
        ("exp(-((x+y-.3)/1e-6)^2)+y^2", SQUARE, "unresolved_feature"),
    ],
)
def test_a_doubtful_integral_warns_and_gives_no_rate(solve, formula, domain, code):
    result = solve(formula, domain, 8).result
    assert code in codes(result)
    assert "No rate is given: the errors are in doubt." in [warning.message for warning in result.warnings]
    assert result.rate.observed is None
    assert result.relative_error < 1


@pytest.mark.parametrize(
    ("formula", "power", "missing"),
    [
        ("sign(x-1/3)", 1, {"H1"}),
        ("sqrt(x)", 1, {"H1"}),
        ("log(x)", 1, {"H1", "Linf"}),
        ("x^2", 0, {"H1"}),
        ("abs(x-.5)^1.5", 1, set()),
    ],
)
def test_errors_that_do_not_exist_are_null_with_a_warning(solve, formula, power, missing):
    result = solve(formula, UNIT, 8, power).result
    assert {norm for norm, value in result.errors if value is None} == missing
    assert {code for code in codes(result) if code.endswith("_error")} == {
        f"no_{norm.lower()}_error" for norm in missing
    }


def test_a_continuous_network_misses_a_jump_by_half_its_height(solve):
    assert solve("sign(x-1/3)", LINE, 16).result.errors.Linf >= 0.999


def test_an_unresolved_wave_has_no_rate(solve):
    result = solve("sin(40*pi*x)", LINE, 32).result
    assert result.rate.observed is None
    assert "not_converging" in codes(result)


def test_units_and_offsets_do_not_matter(solve):
    jobs = [("sin(x)", 0), ("1e-9*sin(x)", 0), ("1e9*sin(x)", 0), ("sin(x)", 1e6)]
    errors = [solve(formula, [[low, low + 50]], 64, power=2).result.relative_error for formula, low in jobs]
    assert max(errors) < min(5e-3, 1.1 * min(errors))


def test_an_overflowing_norm_fails(solve):
    with pytest.raises(JobError) as failure:
        solve("1e305*sin(x/1e14)", [[0, 1e15]], 2)
    assert failure.value.code == "overflow"
