import re
import subprocess
import sys

from support.lab import SINE, Lab


def test_the_document_is_whole(api):
    spec = api.get("/openapi.json")
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', spec.text)) <= set(spec.json()["components"]["schemas"])
    assert spec.json()["components"]["schemas"]["JobRequest"]["properties"]["width"]["maximum"] == 4096
    assert api.get("/docs").status_code == 200


def test_every_example_runs(live):
    job_id = live.post("/v1/jobs", json=SINE).json()["id"]
    live.get(f"/v1/jobs/{job_id}?wait=60")
    bodies = [
        (template.format(job_id=job_id), example["value"])
        for template, methods in live.get("/openapi.json").json()["paths"].items()
        if "requestBody" in methods.get("post", {})
        for example in methods["post"]["requestBody"]["content"]["application/json"]["examples"].values()
    ]
    assert len(bodies) >= 6
    for path, body in bodies:
        live.get(live.post(path, json=body).headers["Location"], params={"wait": 60})
    assert {job["state"] for job in live.get("/v1/jobs").json()["items"]} == {"succeeded"}


def test_schemathesis_finds_no_server_error(tmp_path):
    with Lab(tmp_path, workers=0) as lab, lab.client() as admin:
        batch = admin.sweep([SINE]).cancel()
        # Real ids, so that requests get past the 404; no waiting, since nothing runs here.
        config = (
            f'[parameters]\n"path.job_id" = "{batch.jobs()[0].id}"\n"path.batch_id" = "{batch.id}"\n"query.wait" = 0'
        )
        (tmp_path / "schemathesis.toml").write_text(config)
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{lab.url}/openapi.json", "--seed=1"]
        command += [f"--header=Authorization: Bearer {lab.admin_token}", "--max-examples=30"]
        command += ["--checks=not_a_server_error,response_schema_conformance,content_type_conformance"]
        command += ["--phases=examples,coverage,fuzzing"]
        for selection in ("--exclude-operation-id-regex=^(delete|stream)", "--include-operation-id-regex=^delete"):
            run = subprocess.run([*command, selection], cwd=tmp_path, capture_output=True, text=True)
            assert run.returncode == 0, run.stdout[-6000:] + run.stderr
        stream = admin.submit(SINE).cancel()
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.job_id" = "{stream.id}"')
        run = subprocess.run(
            [*command, "--include-operation-id-regex=^stream"], cwd=tmp_path, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout[-6000:] + run.stderr
        assert not [record for record in lab.records() if record["level"] == "ERROR"]
