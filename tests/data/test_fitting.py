"""Fits of tables, against functions that are known between the rows."""

import numpy as np
import pytest
import torch

from ridgelab_numerics.data.regression import regress, table_sample
from ridgelab_numerics.data.scaling import Scaling
from ridgelab_numerics.data.splitting import cross_splits, hold_out
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.dictionaries import make_dictionary
from ridgelab_numerics.job import fit, run_job
from ridgelab_schemas.events import JobError, Snapshot
from ridgelab_schemas.request import JobRequest

CPU = torch.device("cpu")
POINTS, FRESH = np.random.default_rng(0).uniform(-1, 1, (2, 1200, 2))
NOISE = np.random.default_rng(1).standard_normal(len(POINTS))


def bump(points):
    return np.exp(-2 * np.square(points).sum(1))


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def job(points, values, **fields):
    inputs = {f"x{axis}": column for axis, column in enumerate(points.T)}
    outputs = {f"y{index}": column for index, column in enumerate(values.reshape(len(points), -1).T)}
    target = {"dataset": "data", "inputs": list(inputs), "outputs": list(outputs)}
    return JobRequest(**{"target": target, "width": 8, "effort": "quick", "barron": "off"} | fields), inputs | outputs


def fitted(points, values, **fields):
    request, columns = job(points, values, **fields)
    return fit(request, CPU, columns)


def table_of(points, values):
    request, columns = job(points, values)
    return Table(request.target, columns, CPU)


def codes(snapshot):
    return {warning.code for warning in snapshot.result.warnings}


def test_outputs_of_any_scale_share_neurons_and_the_figures_are_the_networks_own():
    def truth(points):
        return np.column_stack([1e6 * bump(points), 5 + 1e-4 * np.sin(3 * points[:, 0])])

    units = np.array([1e-6, 1e4]), np.array([0, 1e7])
    points, values = POINTS * units[0] + units[1], truth(POINTS)
    snapshot = fitted(points, values, width=32, dictionary={"power": 2})
    network, data = snapshot.network, snapshot.result.data
    assert (network.hidden, network.outputs) == ([32], ["y0", "y1"])
    assert [row.width for row in snapshot.result.history] == [1, 2, 4, 8, 16, 32]
    split = hold_out(table_of(points, values), 0)
    errors, lifted = network(points) - values, np.column_stack([POINTS, np.ones(len(POINTS))])
    plane = lifted @ np.linalg.lstsq(lifted[split.seen], values[split.seen])[0] - values
    fresh = network(FRESH * units[0] + units[1]) - truth(FRESH)
    for index, output in enumerate(data.outputs):
        held = errors[split.held_out, index]
        assert (output.rmse, output.max_error) == pytest.approx((rms(held), abs(held).max()), rel=1e-6)
        assert 1 - output.r2 == pytest.approx((rms(held) / values[split.held_out, index].std()) ** 2, rel=1e-6)
        assert output.linear.rmse == pytest.approx(rms(plane[split.held_out, index]), rel=1e-6)
        assert output.worst_rows[0].row == 1 + split.held_out[abs(held).argmax()]
        assert output.r2 > 0.999
        assert 0.7 < output.rmse / rms(fresh[:, index]) < 1.4


def test_held_out_rows_choose_nothing():
    values = bump(POINTS)
    spoilt = values.copy()
    spoilt[hold_out(table_of(POINTS, values), 0).held_out] = 1e3
    assert fitted(POINTS, values).network == fitted(POINTS, spoilt).network


def test_a_small_table_trains_on_every_row_and_holds_out_every_row():
    values = bump(POINTS[:150])
    values[41] += 1
    snapshot = fitted(POINTS[:150], values)
    data = snapshot.result.data
    assert (data.training_rows, data.held_out_rows, data.folds) == (150, 150, 3)
    assert data.outputs[0].worst_rows[0].row == 42


def test_noise_is_not_chased():
    snapshot = fitted(POINTS, bump(POINTS) + 0.1 * NOISE, width=64, dictionary={"power": 2})
    assert rms(snapshot.network(FRESH) - bump(FRESH)) < 0.03
    assert snapshot.result.error == pytest.approx(0.1, rel=0.15)


def test_pure_noise_gets_a_narrow_network_and_no_credit():
    request, columns = job(POINTS, NOISE, width=4096)
    snapshots = [event for event in run_job(request, CPU, columns=columns) if isinstance(event, Snapshot)]
    result = snapshots[-1].result
    assert result.width < result.data.trials[-1].width <= 256
    assert result.data.outputs[0].r2 < 0.02
    assert "narrower_network" in codes(snapshots[-1])
    assert {row.width for row in result.history} <= {snapshot.network.width for snapshot in snapshots}


def test_copies_stay_together_and_a_conflict_is_reported():
    points = np.tile(POINTS[:30], (3, 1))
    values = bump(points)
    values[64] += 1
    table = table_of(points, values)
    for split in [hold_out(table, 1), *cross_splits(table, 1, 5)]:
        assert sorted(np.concatenate(split)) == list(range(90))
        assert sum(len(set(rows % 30)) for rows in split) == 30
    snapshot = fitted(points, values, width=2, barron="standard")
    assert snapshot.result.data.conflicts == [[5, 65]]
    assert {"conflicting_rows", "repeated_rows", "barron_not_available"} <= codes(snapshot)
    with pytest.raises(JobError, match="at least 10 rows with different inputs, and there are 3"):
        table_of(np.tile(POINTS[:3], (9, 1)), np.ones(27))


def test_a_constant_column_gets_weight_zero_and_a_plane_is_exact_into_the_corners():
    def plane(points):
        return 2 * points[:, 0] - points[:, 1] + 3

    snapshot = fitted(np.column_stack([POINTS[:50], np.full(50, 7.0)]), plane(POINTS[:50]), width=64)
    assert not np.array(snapshot.network.layers[0].weights)[:, 2].any()
    assert ("constant_column" in codes(snapshot), snapshot.result.stopped) == (True, "rounding_floor")
    corners = np.stack(np.meshgrid(*snapshot.network.domain.box), -1).reshape(-1, 3)
    assert snapshot.network(corners) == pytest.approx(plane(corners), abs=1e-10)


def test_a_constant_output_is_exact_and_has_no_r2():
    snapshot = fitted(POINTS, np.full(len(POINTS), 0.1))
    assert (snapshot.result.error, snapshot.result.data.outputs[0].r2) == (0, None)


@pytest.mark.parametrize("rows", [60, 1200])
def test_a_continued_job_is_the_larger_job(rows):
    points, values = POINTS[:rows], bump(POINTS[:rows])
    request, columns = job(points, values)
    *_, continued = run_job(request, CPU, fitted(points, values, width=2).checkpoint, columns)
    direct, times = fit(request, CPU, columns), {"history": {"__all__": {"seconds"}}}
    assert continued.network == direct.network
    assert continued.result.model_dump(exclude=times) == direct.result.model_dump(exclude=times)


def test_a_tolerance_stops_the_growth_or_is_missed_aloud():
    result = fitted(POINTS, bump(POINTS), width=256, relative_tolerance=0.1).result
    assert (result.stopped, result.relative_error <= 0.1, result.width <= 16) == ("tolerance", True, True)
    assert "tolerance_missed" in codes(fitted(POINTS, bump(POINTS), width=2, tolerance=1e-3))


@pytest.mark.parametrize(
    ("fields", "most"),
    [
        ({"dictionary": {"power": 0}}, 0.13),
        ({"dictionary": {"family": "tanh"}}, 0.03),
        ({"dictionary": {"family": "cosine"}, "width": 4}, 0.05),
        ({"method": "oga"}, 0.08),
        ({"method": "random_features", "width": 64}, 0.06),
    ],
)
def test_other_dictionaries_and_methods_fit(fields, most):
    assert rms(fitted(POINTS, bump(POINTS), **fields).network(FRESH) - bump(FRESH)) < most


def test_l1_ignores_outliers_and_linf_evens_the_errors():
    spoilt = bump(POINTS) + 3 * (np.arange(len(POINTS)) % 20 == 0)
    robust, plain = (rms(fitted(POINTS, spoilt, norm=n).network(FRESH) - bump(FRESH)) for n in ("L1", "L2"))
    assert robust < plain / 2
    # The best line for x^2 on [0, 1] is off by 1/8; the least-squares line, by 1/6. A hinge does better than both.
    line = np.abs(POINTS[:, :1])
    even, plain = (fitted(line, line**2, width=1, norm=n).result for n in ("Linf", "L2"))
    assert even.error == even.errors.Linf < 0.9 * plain.errors.Linf


def test_the_bound_on_coefficients_holds_in_the_users_units():
    snapshot = fitted(10 * POINTS, 5 * bump(POINTS), l1_bound=1.2)
    hidden, outer = snapshot.network.layers
    assert np.linalg.norm(hidden.weights, axis=1) == pytest.approx(1)
    assert np.abs(outer.weights).sum() == pytest.approx(snapshot.result.network_l1) == pytest.approx(1.2)
    assert max(row.network_l1 for row in snapshot.result.history) <= 1.2
    assert (
        1.3 - 1e-12 < fitted(10 * POINTS[:200], 5 * bump(POINTS[:200]), l1_bound=1.3, width=4).result.network_l1 <= 1.3
    )


@pytest.mark.parametrize(("dim", "least"), [(1, 0.99), (2, 0.95), (4, 0.2)])
def test_the_lower_bound_on_interpolants_is_one(dim, least):
    points = np.random.default_rng(dim).uniform(-10, 10, (60, dim))
    # Two planes that meet at a kink: the seminorm is the jump in slope.
    barron = fitted(points, 3 * np.abs(points[:, 0] - 1), width=1, barron="standard").result.barron
    assert least * 6 <= barron.variation_seminorm.lower <= 6
    assert barron.variation_seminorm.estimate == pytest.approx(6, rel=0.1)
    assert barron.variation_norm.lower >= barron.variation_seminorm.lower
    assert (barron.variation_norm.upper, barron.variation_norm.verdict) == (None, "undecided")


def test_the_gradient_is_that_of_the_penalised_loss():
    table = table_of(POINTS[:50], np.column_stack([bump(POINTS[:50]), NOISE[:50]]))
    scaling, rows = Scaling(table, np.arange(50)), np.arange(50)
    dictionary = make_dictionary(job(POINTS, NOISE, dictionary={"power": 2})[0].dictionary, scaling.domain)
    sample = table_sample(dictionary, scaling.points(rows), scaling.values(rows), None)
    neurons, step = torch.tensor(NOISE[:30].reshape(2, 5, 3) / 3)
    neurons = dictionary.normalise(neurons)
    ahead, behind = (regress(sample, dictionary.normalise(neurons + h * step), 0.5).loss(0.5) for h in (1e-6, -1e-6))
    assert float((regress(sample, neurons, 0.5).gradient * step).sum()) == pytest.approx(
        (ahead - behind) / 4e-6, rel=1e-5
    )
