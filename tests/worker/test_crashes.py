"""One failure at a time, at a known point of a job."""

import signal

import psutil
import pytest
from support.lab import SINE, Lab, essence
from support.servers import until


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("crashes"), short_lane=False, lease_seconds=3) as server:
        yield server


def at_width_4(client, hold, trace):
    job = client.submit(SINE, width=16, labels=hold | {"trace": str(trace)})
    until(lambda: job.refresh().result and job.result.width == 4)
    trace.unlink()
    return job


def all_gone(processes):
    try:
        return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)
    except psutil.NoSuchProcess:
        return False


def test_a_job_that_kills_its_runner_fails_after_three_attempts_and_the_next_runs(client):
    killer, after = client.sweep([SINE | {"labels": {"sabotage": "crash"}}, SINE]).wait().jobs()
    assert (killer.state, killer.attempts, killer.problem.code) == ("failed", 3, "attempts_exhausted")
    assert "killed" in killer.problem.detail
    assert after.state == "succeeded"


def test_a_bug_fails_the_job_at_once_and_is_logged(lab, client):
    job = client.submit(SINE, labels={"sabotage": "bug"}).wait()
    assert (job.attempts, job.problem.code) == (1, "internal_error")
    assert any(
        "ZeroDivisionError" in record.get("trace", "") for record in lab.records() if record.get("job") == job.id
    )


def test_a_device_fault_replaces_the_runner(lab, client, hold):
    [runner] = lab.worker().children()
    job = client.submit(SINE, labels={"sabotage": "device_fault", "while": str(hold.file)})
    until(lambda: all_gone([runner]))
    hold.file.unlink()
    assert job.wait().state == "succeeded"


def test_a_killed_worker_s_job_resumes_from_its_last_stage(lab, client, hold, tmp_path):
    job = at_width_4(client, hold, tmp_path / "trace")
    [runner] = lab.worker().children()
    lab.worker().kill()
    until(lambda: all_gone([runner]))
    hold.file.unlink()
    assert essence(job.wait()) == essence(client.fit(SINE, width=16))
    assert job.attempts == 2
    assert min(map(int, (tmp_path / "trace").read_text().split())) >= 4


def test_a_frozen_runner_does_not_keep_its_job(lab, client, hold, tmp_path):
    job = at_width_4(client, hold, tmp_path / "trace")
    lab.worker().children()[0].suspend()
    hold.file.unlink()
    assert (job.wait(90).state, job.attempts) == ("succeeded", 2)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_server_leaves_no_process_and_loses_nothing(lab, client, hold, tmp_path, stop):
    earlier = client.fit(SINE, width=16)
    job = at_width_4(client, hold, tmp_path / "trace")
    processes = lab.processes()
    lab.process.send_signal(stop)
    assert lab.process.wait() == (-stop if stop == signal.SIGKILL else 0)
    until(lambda: all_gone(processes))
    assert lab.url is None
    hold.file.unlink()
    lab.start()
    assert essence(job.wait()) == essence(earlier.refresh())
    lost = [record for record in lab.records() if record.get("job") == job.id and record["message"] == "attempt lost"]
    assert len(lost) == (stop == signal.SIGKILL)


def test_an_idle_runner_is_replaced_to_free_its_memory(tmp_path):
    with Lab(tmp_path, short_lane=False, idle_seconds=0.1) as lab:
        [runner] = lab.worker().children()
        lab.client().fit(SINE)
        until(lambda: all_gone([runner]))
        assert lab.client().fit(SINE).attempts == 1
