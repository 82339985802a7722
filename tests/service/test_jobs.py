import csv
import io
import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.lab import SINE, UNDEFINED

from ridgelab_schemas.job import Job
from ridgelab_schemas.network import Network


def finished(live, request):
    return live.get(live.post("/v1/jobs", json=request).headers["Location"], params={"wait": 60}).json()


def test_a_job_is_accepted_with_its_defaults_and_its_place(api):
    first, second = (api.post("/v1/jobs", json=SINE) for _ in range(2))
    assert first.status_code == 201
    job = Job.model_validate_json(first.content)
    assert first.headers["Location"] == f"/v1/jobs/{job.id}"
    assert first.json()["request"]["dictionary"] == {"family": "relu", "power": 1}
    assert (job.state, job.result, job.request.time_limit) == ("queued", None, 86400)
    assert second.json()["position"] > job.position >= 1


def test_every_row_s_error_is_that_of_its_downloaded_network(live):
    job = Job.model_validate(finished(live, SINE | {"width": 12, "dictionary": {"power": 2}}))
    assert [row.width for row in job.result.history] == [1, 2, 4, 8, 12]
    x = (np.arange(100_000) + 0.5) / 50_000 - 1
    for row in job.result.history:
        network = Network.model_validate(live.get(f"/v1/jobs/{job.id}/network?width={row.width}").json())
        assert math.sqrt(2 * np.mean((network(x) - np.sin(np.pi * x)) ** 2)) == pytest.approx(row.error, rel=0.01)
    assert Network.model_validate(live.get(f"/v1/jobs/{job.id}/network").json()) == network
    missing = live.get(f"/v1/jobs/{job.id}/network?width=3")
    assert missing.status_code == 409
    assert "1, 2, 4, 8, 12" in missing.json()["detail"]


def test_width_0_gives_norms_and_a_certificate_but_no_network(live):
    job = finished(live, SINE | {"width": 0, "barron": "standard"})
    assert job["result"]["barron"]["variation_seminorm"]["estimate"] == pytest.approx(4 * math.pi, rel=0.01)
    assert live.get(f"/v1/jobs/{job['id']}/network").status_code == 409
    certificate = live.get(f"/v1/jobs/{job['id']}/certificate?norm=variation_seminorm").json()
    assert len(certificate["points"]) == len(certificate["weights"]) > 0
    assert live.get(f"/v1/jobs/{job['id']}/certificate?norm=spectral").status_code == 409
    assert len(live.get(f"/v1/jobs/{job['id']}/table.json").json()) == 1


def test_a_hopeless_job_fails_once_with_its_reason(live):
    job = finished(live, UNDEFINED)
    assert (job["state"], job["attempts"], job["result"]) == ("failed", 1, None)
    assert "finite" in job["problem"]["detail"]


def test_cancel_is_safe_to_repeat_and_delete_takes_final_jobs_only(api):
    path = api.post("/v1/jobs", json=SINE).headers["Location"]
    assert api.get(f"{path}/network").status_code == 409
    assert api.delete(path).status_code == 409
    assert api.post(f"{path}/continue", json={"width": 16}).status_code == 409
    first = api.post(f"{path}/cancel").json()
    assert first["state"] == "cancelled"
    assert api.post(f"{path}/cancel").json() == first
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404


def test_cancel_and_retry_leave_a_succeeded_job_alone(live):
    job = finished(live, SINE)
    assert live.post(f"/v1/jobs/{job['id']}/cancel").json() == live.post(f"/v1/jobs/{job['id']}/retry").json() == job


def test_more_clients_can_wait_than_there_are_threads(api):
    path = api.post("/v1/jobs", json=SINE).headers["Location"]
    with ThreadPoolExecutor(60) as pool:
        waits = [pool.submit(api.get, path, params={"wait": 600}) for _ in range(60)]
        assert api.get(path, params={"wait": 0.5}).json()["state"] == "queued"
        api.post(f"{path}/cancel")
        assert {wait.result().json()["state"] for wait in waits} == {"cancelled"}


def test_an_idempotency_key_is_bound_to_its_body(api):
    key = {"Idempotency-Key": "run-1"}
    first = api.post("/v1/jobs", json=SINE, headers=key)
    again = api.post("/v1/jobs", json=dict(reversed(SINE.items())), headers=key)
    assert (again.status_code, again.json()["id"]) == (201, first.json()["id"])
    other = api.post("/v1/jobs", json=SINE | {"seed": 1}, headers=key)
    assert (other.status_code, other.json()["errors"][0]["field"]) == (422, "Idempotency-Key")


def test_lists_are_paged_and_filtered(api):
    ids = [api.post("/v1/jobs", json=SINE | {"labels": {"odd": str(n % 2)}}).json()["id"] for n in range(6)][::-1]
    api.post(f"/v1/jobs/{ids[0]}/cancel")

    def listed(**query):
        page = api.get("/v1/jobs", params={"limit": 2, **query}).json()
        rest = listed(**query | {"cursor": page["next"]}) if page["next"] else []
        return [job["id"] for job in page["items"]] + rest

    assert listed() == ids
    assert listed(label="odd=1") == ids[::2]
    assert listed(label="odd=1", state="queued") == ids[2::2]


def test_events_give_progress_each_width_and_the_end(live, hold):
    path = live.post("/v1/jobs", json=SINE | {"width": 12, "labels": hold}).headers["Location"]
    events = []
    with live.stream("GET", f"{path}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = filter(None, stream.iter_lines())
        for name, data in zip(lines, lines, strict=True):
            events.append((name.removeprefix("event: "), json.loads(data.removeprefix("data: "))))
            if events[-1][1].get("width") == 4:
                hold.file.unlink()
    assert events[0][0] == "progress"
    assert events[-1] == ("end", live.get(path).json())
    assert [data for name, data in events if name == "width"] == events[-1][1]["result"]["history"]


def test_a_table_keeps_text_from_a_spreadsheet(live):
    labels = {"note": '=HYPERLINK("x")', "lines": 'a,"b"\nc'}
    job = finished(live, SINE | {"target": {"formula": "-x^3"}, "domain": {"box": [[0, 1]]}, "labels": labels})
    rows = list(csv.DictReader(io.StringIO(live.get(f"/v1/jobs/{job['id']}/table.csv").text)))
    assert [float(row["error"]) for row in rows] == [row["error"] for row in job["result"]["history"]]
    assert float(rows[3]["order"]) == pytest.approx(math.log2(float(rows[2]["error"]) / float(rows[3]["error"])))
    assert [row["relative_error"] != "" for row in rows] == [False, False, False, True]
    assert (rows[0]["target.formula"], rows[0]["labels.note"]) == ("'-x^3", "'" + labels["note"])
    assert rows[0]["labels.lines"] == labels["lines"]
    assert live.get(f"/v1/jobs/{job['id']}/table.json").json()[0]["target.formula"] == "-x^3"
