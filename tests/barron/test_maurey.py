import math

import numpy as np
import pytest
from barron.asking import ask, ball, cosine, cube

from ridgelab_schemas.network import Layer, Network


def test_an_upper_bound_gives_a_bound():
    maurey = ask("x^2+3", cube(), widths=[1, 4, 64]).barron.maurey
    largest_atom = math.sqrt(26 / 3)  # x + 2 on [-1, 1]
    assert (maurey.status, maurey.source) == ("bound", "variation_norm")
    assert [row.error for row in maurey.rows] == pytest.approx([4.5 * largest_atom / n for n in (1, 2, 8)], rel=1e-5)


def test_an_estimate_gives_an_estimate():
    answer = ask("sin(x*y)", ball(2), widths=[1])
    assert answer.barron.maurey.status == "estimate"
    assert answer.barron.maurey.constant == pytest.approx(answer.gauge.estimate * math.sqrt(4.25 * math.pi))


@pytest.mark.parametrize("power", [1, 3])
def test_the_size_of_an_atom_in_h1(power):
    answer = ask("1", {"box": [[0, 4], [1, 2]]}, power, norm="H1")
    x, y = np.meshgrid(np.linspace(-2, 2, 401)[:-1] + 0.005, np.linspace(-0.5, 0.5, 101)[:-1] + 0.005)
    heights = (math.cos(angle) * x + math.sin(angle) * y + math.hypot(4, 1) for angle in np.linspace(0, math.pi, 37))
    largest = max(math.sqrt(4 * np.mean(t ** (2 * power) + (power * t ** (power - 1)) ** 2)) for t in heights)
    assert largest <= answer.barron.maurey.constant / answer.gauge.upper <= 1.1 * largest


def test_cosines_in_h1_need_smoothness():
    rough, smooth = (ask("cos(2*pi*x)", cube(1, 0, 1), cosine(s), norm="H1", widths=[1]) for s in (0.5, 2))
    assert rough.barron.maurey is None
    assert "barron_no_maurey" in rough.codes
    assert smooth.barron.maurey.constant == pytest.approx(4 * math.pi / 2)


def test_a_network_suggests_atoms_in_many_dimensions():
    slopes = np.random.default_rng(0).normal(size=(3, 8))
    layers = [
        Layer(weights=slopes.tolist(), biases=[0.1] * 3, activation={"power": 1}),
        Layer(weights=[[1.0] * 3], biases=[0.0], activation=None),
    ]
    terms = (
        "relu(" + "+".join(f"({w!r})*x{axis + 1}" for axis, w in enumerate(row)) + "+0.1)" for row in slopes.tolist()
    )
    norm = ask(f"where(x1*x2 < 9, {'+'.join(terms)}, 0)", cube(8), network=Network(layers=layers)).seminorm
    assert norm.estimate == pytest.approx(np.linalg.norm(slopes, axis=1).sum(), rel=0.03)
