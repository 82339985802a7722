import json

import pytest
from support.lab import SINE, Lab


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ('"target": {"formula": "2x"}', "target.formula", "2*x"),
        ('"target": {"formula": "9**9**9**9"}', "target.formula", "not finite"),
        (f'"target": {{"formula": "{"x+" * 500_000}x"}}', "target.formula", "too long"),
        ('"domain": {"box": [[1, -1]]}', "domain.box.0", "low first"),
        ('"domain": {"box": [[0, NaN]]}', "domain.box.0.1", "finite"),
        ('"tolerance": 1e999', "tolerance", "finite"),
        (f'"tolerance": 1{"0" * 400}', "tolerance", "number"),
        ('"widht": 8', "widht", "Unknown field"),
        ('"width": [8, 16]', "width", "history"),
        ('"width": 1000000000', "width", "4096"),
        ('"width": true', "width", "integer"),
        ('"dictionary": {"power": 0}, "norm": "H1"', "norm", "dictionary.power"),
        ('"dictionary": {"power": 7}', "dictionary.power", "6"),
        ('"dictionary": {"family": []}', "dictionary", "relu"),
        ('"time_limit": 1e9', "time_limit", "86400"),
        ('"labels": {"a": "\\u0000"}', "labels.a", "NUL"),
        ('"labels": {"a": "\\ud800"}', "request", "not JSON"),
        (f'"labels": {"[" * 100_000}', "request", "not JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_its_field(api, change, field, words):
    reply = problem(api.post("/v1/jobs", content=f"{json.dumps(SINE)[:-1]}, {change}}}"), 422)
    [error] = reply["errors"]
    assert error["field"] == field
    assert words in error["message"]
    assert field in reply["detail"]
    assert len(json.dumps(reply)) < 2000
    assert api.get("/v1/jobs").json()["items"] == []


@pytest.mark.parametrize("route", ["/v1/jobs", "/v1/batches"])
@pytest.mark.parametrize("body", [b"", b"null", b"[]", b"{", b"\xff\xfe", b"width=8"])
def test_a_body_that_is_no_request(api, route, body):
    assert problem(api.post(route, content=body), 422)["errors"][0]["field"] == "request"


def test_a_body_from_windows_or_plain_curl_is_read(api):
    content = b"\xef\xbb\xbf" + json.dumps(SINE, indent=1).replace("\n", "\r\n").encode()
    reply = api.post("/v1/jobs", content=content, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert reply.status_code == 201


@pytest.mark.parametrize("chunked", [False, True])
def test_a_huge_body(api, chunked):
    content = b" " * 32_000_001
    assert "32 MB" in problem(api.post("/v1/jobs", content=iter([content]) if chunked else content), 413)["detail"]


@pytest.mark.parametrize(
    ("query", "field"),
    [("stat=queued", "stat"), ("state=done", "state"), ("cursor=1e99", "cursor"), ("label=a", "label.0")],
)
def test_a_bad_filter_does_not_list_everything(api, query, field):
    assert problem(api.get(f"/v1/jobs?{query}"), 422)["errors"][0]["field"] == field


def test_a_misspelt_dry_run_queues_nothing(api):
    assert problem(api.post("/v1/jobs?dryrun=true", json=SINE), 422)["errors"][0]["field"] == "dryrun"


def test_unknown_routes_and_methods(api):
    problem(api.get("/v1/job"), 404)
    problem(api.put("/v1/jobs"), 405)


def test_limits_on_memory_queue_and_storage(tmp_path):
    large = SINE | {"width": 4096, "domain": {"cube": {"dim": 100}}}
    with Lab(tmp_path, memory_limit="1GB", short_lane=False, max_queued_jobs=2, max_stored_bytes=2000) as lab:
        api = lab.http()
        [error] = problem(api.post("/v1/jobs", json=large), 422)["errors"]
        assert error["field"] == "width"
        assert "1.0GB" in error["message"]
        assert problem(api.post("/v1/batches", json={"jobs": [SINE] * 3}), 429)["code"] == "queue_limit"
        wordy = SINE | {"labels": {"a": "x" * 1000, "b": "x" * 1000}}
        assert problem(api.post("/v1/jobs", json=wordy), 403)["code"] == "storage_limit"
