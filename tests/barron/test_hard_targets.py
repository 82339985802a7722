"""Targets and domains on which a plausible wrong number is the danger."""

import math

import pytest
import torch
from barron.asking import ask, ball, brackets, cosine, cube


@pytest.mark.parametrize(
    ("formula", "low", "high", "power", "truth"),
    [
        ("abs(x-1/3)", -1, 1, 1, 2),
        ("sign(x-1/3)", -1, 1, 0, 2),
        ("abs(x)", 0, 1, 0, 1),
        ("x*abs(x)", -1, 1, 2, 2),
        ("x/abs(x)", -1, 1, 0, 2),
        ("sign(x)^2 + x", -1, 1, 0, 2),
        ("floor(5*x)", -1, 1, 0, 9),
        ("where(x<0.3, x/0.3, (1-x)/0.7)", 0, 1, 1, 100 / 21),
        ("where(x>0, x^1.5, 0)", -1, 1, 1, 1.5),
        ("sqrt(1-x^2)", -1, 1, 0, 2),
        ("cbrt(x)", -1, 8, 0, 3),
        ("x^x", 0, 1, 0, 2 - 2 * math.exp(-1 / math.e)),
        ("exp(-1/x^2)", -1, 1, 0, 2 / math.e),
        ("exp(-abs(x)) + relu(x)", -1, 1, 1, 3 - 2 / math.e),
        ("max(x^2, 2-x^2) + abs(x^2-2)", 0, 2, 0, 6),
        ("sin(2*x)/(2*x)", -1, 1, 0, 2 - math.sin(2)),
        ("(x^3-1)/(x-1)", 0, 2, 1, 4),
        ("tanh(1000*x)", -1, 1, 1, 2000),
        ("sin(40*pi*x)", -1, 1, 1, 160 * 40 * math.pi),
        ("exp(x)", 0, 1, 6, (math.e - 1) / 720),
        ("exp(-((x-0.613)/0.0005)^2)", 0, 1, 0, 2),
    ],
)
def test_kinks_roots_and_removable_singularities(formula, low, high, power, truth):
    norm = ask(formula, cube(1, low, high), power).seminorm
    assert brackets(norm, truth)
    assert norm.estimate == pytest.approx(truth, rel=1e-4)
    assert norm.upper - norm.lower <= (0.03 if power > 3 else 0.001) * truth


def test_a_spike_between_all_samples_is_seen():
    truth = 4 * math.sqrt(2 / math.e) * 1e7
    norm = ask("sin(x)+exp(-((x-0.613)/1e-7)^2)", cube(1, 0, 1)).seminorm
    assert truth * 0.9999 < norm.lower <= truth + 1
    assert truth - 1 <= norm.upper < truth * 1.0001


@pytest.mark.parametrize(("dim", "height"), [(1, 1), (1, 1e-4), (2, 1)])
def test_a_spike_between_the_points_of_a_lattice_is_seen(dim, height):
    mean_frequency = 1e7 * {1: math.pi**-1.5, 2: math.pi**-0.5 / 2}[dim]
    norm = ask(f"sin(x)+{height}*exp(-sum((xi-0.613)^2)/1e-14)", cube(dim, 0, 1), cosine(1)).spectral
    assert norm.estimate == pytest.approx(height * mean_frequency, rel=0.01)
    assert norm.lower > 0.5 * norm.estimate


def test_frequencies_too_costly_for_float64_are_not_passed_over():
    """Rounding decides whether the fit reaches them. If it does not, the estimate must not claim an uncertainty."""
    norm = ask("1/(1+25*x^2)", cube(), cosine(10)).spectral
    decay = 2 * math.pi / 5
    whole_line = sum(math.perm(10, j) / decay**j for j in range(11))
    assert norm.lower <= whole_line
    assert norm.uncertainty is None or norm.estimate == pytest.approx(whole_line, rel=0.02)


def test_a_loose_upper_bound_is_not_offered_as_an_estimate():
    norm = ask("exp(-(x^2+y^2)/1e-22)", ball(2)).seminorm
    assert norm.lower > 3e11
    assert norm.estimate is None


def test_a_spike_in_the_plane_is_not_estimated_from_samples_that_miss_it():
    norm = ask("sin(x*y)+exp(-((x-0.613)^2+y^2)/1e-10)", cube(2)).seminorm
    assert norm.lower > 3.4e5
    assert norm.estimate is None or norm.estimate > 6e5


@pytest.mark.parametrize(
    ("formula", "domain", "dictionary"),
    [
        ("sqrt(x)", cube(1, 0, 1), 1),
        ("log(x)", cube(1, 0, 1), 0),
        ("x*log(x)", cube(1, 0, 1), 1),
        ("1/(x-0.3)", cube(1, 0, 1), 0),
        ("sign(x-1/3)", cube(), 1),
        ("abs(sin(5*x))", cube(), 2),
        ("1e13 + sign(x)", cube(), 1),
        ("x + 1e-20*sign(x)", cube(), 1),
        ("abs(x-y)*exp(y)", cube(2), 2),
        ("sum((xi-0.1)^2)^0.25", ball(5), 1),
        ("max(0, 0.5-sqrt(x^2+y^2))", cube(2), 1),
        ("abs(x*y)", cube(2), 1),
        ("max(x, y, z)", ball(3), 1),
        ("(x > 0.2)*(y > 0)", cube(2), 0),
        ("abs(x)", cube(), cosine(1)),
        ("x < 0.3", cube(), cosine(0)),
        ("sqrt(abs(x+y))", cube(2), cosine(0.7)),
    ],
)
def test_divergence_is_proved(formula, domain, dictionary):
    answer = ask(formula, domain, dictionary)
    norm = answer.spectral or answer.gauge
    assert (norm.verdict, norm.estimate, norm.upper) == ("diverging", None, None)
    assert "barron_diverging" in answer.codes
    assert answer.barron.maurey is None


@pytest.mark.parametrize(
    ("formula", "domain", "dictionary"),
    [
        ("sin(7*x)/(7*x)", cube(), 3),
        ("sin(x)/(x-pi)", cube(1, 0, 5), 1),
        ("where(x<pi/2, sin(x), 1)", cube(1, 0, 3), 2),
        ("where(abs(x)<1, exp(-1/(1-x^2)), 0)", cube(1, -2, 2), 2),
        ("sin(1e4*x)", cube(), 1),
        ("max(0, 1-x^2-y^2)^2", cube(2, -2, 2), 1),
        ("log(3+x*y) + abs(x-y)", cube(2), 1),
        ("sqrt(abs(x))", cube(), cosine(0)),
        ("abs(x-y)", cube(2), cosine(0.5)),
    ],
)
def test_finite_norms_that_look_rough(formula, domain, dictionary):
    answer = ask(formula, domain, dictionary)
    assert (answer.spectral or answer.seminorm).verdict == "finite"


def test_a_pole_that_only_rounding_made_is_not_measured():
    exact, rounded = ask("sin(x)/x", cube(1, -math.pi, 2), 2), ask("sin(x)/(x-pi)", cube(1, 0, math.pi + 2), 2)
    assert rounded.seminorm.upper is None
    assert rounded.seminorm.estimate == pytest.approx(exact.seminorm.estimate, rel=1e-3)


@pytest.mark.parametrize(("formula", "domain"), [("x + 1e-9*sin(1/x)", cube()), ("abs(y-x^2)", cube(2))])
def test_what_cannot_be_proved_is_undecided(formula, domain):
    answer = ask(formula, domain)
    assert (answer.seminorm.verdict, answer.seminorm.upper) == ("undecided", None)
    assert "barron_undecided" in answer.codes


@pytest.mark.parametrize(("formula", "dictionary"), [("sin(60*x*y)", 1), ("sin(60*x*y)", cosine(1))])
def test_an_unresolved_target_gets_no_estimate(formula, dictionary):
    answer = ask(formula, cube(2), dictionary)
    norm = answer.spectral or answer.seminorm
    assert norm.estimate is None
    assert norm.lower > 5
    assert "barron_unresolved" in answer.codes


def test_fits_that_still_grow_in_many_dimensions_give_no_estimate():
    answer = ask("where(x1*x2 < 9, sum(xi^2), 0)", ball(10))
    assert 0 < answer.seminorm.lower < answer.seminorm.resolutions[-1].value < 40
    assert answer.seminorm.estimate is None
    assert "barron_unresolved" in answer.codes


@pytest.mark.parametrize(
    ("factor", "low", "length"), [(1e-9, 0, 50), (1e9, 0, 50), (1, 1e6, 50), (1e200, 0, 1e-18), (1, 1, 2e-9)]
)
def test_scales_and_shifts_in_one_dimension(factor, low, length):
    high = low + length
    norm = ask(f"{factor}*sin(50*((x-{low})/{length}))", cube(1, low, high), 2).seminorm
    truth = factor * (50 / length) ** 2 * (32 + math.sin(50)) / 2
    assert brackets(norm, truth)
    assert norm.upper - norm.lower < 1e-3 * truth


@pytest.mark.parametrize(("factor", "center", "radius"), [(1e9, 1e6, 0.01), (1e-9, 0, 1e-12), (1, -3, 1e15)])
def test_scales_and_shifts_in_the_plane(factor, center, radius):
    formula = f"{factor}*((x-({center}))*(y-({center}))/{radius}/{radius})"
    norm = ask(formula, ball(2, radius, [center, center])).seminorm
    assert brackets(norm, 4 * factor / radius)
    assert norm.upper - norm.lower < 0.1 * norm.upper


def test_rounding_in_the_values_is_not_mistaken_for_the_norm():
    plain, raised = (ask(f"{height} + sin(x*y)", cube(2), 3).seminorm for height in (0, 1e12))
    assert raised.lower <= plain.estimate + plain.uncertainty
    assert raised.estimate is None or abs(raised.estimate - plain.estimate) <= raised.uncertainty + plain.uncertainty


def test_an_unfinished_search_does_not_inflate_the_estimate():
    norm = ask("where(x1*x2 < 9, relu(sum(i*xi)/10-0.2) - abs(x1-x5), 0)", cube(8)).seminorm
    truth = math.sqrt(2.04) + math.sqrt(8)
    assert 0 < norm.lower <= truth
    assert norm.estimate is None or norm.estimate == pytest.approx(truth, rel=0.05)


def test_a_neuron_that_only_clips_a_corner_is_certified():
    norm = ask("relu(0.6*x+0.8*y-1.39) + relu(0.8*x-0.6*y+0.3)", cube(2)).seminorm
    assert 1.8 < norm.lower <= 2


def test_a_long_thin_box():
    norm = ask("sin(x)+y", {"box": [[0, 2 * math.pi], [0, 1e-9]]}).seminorm
    assert (norm.lower, norm.estimate, norm.upper) == pytest.approx((4, 4, 4), rel=1e-3)


@pytest.mark.parametrize("dictionary", [0, 1, 6, cosine(2)])
def test_zero(dictionary):
    answer = ask("0", cube(3, 0, 1), dictionary)
    norm = answer.spectral or answer.gauge
    assert (norm.lower, norm.estimate, norm.uncertainty, norm.upper, norm.verdict) == (0, 0, 0, 0, "finite")
    assert not answer.codes


@pytest.mark.parametrize(("dictionary", "truth"), [(0, 7), (1, 7 / math.sqrt(3)), (cosine(3), 7)])
def test_a_constant(dictionary, truth):
    answer = ask("7", cube(3, 0, 1), dictionary)
    norm = answer.spectral or answer.gauge
    assert (norm.lower, norm.estimate, norm.upper) == pytest.approx((truth,) * 3, rel=1e-12)
    assert answer.spectral or answer.seminorm.upper == 0


def test_a_hundred_dimensions():
    ridges = ask("sum(sin(pi*xi))", cube(100)).seminorm
    assert 4 * math.pi < ridges.lower < 400 * math.pi <= ridges.upper < 401 * math.pi
    cone = ask("sqrt(sum(xi^2))", ball(100)).seminorm
    assert cone.estimate == pytest.approx(2 * math.sqrt(math.pi) * math.exp(math.lgamma(50.5) - math.lgamma(50)))


def test_a_formula_beyond_the_budget_says_so():
    answer = ask("+".join(f"sum(sin({count}*xi+i))" for count in range(1, 30)), cube(100))
    assert (answer.seminorm.lower, answer.seminorm.estimate, answer.seminorm.upper) == (None, None, None)
    assert answer.codes == {"barron_formula_too_long"}


@pytest.mark.parametrize("formula", ["abs(x)*(1+0*sin(x*y)) + max(x*y+y, x*y)", "relu(x)^2*y", "abs(x*(y+2))/(y+2)"])
def test_an_even_crease_is_not_held_against_the_target(formula):
    assert ask(formula, cube(2)).seminorm.verdict != "diverging"


@pytest.mark.parametrize(
    ("domain", "dictionary"), [(cube(), 1), (cube(2), 2), (ball(3), 1), (cube(5), 0), (ball(3), cosine(1))]
)
def test_no_tensor_falls_to_the_default_device(domain, dictionary):
    with torch.device("meta"):
        answer = ask("abs(sum(xi)-0.1) + sin(prod(xi))^2", domain, dictionary)
    assert answer.certificates


@pytest.mark.parametrize("dictionary", [1, cosine(1)])
def test_results_repeat(dictionary):
    first, second = (ask("exp(x*y)", ball(2), dictionary, seed=5) for _ in range(2))
    assert first == second
