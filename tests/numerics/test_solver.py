"""The solver's parts, against NumPy and finite differences."""

import threading
import time

import numba
import numpy as np
import pytest
import torch
from scipy.stats import qmc

from ridgelab_numerics.device import default_device
from ridgelab_numerics.dictionaries import Relu
from ridgelab_numerics.problem import pose
from ridgelab_numerics.quadrature.sobol import sobol
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.shards import in_shards
from ridgelab_numerics.solver import fused
from ridgelab_numerics.solver.factoring import Precision, factor_columns, pivots
from ridgelab_numerics.solver.passes import FusedPasses, Passes
from ridgelab_numerics.solver.projection import project
from ridgelab_numerics.solver.sample import draw_sample

DEVICE = default_device()


@pytest.mark.parametrize(
    ("precision", "condition", "residual"),
    [(Precision.SINGLE, 10, 1e-3), (Precision.DOUBLE, 1e5, 1e-6), (Precision.TWO_PASS, 1e12, 1e-12)],
)
def test_each_precision_solves_least_squares_to_its_depth(precision, condition, residual):
    random = np.random.default_rng(0)
    left, right = (
        np.linalg.qr(random.standard_normal((3000, 200)))[0],
        np.linalg.qr(random.standard_normal((200, 200)))[0],
    )
    matrix = left * np.geomspace(1, 1 / condition, 200) @ right
    values = matrix @ random.standard_normal(200)
    columns = torch.tensor(np.c_[matrix, values], dtype=precision.dtype, device=DEVICE)
    factor = factor_columns(lambda shard: shard.split(700), columns.chunk(2), 0.0, precision)[0].cpu().numpy()
    solution = np.linalg.solve(factor[:-1, :-1].T, factor[-1, :-1])
    assert np.linalg.norm(matrix @ solution - values) < residual * np.linalg.norm(values)


def test_pivots_are_the_best_greedy_choices():
    random = np.random.default_rng(1)
    atoms, values = random.standard_normal((50, 12)) + 1, random.standard_normal(50)
    expected = []
    for _ in range(5):
        others = [j for j in range(12) if j not in expected]
        expected.append(min(others, key=lambda j: np.linalg.lstsq(atoms[:, [*expected, j]], values)[1][0]))
    matrix, vector = (torch.tensor(part, device=DEVICE) for part in (atoms.T @ atoms, atoms.T @ values))
    assert pivots(matrix, vector, 5, torch.full_like(vector, 1e-12), largest=True).tolist() == expected


@pytest.mark.parametrize("norm", ["L2", "H1"])
@pytest.mark.parametrize(
    "dictionary", [{"power": 3}, {"power": 4}, {"power": 5}, {"family": "cosine"}, {"family": "gelu"}]
)
def test_the_gradient_matches_differences(make_request, dictionary, norm):
    problem = pose(make_request("exp(x*y-z)", [[0, 1], [0, 2], [1, 4]], 4, dictionary=dictionary, norm=norm), DEVICE)
    random = np.random.default_rng(2)
    neurons, step = torch.tensor(random.standard_normal((2, 4, 4)) / 2, device=DEVICE)
    sample = draw_sample(problem, 1024, neurons, random)
    here, ahead, behind = (project(sample, neurons + h * step, 0.0, Precision.DOUBLE) for h in (0, 1e-5, -1e-5))
    assert float((here.gradient * step).sum()) == pytest.approx((ahead.error - behind.error) / 4e-5, rel=1e-5)


@pytest.mark.skipif(DEVICE.type != "cpu", reason="The fused loops run on the CPU alone.")
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("dim", "power", "count"), [(1, 1, 1), (2, 2, 513), (3, 3, 512), (4, 1, 1100), (15, 5, 77)])
def test_the_fused_passes_agree_with_torch(dim, power, count, dtype):
    random = np.random.default_rng(dim)
    shapes = [(count, dim + 1), count, count, (9, dim + 1), 9]
    points, weights, values, neurons, outer = (torch.tensor(random.normal(size=s), dtype=dtype) for s in shapes)
    blocks = [Rows(points, weights.abs(), values, None)] * 2
    plain = Passes(Relu(power, domain=None), blocks, neurons, blur=1.0)
    found, expected = (
        [torch.cat(list(passes.columns())), *passes.residual_and_pull(outer)]
        for passes in (FusedPasses(power, blocks, neurons), plain)
    )
    for own, other in zip(found, expected, strict=True):
        assert (own - other).norm() <= 100 * torch.finfo(dtype).eps * other.norm()


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("dictionary", "norm"), [({"power": 1}, "L2"), ({"power": 2}, "H1"), ({"family": "tanh"}, "L2")]
)
def test_shards_change_a_projection_by_rounding_alone(make_request, threads, dictionary, norm):
    problem = pose(make_request("exp(x*y)", [[0, 1], [0, 2]], 4, dictionary=dictionary, norm=norm), DEVICE)
    random = np.random.default_rng(4)
    neurons = problem.dictionary.at_random(60, random)[-1]
    sample, fits = draw_sample(problem, 2**15 - 256, neurons, random), []
    for count in (1, 3, 3):
        threads(count)
        fits.append(project(sample, neurons, 1e-6, Precision.DOUBLE))
        assert len(sample.shards(60)) == (count if DEVICE.type == "cpu" else 1)
        assert torch.get_num_threads() == count
    alone, shared, again = fits
    assert (shared.residual - alone.residual).norm() < 1e-6 * alone.residual.norm()
    assert (shared.gradient - alone.gradient).norm() < 1e-5 * alone.gradient.norm()
    assert torch.equal(shared.gradient, again.gradient)


@pytest.mark.parametrize("failing", ["own", "other"])
def test_a_shard_s_failure_is_raised_once_all_have_ended(threads, failing):
    both_started, ended = threading.Barrier(2, timeout=60), []

    def work(shard):
        both_started.wait()
        if shard == failing:
            raise ZeroDivisionError
        time.sleep(0.05)
        ended.append(shard)

    threads(2)
    with pytest.raises(ZeroDivisionError):
        in_shards(work, ["own", "other"])
    assert len(ended) == 1
    assert torch.get_num_threads() == 2


def test_a_loop_compiles_though_its_cache_is_damaged(tmp_path, monkeypatch):
    def halve(values):
        values[0] /= 2

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    fused._compiled("void(F[::1])")(halve)
    [index] = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    fused._compiled("void(F[::1])")(halve)(values := np.ones(1))
    assert values == 0.5


def test_sobol_points_are_even_and_extend_one_another():
    def draw(count, start=0):
        return sobol(count, 5, np.random.default_rng(3), DEVICE, start).cpu()

    assert torch.equal(torch.cat([draw(512), draw(512, start=512)]), draw(1024))
    assert qmc.discrepancy(draw(1024)) < 1.5 * qmc.discrepancy(qmc.Sobol(5, rng=0).random(1024))
