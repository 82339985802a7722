import math

import pytest
from pydantic import ValidationError

from ridgelab_schemas.batch import BatchRequest
from ridgelab_schemas.model import field_errors
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.table import orders

BASE = {"target": {"formula": "x"}, "domain": {"box": [[0, 1]]}, "width": 8}


def test_defaults_survive_storage():
    request = JobRequest.model_validate(BASE)
    assert JobRequest.model_validate(BASE | {"width": 8.0}).model_dump_json() == request.model_dump_json()
    assert (request.dictionary.power, request.norm, request.method, request.seed) == (1, "L2", "auto", 0)
    assert JobRequest.model_validate_json(request.model_dump_json()) == request


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"domain": {}}, "domain"),
        ({"domain": {"box": [[0, 1]], "cube": {"dim": 1}}}, "domain"),
        ({"domain": {"box": []}}, "domain.box"),
        ({"domain": {"box": [[0, 1], [2, 2]]}}, "domain.box.1"),
        ({"domain": {"box": [[-1e308, 1e308]]}}, "domain.box.0"),
        ({"domain": {"box": [[1e9, 1e9 + 1e-3]]}}, "domain.box.0"),
        ({"domain": {"cube": {"dim": 101}}}, "domain.cube.dim"),
        ({"domain": {"cube": {"dim": 100, "high": 1e-5}}}, "domain"),
        ({"domain": {"ball": {"dim": 2, "radius": 0}}}, "domain.ball.radius"),
        ({"domain": {"ball": {"dim": 2, "center": [0]}}}, "domain.ball.center"),
        ({"target": {"formula": "y"}}, "target.formula"),
        ({"width": 0, "barron": "off"}, "width"),
        ({"width": "8"}, "width"),
        ({"width": 8.5}, "width"),
        ({"width": 8192.0}, "width"),
        ({"seed": 2.0**60}, "seed"),
        ({"tolerance": 0}, "tolerance"),
        ({"time_limit": math.nan}, "time_limit"),
        ({"seed": -1}, "seed"),
        ({"dictionary": {"family": "cosine", "power": 2}}, "dictionary.power"),
        ({"labels": {"a": 1}}, "labels.a"),
    ],
)
def test_a_bad_request_names_its_field(change, field):
    with pytest.raises(ValidationError) as error:
        JobRequest.model_validate(BASE | change)
    assert [fault.field for fault in field_errors(error.value.errors())] == [field]


@pytest.mark.parametrize(
    ("domain", "volume"),
    [({"box": [[0, 2], [1, 4]]}, 6), ({"cube": {"dim": 3, "low": -1}}, 8), ({"ball": {"dim": 3}}, 4 * math.pi / 3)],
)
def test_volumes(domain, volume):
    assert math.exp(JobRequest.model_validate(BASE | {"domain": domain}).domain.log_volume) == pytest.approx(volume)


def test_a_grid_s_jobs_share_nothing_that_differs():
    base = {"dictionary": {"family": "relu"}, "labels": {"a": "b"}}
    jobs = list(BatchRequest(base=base, grid={"dictionary.power": [1, 2], "domain.cube.dim": [3]}).items())
    assert [job["dictionary"] for job in jobs] == [{"family": "relu", "power": 1}, {"family": "relu", "power": 2}]
    assert jobs[1] | {"dictionary": None} == {"dictionary": None, "labels": {"a": "b"}, "domain": {"cube": {"dim": 3}}}


def test_orders_allow_for_uneven_steps_and_exact_fits():
    history = [{"width": width, "error": width**-2.5} for width in (1, 2, 3)] + [{"width": 4, "error": 0.0}]
    assert orders(history) == [None, pytest.approx(2.5), pytest.approx(2.5), None]
