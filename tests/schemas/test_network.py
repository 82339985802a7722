import numpy as np
import pytest

from ridgelab_schemas.network import Network


def network(activation, dim, seed=0):
    random = np.random.default_rng(seed)
    inner, biases, outer = random.normal(size=(5, dim)), random.normal(size=5), random.normal(size=(1, 5))
    layers = [
        {"weights": inner.tolist(), "biases": biases.tolist(), "activation": activation},
        {"weights": outer.tolist(), "biases": [0.0], "activation": None},
    ]
    return Network(layers=layers)


def test_the_documented_example():
    hidden = {"weights": [[0.6, 0.8], [1.0, 0.0]], "biases": [0.1, -0.3], "activation": {"family": "relu", "power": 2}}
    example = Network(layers=[hidden, {"weights": [[1.5, -2.0]], "biases": [0.0], "activation": None}])
    assert example([[1, 1], [0, 1], [-1, -1]]) == pytest.approx([1.5 * 1.5**2 - 2 * 0.7**2, 1.5 * 0.9**2, 0])


def test_power_0_is_a_step_that_is_0_at_its_jump():
    step = {"weights": [[1.0]], "biases": [0.0], "activation": {"power": 0}}
    jump = Network(layers=[step, {"weights": [[1.0]], "biases": [0.0], "activation": None}])
    assert jump([-1, 0, 1]).tolist() == [0, 0, 1]
    assert np.isnan(jump(np.nan))


@pytest.mark.parametrize("activation", [*({"power": k} for k in range(7)), {"family": "cosine"}], ids=str)
def test_gradients_agree_with_differences(activation):
    function, points = network(activation, 3), np.random.default_rng(1).normal(size=(20, 3))
    differences = [(function(points + step) - function(points - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    assert function.gradient(points) == pytest.approx(np.transpose(differences), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("dim", "shape", "values"),
    [(2, (2,), ()), (2, (0, 2), (0,)), (2, (50, 60, 2), (50, 60)), (1, (), ()), (1, (7,), (7,)), (1, (7, 1), (7,))],
)
def test_shapes(dim, shape, values):
    function = network({"power": 2}, dim)
    assert function(np.ones(shape)).shape == values
    assert function.gradient(np.ones(shape)).shape == (*values, dim)


def test_transposed_points_are_refused():
    with pytest.raises(ValueError, match=r"\(\.\.\., 2\)"):
        network({"power": 1}, 2)(np.ones((2, 10)))
