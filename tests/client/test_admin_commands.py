import json
import socket

from support.lab import SINE, Lab
from support.servers import until

from ridgelab import Client


def test_a_user_is_added_listed_and_revoked(office):
    token = office.run("users", "add", "grace").stdout.removesuffix("\n")
    assert office.http(token).post("/v1/jobs", json=SINE).status_code == 201
    assert office.run("users", "add", "grace").returncode == 2
    assert "admin's token" in office.run("status", RIDGELAB_TOKEN=token).stderr
    office.run("users", "revoke", "grace")
    assert office.http(token).get("/v1/jobs").status_code == 401
    [grace] = [user for user in json.loads(office.run("users", "list", "--json").stdout) if user["name"] == "grace"]
    assert (grace["revoked"], grace["jobs"]["queued"]) == (True, 1)
    assert "fit no live worker" in office.run("status").stdout


def test_a_drain_lets_the_running_job_end_and_starts_no_other(lab, client, hold):
    running = client.submit(SINE, labels=hold)
    until(lambda: running.refresh().result)
    try:
        lab.run("drain", "--no-wait")
        waiting = client.submit(SINE)
        hold.file.unlink()
        assert lab.run("drain").returncode == 0
        assert (running.refresh().state, waiting.refresh().state) == ("succeeded", "queued")
    finally:
        lab.run("resume")
    assert waiting.wait().state == "succeeded"


def test_prune_previews_first_and_a_backup_keeps_what_it_took(office, tmp_path):
    token = office.add_user("hoarder")
    job = office.client(token).submit(SINE).cancel()
    (tmp_path / "home").mkdir()
    assert office.run("backup", tmp_path / "home" / "ridgelab.db").returncode == 0
    assert "--yes to delete 1 job" in office.run("prune", "--older-than", 0, "--user", "hoarder").stdout
    assert job.refresh().state == "cancelled"
    office.run("prune", "--older-than", 0, "--user", "hoarder", "--yes")
    assert list(office.client(token).jobs()) == []
    with Lab(tmp_path, workers=0) as restored:
        assert Client(restored.url, token).job(job.id).state == "cancelled"


def test_the_home_is_private(office):
    assert office.home.stat().st_mode & 0o777 == 0o700
    assert (office.home / "token").stat().st_mode & 0o777 == 0o600
    assert office.url.startswith("http://127.0.0.1:")
    assert not [port for redis in office.processes("redis-server") for port in redis.net_connections("inet")]


def test_a_server_that_cannot_start_says_why(office, tmp_path):
    def refusal(*arguments, **variables):
        done = office.run(*arguments, **{"RIDGELAB_HOME": str(tmp_path), **variables})
        assert done.returncode == 2
        assert "Traceback" not in done.stderr
        return done.stderr

    assert "already running" in refusal("serve", "--port=0", RIDGELAB_HOME=str(office.home))
    assert "RIDGELAB_MEMORY_LIMIT" in refusal("serve", RIDGELAB_MEMORY_LIMIT="lots")
    assert "has no database" in refusal("worker")
    assert "ridgelab serve" in refusal("list")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in refusal("serve", "--port", port)
    assert "secret" not in refusal("worker", RIDGELAB_DATABASE_URL=f"postgresql://lab:secret@127.0.0.1:{port}/lab")
