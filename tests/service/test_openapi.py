import re
import subprocess
import sys

from support.lab import SINE, Lab

from ridgelab_service import examples


def test_the_document_is_whole(api):
    spec = api.get("/openapi.json")
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', spec.text)) <= set(spec.json()["components"]["schemas"])
    assert spec.json()["components"]["schemas"]["JobRequest"]["properties"]["width"]["anyOf"][0]["maximum"] == 4096
    assert not re.findall('"(?:ge|gt|le|lt)":', spec.text), "pydantic's own names for bounds are not JSON Schema"
    assert api.get("/docs").status_code == 200


def test_every_example_runs_and_has_a_page(live):
    job_id = live.post("/v1/jobs", json=SINE).json()["id"]
    live.get(f"/v1/jobs/{job_id}?wait=60")
    for template, methods in live.get("/openapi.json").json()["paths"].items():
        if content := methods.get("post", {}).get("requestBody", {}).get("content"):
            path = template.format(job_id=job_id)
            if "text/csv" in content:
                live.post(path, content=content["text/csv"]["example"]).raise_for_status()
                continue
            for example in content["application/json"]["examples"].values():
                if location := live.post(path, json=example["value"]).raise_for_status().headers.get("Location"):
                    live.get(location, params={"wait": 60})
    jobs = live.get("/v1/jobs").json()["items"]
    assert len(jobs) > len(examples.JOBS)
    for job in jobs:
        assert job["state"] == "succeeded", job["problem"]
        assert f"{job['result']['error']:.3e}" in live.get(f"/view/jobs/{job['id']}").text


def fuzzing_settings(http):
    """Real ids, so that requests get past the 404."""

    def cancelled(collection, body):
        name = http.post(f"/v1/{collection}", json=body).json()["id"]
        return http.post(f"/v1/{collection}/{name}/cancel").json()["id"]

    def new_ids():
        dataset = http.post("/v1/datasets", content="x,y\n1,2").json()["id"]
        ids = {"job": cancelled("jobs", SINE), "batch": cancelled("batches", {"jobs": [SINE]}), "dataset": dataset}
        return ", ".join(f'"path.{kind}_id" = "{name}"' for kind, name in ids.items())

    return f"""
        generation.max-examples = 30
        # Every method that a route lacks goes to the same handler.
        phases.coverage.unexpected-methods = ["PATCH"]
        # No waiting, since nothing runs here.
        parameters = {{ "query.wait" = 0, {new_ids()} }}

        # These get their own, so that no route loses its subject, and no stream waits for a job that was retried.
        [[operations]]
        include-operation-id-regex = "^delete"
        parameters = {{ {new_ids()} }}

        [[operations]]
        include-operation-id-regex = "^stream"
        parameters = {{ {new_ids()} }}
        generation.max-examples = 3

        # These take a few parameters, which the coverage phase tries at their edges.
        [[operations]]
        include-method = "GET"
        generation.max-examples = 3
    """


def test_schemathesis_finds_no_server_error(tmp_path):
    with Lab(tmp_path, workers=0) as lab, lab.http(lab.admin_token) as admin:
        (tmp_path / "schemathesis.toml").write_text(fuzzing_settings(admin))
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{lab.url}/openapi.json", "--seed=1"]
        command += [f"--header=Authorization: Bearer {lab.admin_token}"]
        command += ["--checks=not_a_server_error,response_schema_conformance,content_type_conformance"]
        command += ["--phases=examples,coverage,fuzzing"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=280)
        assert run.returncode == 0, run.stdout[-6000:] + run.stderr
        assert not [record for record in lab.records() if record["level"] == "ERROR"]
