"""Cancel, time limits, continuing and taking turns, on a real server. The label `hold` makes a job long."""

import pytest
from support.lab import SINE, Lab, essence
from support.servers import until

from ridgelab import RequestRefused

PLANE = SINE | {"target": {"formula": "exp(-x^2-2*y^2)"}, "domain": {"cube": {"dim": 2}}, "width": 16}
NOT_SHORT = {"effort": "thorough", "width": 4096, "domain": {"cube": {"dim": 2}}}


def held(job):
    until(lambda: job.refresh().result and job.result.width >= 4)
    return job


def test_a_request_gives_the_same_bits_alone_in_a_batch_and_after_other_jobs(client):
    alone = essence(client.fit(PLANE))
    jobs = client.sweep([SINE, PLANE, PLANE | {"seed": 1}, PLANE]).wait().jobs()
    assert essence(jobs[1]) == essence(jobs[3]) == alone != essence(jobs[2])


def test_a_cancelled_job_keeps_its_widths_and_can_go_on(client, hold):
    job = held(client.submit(PLANE, labels=hold)).cancel()
    assert (job.state, job.result.stopped, job.result.width, job.network().width) == ("cancelled", "cancelled", 4, 4)
    assert [row.width for row in job.result.history] == [1, 2, 4]
    hold.file.unlink()
    assert essence(job.retry().wait()) == essence(client.fit(PLANE))


def test_a_timed_out_job_succeeds_with_its_best_network(client, hold):
    job = client.fit(SINE, labels=hold, time_limit=2)
    assert (job.result.stopped, job.network().width) == ("time_limit", 4)
    hurried = job.continue_to(8, time_limit=1e-9).wait()
    assert (hurried.state, hurried.network()) == ("succeeded", job.network())
    for result in (job.result, hurried.result):
        assert [warning.code for warning in result.warnings].count("time_limit") == 1


def test_a_continued_job_is_the_larger_job_without_the_repeated_work(client, tmp_path):
    trace = tmp_path / "trace"
    small = client.fit(PLANE, width=8, labels={"trace": str(trace)})
    with pytest.raises(RequestRefused, match="reached width 8"):
        small.continue_to(8)
    trace.unlink()
    larger = small.continue_to(32)
    small.delete()
    assert essence(larger.wait()) == essence(client.fit(PLANE, width=32))
    assert larger.continues == small.id
    assert min(map(int, trace.read_text().split())) >= 8


def test_a_long_job_does_not_block_a_short_one(lab, client, hold):
    until(lambda: all(worker.state == "idle" for worker in lab.client().status().workers))
    long = held(client.submit(SINE, labels=hold, **NOT_SHORT))
    behind = client.submit(SINE, **NOT_SHORT)
    assert lab.client(lab.add_user()).submit(SINE).wait(60).state == "succeeded"
    assert (long.refresh().state, behind.refresh().position) == ("running", 1)
    behind.cancel()
    long.cancel()


def test_long_jobs_take_turns_between_stages(tmp_path):
    with Lab(tmp_path, short_lane=False, turn_seconds=0.1) as lab:
        ada, bob = (lab.client(lab.add_user()) for _ in range(2))
        first = ada.submit(PLANE, labels={"pause": "0.5"})
        second = bob.submit(SINE)
        ada.wait(first, second)
        assert second.finished_at < first.finished_at
        assert first.attempts > 1
        assert essence(first) == essence(ada.fit(PLANE))
