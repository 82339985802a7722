"""Seeded properties: the bounds hold on targets whose norms an independent computation gives."""

import math

import numpy as np
import pytest
from barron.asking import ask, ball, brackets, cosine, cube

from ridgelab_schemas.formula import parse_formula
from ridgelab_schemas.formula.vocabulary import FUNCTIONS


def affine(slopes, bias):
    return "(" + "+".join(f"({slope!r})*x{axis + 1}" for axis, slope in enumerate(slopes.tolist())) + f"+({bias!r}))"


def neuron(argument, power):
    return f"relu({argument})^{power}" if power else f"({argument} > 0)"


@pytest.mark.parametrize("seed", range(20))
def test_finite_networks(seed):
    random = np.random.default_rng(seed)
    dim, power, is_ball = (1, 1, 2, 3, 10)[seed % 5], seed % 4, seed % 3 == 0
    slopes, sizes = random.normal(size=(6, dim)), random.normal(size=6)
    extents = np.linalg.norm(slopes, 2 if is_ball else 1, axis=1)
    biases = extents * random.uniform(-1.3, 1.3, 6)
    terms = zip(sizes.tolist(), slopes, biases.tolist(), strict=True)
    answer = ask(
        "+".join(f"({a!r})*{neuron(affine(w, b), power)}" for a, w, b in terms), (ball if is_ball else cube)(dim), power
    )
    costs = np.abs(sizes) * np.linalg.norm(slopes, axis=1) ** power
    truth = costs[np.abs(biases) < extents].sum()
    assert brackets(answer.seminorm, truth)
    assert (answer.seminorm.estimate, answer.seminorm.upper) == pytest.approx((truth, truth), rel=1e-10)
    assert answer.seminorm.lower > (0.999 * truth if dim == 1 else 0)
    assert answer.gauge.lower <= costs.sum() * (1 + 1e-11)
    assert truth * (1 - 1e-11) <= answer.gauge.upper <= costs.sum() * (1 + 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_sums_of_ridges(seed):
    random = np.random.default_rng(seed)
    dim, power, count = (2, 3, 6)[seed % 3], seed % 4, 1 + seed // 4
    slopes, phases = 2 * random.normal(size=(count, dim)), random.uniform(0, 6, count)
    formula = "+".join(f"sin{affine(w, phase)}" for w, phase in zip(slopes, phases.tolist(), strict=True))
    t = np.linspace(-1, 1, 400_001)
    cost = sum(
        np.abs(np.diff(np.sin(speed * t + phase + power * math.pi / 2))).sum() * speed**power / math.factorial(power)
        for speed, phase in zip(np.linalg.norm(slopes, axis=1), phases, strict=True)
    )
    norm = ask(formula, ball(dim), power).seminorm
    assert cost * (1 - 1e-8) <= norm.upper <= cost * 1.001
    assert (0.98 * cost if count == 1 else 0) < norm.lower <= cost * (1 + 1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_sums_of_waves(seed):
    random = np.random.default_rng(seed)
    dim, smoothness = 1 + seed % 3, float(random.uniform(0, 3))
    slopes, phases = 4 * random.normal(size=(3, dim)), random.uniform(0, 6, 3)
    formula = "+".join(f"cos{affine(w, phase)}" for w, phase in zip(slopes, phases.tolist(), strict=True))
    cost = ((1 + np.linalg.norm(slopes, axis=1) / (2 * math.pi)) ** smoothness).sum()
    norm = ask(formula, cube(dim), cosine(smoothness)).spectral
    assert norm.upper == pytest.approx(cost, rel=1e-12)
    assert 0.3 * cost < norm.lower <= cost


_CALLS = {1: "{}(0.4*x+0.45)", 2: "{}(x+1.5, x-0.3)", 3: "{}(x>0.2, x^2, 1-x)", None: "{}(x^2, 0.3-x, 0.1)"}


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_every_function_means_the_same_in_interval_arithmetic(name):
    """Times a wave, so that the values matter and not just their range."""
    call = f"{name}(x+2.5)" if name.endswith("cosh") else _CALLS[FUNCTIONS[name][0]].format(name)
    formula = f"{call}*sin(5*x) + {call.replace('0.4*x', '0.4*x^3')}"
    formula = formula.replace("0.4*x", "3*x") if name in ("floor", "ceil", "sign", "abs", "relu") else formula
    truth = np.abs(np.diff(parse_formula(formula, 1)(np.linspace(-1, 1, 200_001)))).sum()
    norm = ask(formula, cube(), 0).seminorm
    assert (norm.lower, norm.estimate, norm.upper) == pytest.approx((truth,) * 3, rel=2e-4)


@pytest.mark.parametrize(
    "formula", ["sin(x)*cos(2*y)^2", "(sin(x+1)+2)*sin(y-x)*cos(3*y)", "x^2*y-3*y^3+x", "exp(-x^2)*exp(-3*(y-0.2)^2)"]
)
@pytest.mark.parametrize("dictionary", [1, 2, cosine(1.5)])
def test_products_are_priced_above_what_a_fit_finds(formula, dictionary):
    read, fitted = (ask(text, cube(2), dictionary) for text in (formula, f"where(x*y < 9, {formula}, 0)"))
    for kind in fitted.certificates:
        assert (
            getattr(fitted.barron, kind).lower
            <= getattr(read.barron, kind).upper
            < 10 * getattr(fitted.barron, kind).lower
        )
