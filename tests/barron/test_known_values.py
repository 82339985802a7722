"""The reference values, and further closed forms, at the default level."""

import runpy
from functools import cache

import pytest
from barron.asking import ROOT, ask, ball, brackets, cube

_CASES = runpy.run_path(str(ROOT / "benchmarks/barron_cases.py"))
CASES = {case.label: case for case in _CASES["REFERENCES"] + _CASES["HELD_OUT"]}
assert len(CASES) == len(_CASES["REFERENCES"] + _CASES["HELD_OUT"])


def labels(condition):
    return pytest.mark.parametrize("label", [label for label, case in CASES.items() if condition(case)])


@cache
def norm_of(label):
    case = CASES[label]
    return getattr(ask(case.formula, case.domain, case.dictionary).barron, case.kind)


@labels(lambda case: case.high is not None)
def test_finite_norms_lie_between_the_bounds(label):
    case, norm = CASES[label], norm_of(label)
    assert 0 < norm.lower <= case.high * (1 + 1e-10)
    assert norm.upper is None or norm.upper >= case.low * (1 - 1e-10)
    assert norm.verdict == "finite"
    assert (
        case.low - norm.uncertainty - 1e-10 * case.high <= norm.estimate <= case.high * (1 + 1e-10) + norm.uncertainty
    )


@labels(lambda case: case.high is None)
def test_infinite_norms_are_called_diverging(label):
    norm = norm_of(label)
    values = [resolution.value for resolution in norm.resolutions]
    assert norm.verdict == "diverging"
    assert norm.upper is None
    assert values[-1] > 1.3 * values[0]


@labels(lambda case: case.dim == 1 and case.high and case.kind != "spectral")
def test_variation_norms_are_sharp_in_one_dimension(label):
    truth, norm = CASES[label].high, norm_of(label)
    assert norm.estimate == pytest.approx(truth, rel=1e-4)
    assert norm.lower >= 0.99 * truth
    assert norm.upper <= 1.001 * truth


@labels(lambda case: case.dim == 1 and case.kind == "spectral")
def test_spectral_norms_are_sharp_in_one_dimension(label):
    assert norm_of(label).lower >= 0.98 * CASES[label].high
    assert norm_of(label).estimate == pytest.approx(CASES[label].high, rel=0.01)


@labels(lambda case: case.dim == 2 and case.high and case.kind != "spectral")
def test_lower_bounds_in_the_plane(label):
    assert norm_of(label).lower >= 0.8 * CASES[label].high


@labels(lambda case: case.dim > 1 and case.high and case.kind != "spectral")
def test_structure_gives_sharp_estimates_and_upper_bounds(label):
    case, norm = CASES[label], norm_of(label)
    is_exact = case.low > 0.9999 * case.high
    assert norm.estimate == pytest.approx(case.high, rel=1e-4 if is_exact else 0.1)
    assert norm.upper <= (1.01 if is_exact else 1.03) * case.high


@labels(lambda case: case.dim in (2, 3) and case.name in ("gaussian-ball", "saddle", "creases", "quartic", "cauchy"))
def test_fits_alone_estimate_within_their_uncertainty(label):
    case = CASES[label].disguised()
    norm = ask(case.formula, case.domain, case.dictionary).seminorm
    assert norm.upper is None
    assert brackets(norm, case.high)
    assert abs(norm.estimate - case.high) <= min(norm.uncertainty, (0.1 if case.dim == 2 else 0.2) * case.high)


@pytest.mark.parametrize("power", [0, 2, 3])
def test_fits_and_the_radial_formula_agree_at_other_powers(power):
    read = ask("cos(2*(x^2+y^2))", ball(2), power).seminorm
    fitted = ask("where(x*y < 9, cos(2*(x^2+y^2)), 0)", ball(2), power).seminorm
    assert fitted.upper is None
    assert 0.3 * read.upper < fitted.lower <= read.upper
    assert abs(fitted.estimate - read.estimate) <= min(fitted.uncertainty, 0.15 * read.estimate)


def test_a_quadratic_joins_the_radial_function_that_it_resembles():
    # G' = 32 t^3 / 3 - 4 t turns at t^2 = 1/8.
    norm = ask("(x^2+y^2)^2 - x^2 - y^2", ball(2)).seminorm
    assert norm.estimate == pytest.approx(40 / 3 + 32 / 3 / 8**0.5, rel=1e-4)


def test_unused_variables_change_nothing():
    flat, solid = (ask("sin(x1*x2)", cube(dim)).seminorm for dim in (2, 30))
    assert solid.estimate == pytest.approx(flat.estimate, rel=0.03)
    assert solid.lower == pytest.approx(flat.lower, rel=0.03)


def test_thorough_is_sharper_and_adds_the_spectral_norm():
    standard, thorough = (ask("exp(x)*sin(4*x)", cube(), 2, barron=level) for level in ("standard", "thorough"))
    assert standard.spectral is None
    assert thorough.spectral.smoothness == 3
    assert thorough.spectral.lower > 0.95 * thorough.spectral.estimate
    assert thorough.seminorm.uncertainty < standard.seminorm.uncertainty / 100
