"""Every route of the OpenAPI document, so that a new one cannot be forgotten."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.lab import SINE


@pytest.fixture(scope="module")
def routes(lab):
    """Each route's method and template, and its address for an owner's finished job and batch."""
    owner = lab.http()
    batch = owner.post("/v1/batches", json={"jobs": [SINE | {"barron": "standard"}]}).json()["id"]
    owner.get(f"/v1/batches/{batch}?wait=60")
    job = owner.get("/v1/jobs").json()["items"][0]["id"]
    return [
        (method.upper(), template, template.format(job_id=job, batch_id=batch, form="csv"))
        for template, methods in owner.get("/openapi.json").json()["paths"].items()
        for method in methods
    ]


@pytest.mark.parametrize("header", [None, "Bearer wrong", "Bearer", "Basic YTpi", b"Bearer \xff"])
def test_only_health_answers_without_a_token(lab, routes, header):
    with httpx.Client(base_url=lab.url, headers={"Authorization": header} if header else {}, trust_env=False) as http:
        statuses = {(method, template): http.request(method, path).status_code for method, template, path in routes}
    assert statuses.pop(("GET", "/v1/health")) == 200
    assert set(statuses.values()) == {401}


def test_another_user_reaches_nothing_and_the_admin_everything(lab, routes, live):
    admin = lab.http(lab.admin_token)
    owned = [(method, path) for method, template, path in routes if "_id}" in template]
    assert len(owned) >= 14
    for method, path in owned:
        assert live.request(method, path, json={"width": 16}).status_code == 404, (method, path)
    batch = next(path for _, path in owned if "batch_" in path).split("/")[3]
    assert live.get("/v1/jobs", params={"batch": batch}).json()["items"] == []
    assert live.get("/v1/jobs").json()["items"] == live.get("/v1/batches").json()["items"] == []
    assert live.get("/v1/status").status_code == live.get("/metrics").status_code == 403
    unowned = {template for _, template, _ in routes if "_id}" not in template}
    assert unowned == {"/v1/jobs", "/v1/batches", "/v1/health", "/v1/status", "/metrics"}

    assert len(admin.get("/v1/jobs", params={"batch": batch}).json()["items"]) == 1
    for method, path in owned:
        if method != "DELETE":
            assert admin.request(method, path, json={"width": 16}).is_success, (method, path)


def test_metrics_count_each_user_s_jobs(office):
    office.http(office.add_user("counted")).post("/v1/batches", json={"jobs": [SINE] * 3})
    families = text_string_to_metric_families(office.http(office.admin_token).get("/metrics").text)
    samples = {(sample.name, *sorted(sample.labels.values())): sample.value for f in families for sample in f.samples}
    assert samples["ridgelab_jobs", "counted", "queued"] == 3
    assert samples["ridgelab_stored_bytes", "counted"] > 0
    assert samples["ridgelab_stranded_jobs",] >= 3


def test_the_log_follows_a_job_and_holds_no_token(lab):
    token = lab.add_user()
    job = lab.client(token).fit(SINE)
    # The worker logs a job's end before it takes the next.
    lab.client(token).fit(SINE)
    messages = {record["message"] for record in lab.records() if record.get("job") == job.id}
    assert messages == {"job accepted", "job started", "job succeeded"}
    assert token not in lab.log.read_text()
    assert lab.admin_token not in lab.log.read_text()
