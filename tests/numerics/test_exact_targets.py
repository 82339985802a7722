"""Targets that a network can represent come back exact, narrow and at once."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

LINE, SQUARE, CUBE = [[-1, 1]], [[-1, 1]] * 2, [[0, 1]] * 3
COSINE = {"family": "cosine"}


@pytest.mark.parametrize(
    ("formula", "domain", "power", "width", "needed"),
    [
        ("x^2+x*y", SQUARE, 2, 50, 6),
        ("abs(x-1/3)", LINE, 1, 2, 2),
        ("7", CUBE, 1, 16, 2),
        ("7", CUBE, 6, 16, 7),
        ("x-2*y+1", CUBE, 3, 16, 4),
        ("x*y*z+x^2", CUBE, 3, 64, 20),
        ("x+y<0.3", SQUARE, 0, 8, 1),
        ("floor(5*x)", LINE, 0, 32, 10),
        ("relu(sum(xi)-15)-2*abs(x7-x9)", {"cube": {"dim": 30}}, 1, 8, 3),
    ],
)
def test_exact_to_rounding(solve, formula, domain, power, width, needed):
    result = solve(formula, domain, width, power).result
    assert result.relative_error < 1e-12
    assert result.stopped == "rounding_floor"
    assert result.width <= needed
    assert result.history[-1].width == result.width
    assert result.network_l1 < 200
    assert result.rate.observed is None


def test_zero_has_no_relative_error_and_no_rate(solve):
    snapshot = solve("0", CUBE, 16)
    result = snapshot.result
    assert (result.error, result.relative_error, result.rate.observed, result.network_l1) == (0, None, None, 0)
    assert "zero_target" in [warning.code for warning in result.warnings]
    assert snapshot.network([0.1, 0.2, 0.3]) == 0


def test_a_jump_is_located(solve):
    network = solve("sign(x-1/3)", LINE, 2, power=0).network
    assert network([-1, 1 / 3 - 1e-9, 1 / 3 + 1e-9, 1]) == pytest.approx([-1, -1, 1, 1], abs=1e-12)


@pytest.mark.parametrize(
    ("formula", "domain", "width"),
    [
        ("sin(40*pi*x)", LINE, 1),
        ("cos(3*x+5*y-2*z)+.5*cos(20*x-7*z+1)+cos(y)+2*sin(11*z+9*y)-.3*cos(30*x+y)", [[-1, 1]] * 3, 5),
        ("cos(9*sum(xi*i)/d+1)+cos(20*x3)", {"cube": {"dim": 10}}, 2),
    ],
)
def test_cosines_find_their_frequencies(solve, formula, domain, width):
    assert solve(formula, domain, width, dictionary=COSINE).result.relative_error < 1e-12


def test_a_cosine_costs_its_frequency(solve):
    result = solve("3*cos(10*pi*x)", LINE, 1, dictionary=COSINE | {"smoothness": 2}).result
    assert result.network_l1 == pytest.approx(3 * (1 + 5) ** 2)


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 10**6), dim=st.integers(1, 6), power=st.integers(1, 3), count=st.integers(1, 6))
def test_planted_networks_are_recovered_with_their_coefficient_sum(solve, seed, dim, power, count):
    random = np.random.default_rng(seed)
    weights = random.standard_normal((count, dim))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    biases, coefficients = (
        random.uniform(-0.6, 0.6, count),
        random.uniform(0.5, 2, count) * random.choice([-1, 1], count),
    )
    arguments = ["+".join(f"{weight}*x{axis + 1}" for axis, weight in enumerate(row)) for row in weights]
    formula = "+".join(f"{a}*relu({t}+{b})^{power}" for a, t, b in zip(coefficients, arguments, biases, strict=True))
    result = solve(formula, [[-1, 1]] * dim, count, power).result
    assert result.relative_error < 1e-11
    assert result.network_l1 == pytest.approx(np.abs(coefficients).sum(), rel=1e-6)
