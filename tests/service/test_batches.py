import pytest
from support.lab import SINE, UNDEFINED

GRID = {"base": SINE, "grid": {"dictionary.power": [1, 2], "seed": [0, 1], "labels.run.name": ["a"]}}


def test_a_grid_runs_and_gives_one_table(live):
    created = live.post("/v1/batches", json=GRID)
    assert created.status_code == 201
    path = created.headers["Location"]
    counts = live.get(path, params={"wait": 60}).json()["counts"]
    assert counts == {"queued": 0, "running": 0, "succeeded": 4, "failed": 0, "cancelled": 0}
    last = live.get(f"{path}/table.json?history=false").json()
    assert [(row["index"], row["dictionary.power"], row["seed"], row["labels.run.name"]) for row in last] == [
        (0, 1, 0, "a"),
        (1, 1, 1, "a"),
        (2, 2, 0, "a"),
        (3, 2, 1, "a"),
    ]
    assert [row["width"] for row in live.get(f"{path}/table.json").json()] == [1, 2, 4, 8] * 4
    assert len(live.get(f"{path}/table.csv").text.splitlines()) == 17


def test_every_bad_job_is_named_and_none_is_queued(api):
    jobs = [SINE, SINE | {"widht": 1}, SINE, 7, SINE | {"target": {"formula": "y"}}]
    reply = api.post("/v1/batches", json={"jobs": jobs})
    assert reply.status_code == 422
    named = [(error["index"], error["field"]) for error in reply.json()["errors"]]
    assert named == [(1, "widht"), (3, "request"), (4, "target.formula")]
    assert api.get("/v1/jobs").json()["items"] == api.get("/v1/batches").json()["items"] == []


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"jobs": []}, 422, "jobs"),
        ({"jobs": [SINE] * 10_001}, 422, "10000"),
        ({"jobs": [SINE], **GRID}, 422, "either"),
        ({"base": SINE, "grid": {"seed": []}}, 422, "grid.seed"),
        ({"base": SINE, "grid": {"seed": 3}}, 422, "grid.seed"),
        ({"base": SINE, "grid": {"dictionary.pwer": [1] * 99}}, 422, "8, 9, and 89 more, dictionary.pwer"),
        ({"base": SINE, "grid": {"width.x": [1]}}, 422, "width"),
        ({"base": SINE, "grid": {"dictionary.power": [1, 2], "dictionary": [{}]}}, 422, "sets this too"),
        ({"base": SINE, "grid": {f"labels.{n}": ["a"] * 1000 for n in range(30)}}, 422, "Split it"),
        ({"jobs": [SINE | {"labels": {str(n): ""}} for n in range(65)]}, 422, "label names"),
        ({"base": SINE | {"target": {"formula": "x" + " " * 40_000}}, "grid": {"seed": [0] * 9999}}, 413, "32 MB"),
    ],
)
def test_a_bad_batch(api, body, status, words):
    reply = api.post("/v1/batches", json=body)
    assert reply.status_code == status
    assert words in reply.json()["detail"]


def test_a_dry_run_shows_requests_and_costs(api):
    reply = api.post("/v1/batches?dry_run=true", json={"base": SINE, "grid": {"width": [8, 4096]}})
    assert reply.status_code == 200
    small, large = reply.json()["jobs"]
    assert small["request"]["effort"] == "standard"
    assert small["cost"]["cpu_seconds"] < large["cost"]["cpu_seconds"] < reply.json()["cost"]["cpu_seconds"]
    assert api.post("/v1/jobs?dry_run=true", json=SINE).json()["jobs"] == [small]
    assert api.get("/v1/jobs").json()["items"] == []


def test_the_largest_batch_is_queued_cancelled_and_deleted_whole(api):
    key = {"Idempotency-Key": "large"}
    body = {"base": SINE, "grid": {"seed": list(range(10_000))}}
    path = api.post("/v1/batches", json=body, headers=key).headers["Location"]
    assert api.post("/v1/batches", json=body, headers=key).headers["Location"] == path
    assert api.get(path).json()["counts"]["queued"] == 10_000
    assert api.delete(path).status_code == 409
    assert api.post(f"{path}/cancel").json()["counts"]["cancelled"] == 10_000
    assert [row["seed"] for row in api.get(f"{path}/table.json").json()] == list(range(10_000))
    assert api.post(f"{path}/retry").json()["counts"]["cancelled"] == 10_000
    assert api.post(f"{path}/retry?cancelled=true").json()["counts"]["queued"] == 10_000
    api.post(f"{path}/cancel")
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404


def test_retry_runs_only_the_failed(live, hold):
    flaky = SINE | {"labels": {"sabotage": "bug", "while": str(hold.file)}}
    path = live.post("/v1/batches", json={"jobs": [SINE, flaky, UNDEFINED]}).headers["Location"]
    assert live.get(path, params={"wait": 60}).json()["counts"]["failed"] == 2
    hold.file.unlink()
    live.post(f"{path}/retry")
    live.get(path, params={"wait": 60})
    jobs = live.get("/v1/jobs").json()["items"][::-1]
    assert [(job["state"], job["attempts"]) for job in jobs] == [("succeeded", 1), ("succeeded", 2), ("failed", 2)]
    assert jobs[1]["problem"] is None
