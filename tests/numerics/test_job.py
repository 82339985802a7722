"""The course of a job: its history, tolerances, checkpoints and repeatability."""

import pytest

from ridgelab_numerics.job import run_job
from ridgelab_schemas.events import Progress, Snapshot

SQUARE = [[-1, 1]] * 2
TARGET = "exp(-x^2-2*y^2)*cos(x)"


def snapshots(request, checkpoint=None):
    return [event for event in run_job(request, checkpoint=checkpoint) if isinstance(event, Snapshot)]


def rows(snapshot):
    return [row.model_dump(exclude={"seconds"}) for row in snapshot.result.history]


@pytest.mark.parametrize("method", ["auto", "oga"])
def test_a_seed_gives_the_same_bits_whatever_ran_before(solve, method):
    first = solve(TARGET, SQUARE, 24, method=method)
    other = solve(TARGET, SQUARE, 24, method=method, seed=1)
    again = solve(TARGET, SQUARE, 24, method=method)
    assert (again.network, rows(again)) == (first.network, rows(first))
    assert other.network != first.network


def test_a_row_is_the_job_of_that_width(solve, make_request):
    wide, narrow = snapshots(make_request(TARGET, SQUARE, 40)), solve(TARGET, SQUARE, 16)
    assert [row["width"] for row in rows(wide[-1])] == [1, 2, 4, 8, 16, 32, 40]
    assert rows(wide[-1])[:5] == rows(narrow)
    assert next(s.network for s in wide if s.result.width == 16) == narrow.network
    assert [s.final for s in wide] == [False] * (len(wide) - 1) + [True]


@pytest.mark.parametrize("domain", [SQUARE, [[-1, 1]]])
def test_every_checkpoint_resumes_to_the_same_bits(make_request, domain):
    request = make_request("exp(-sum(i*xi^2))", domain, 32, relative_tolerance=1e-9)
    whole = snapshots(request)
    for snapshot in whole[1::2]:
        resumed = snapshots(request, snapshot.checkpoint)[-1]
        assert (resumed.network, rows(resumed)) == (whole[-1].network, rows(whole[-1]))


def test_a_finished_job_continues_to_a_larger_width(solve, make_request):
    continued = snapshots(make_request(TARGET, SQUARE, 32), solve(TARGET, SQUARE, 12).checkpoint)[-1]
    assert [row["width"] for row in rows(continued)] == [1, 2, 4, 8, 16, 32]
    assert continued.result.error < 1.3 * solve(TARGET, SQUARE, 32).result.error


@pytest.mark.parametrize(("field", "measure"), [("tolerance", "error"), ("relative_tolerance", "relative_error")])
def test_a_tolerance_stops_growth_soon_after_it_is_met(solve, field, measure):
    result = solve(f"10*{TARGET}", SQUARE, 512, power=2, **{field: 5e-3}).result
    assert result.stopped == "tolerance"
    assert 5e-3 / 3 < getattr(result, measure) <= 5e-3
    assert "tolerance_missed" not in [warning.code for warning in result.warnings]


def test_a_missed_tolerance_succeeds_with_a_warning(solve):
    result = solve(TARGET, SQUARE, 8, tolerance=1e-9).result
    assert (result.stopped, result.width) == ("width", 8)
    assert "tolerance_missed" in [warning.code for warning in result.warnings]


def test_progress_only_grows(make_request):
    events = [e for e in run_job(make_request("x^3", [[0, 1]], 8, barron="standard")) if isinstance(e, Progress)]
    assert [event.phase for event in events] == ["checking", *["fitting"] * 4, "barron"]
    assert [event.fraction for event in events] == sorted(event.fraction for event in events)


def test_the_fitted_neurons_give_an_estimate_where_the_formula_hides_its_structure(solve):
    formula = "where(x*y < 99, relu(sum(xi)-0.3) - 2*abs(x5), 0)"
    barron = solve(formula, {"ball": {"dim": 6}}, 32, barron="standard").result.barron
    assert barron.variation_seminorm.estimate == pytest.approx(4 + 6**0.5, rel=0.01)


def test_width_zero_gives_norms_alone(solve):
    snapshot = solve("abs(x-1/3)", [[-1, 1]], 0, barron="standard")
    assert (snapshot.network, snapshot.result.history, snapshot.result.relative_error) == (None, [], pytest.approx(1))
    assert snapshot.result.barron.variation_seminorm.estimate == pytest.approx(2)
