import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from ridgelab_store import artifacts, attempts, changes, states, status, tables
from ridgelab_store.attempts import Report
from ridgelab_store.workers import Worker


def this(job_id):
    return tables.jobs.c.id == job_id


def test_racing_workers_claim_each_job_once(store, ada):
    store.batch(ada, 60)

    def drain(index):
        worker = Worker(str(index), "cpu", "general", 2**40)
        return [claim.id for claim in iter(lambda: store.claim(worker), None)]

    with ThreadPoolExecutor(6) as pool:
        claimed = [job_id for ids in pool.map(drain, range(6)) for job_id in ids]
    assert len(claimed) == len(set(claimed)) == 60


def test_a_worker_that_lost_its_lease_writes_nothing(store, ada):
    job_id = store.submit(ada)
    late = store.claim(lease=-1)
    store(attempts.recover_expired)
    assert not store.finish(late, result='"while queued"')
    current = store.claim()
    assert not store.finish(late, result='"while another runs it"')
    assert store.finish(current, result='"right"')
    assert not store.finish(late, result='"late"')
    assert not store.finish(current, result='"repeated"')
    assert store.job(job_id)["result"] == "right"


def test_a_renewed_lease_is_kept(store, ada):
    job_id = store.submit(ada)
    store(attempts.record, store.claim(lease=-1), Report(), 60)
    store(attempts.recover_expired)
    assert store.job(job_id)["state"] == "running"


def test_the_third_lost_attempt_fails_the_job_and_releases_cost_none(store, ada):
    job_id = store.submit(ada)
    for _ in range(5):
        store(attempts.release, store.claim())
    seen = []
    for _ in range(3):
        store.claim(lease=-1)
        store(attempts.recover_expired)
        seen.append(store.job(job_id)["state"])
    assert seen == ["queued", "queued", "failed"]
    assert "stopped answering" in store.job(job_id)["problem"]["detail"]


def test_the_next_attempt_gets_the_checkpoint_and_the_time_used(store, ada):
    store.submit(ada)
    claim = store.claim()
    store(attempts.record, claim, Report(7.0, result="{}", artifacts={"checkpoint": "4"}, keep=["checkpoint"]), 60)
    store(attempts.crash, claim, "it died.")
    again = store.claim()
    assert (again.checkpoint, again.device_seconds, again.attempt) == ("4", 7.0, 2)


def test_networks_that_leave_the_history_are_dropped(store, ada):
    store.submit(ada)
    claim = store.claim()
    store(attempts.record, claim, Report(result="{}", artifacts={"2": "a", "3": "b", "4": "c"}, keep=["2", "3"]), 60)
    store.finish(claim, result="{}", artifacts={"2": "new"}, keep=["2"])
    assert store(artifacts.sizes, claim.number) == {"2": 3}


def test_a_time_out_with_no_result_fails(store, ada):
    job_id = store.submit(ada)
    store(attempts.time_out, store.claim())
    assert store.job(job_id)["problem"]["code"] == "time_limit"


def test_a_failed_job_shows_no_numbers(store, ada):
    job_id = store.submit(ada)
    claim = store.claim()
    store(attempts.record, claim, Report(result='{"error": 0.1}'), 60)
    store(states.fail, claim.number, "not_in_space", "The norm is infinite.")
    assert store.job(job_id)["result"] is None


def test_a_late_worker_cannot_write_into_a_newer_job(store, ada):
    old = store.submit(ada)
    late = store.claim()
    store(changes.cancel, this(old))
    changes.delete_final(store.database, this(old))
    store.submit(ada)
    store.claim()
    assert not store.finish(late)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_events_ends_each_job_once_and_keeps_the_books(store, ada, bob, seed):
    chance, ids, claims, finished = random.Random(seed), [], [], []

    def finish(claim):
        network = {"network": "x" * chance.randrange(99)}
        if store.finish(claim, result="{}", artifacts=network, keep=["network"]):
            finished.append(claim.id)

    for _ in range(150):
        match chance.choice(["submit", "submit", "claim", "claim", "finish", "expire", "cancel", "retry", "delete"]):
            case "submit":
                ids.append(store.submit(chance.choice([ada, bob])))
            case "claim":
                claims += filter(None, [store.claim(lease=chance.choice([-1, 60]))])
            case "finish" if claims:
                finish(chance.choice(claims[-4:]))
            case "expire":
                store(attempts.recover_expired)
            case "cancel" if ids:
                store(changes.cancel, this(chance.choice(ids)))
            case "retry":
                store(changes.retry, store.settings, ada.id, tables.jobs.c.user_id == ada.id, ["failed", "cancelled"])
            case "delete" if ids:
                changes.delete_final(store.database, this(chance.choice(ids)))
    for claim in [*claims, *iter(store.claim, None)]:
        finish(claim)

    assert len(finished) == len(set(finished)) > 10
    books = store(status.status, True)
    assert books.jobs.unfinished == 0
    with store.database.read() as connection:
        text = func.length(tables.jobs.c.request) + func.coalesce(func.length(tables.jobs.c.result), 0)
        stored = connection.scalar(select(func.sum(text))) + connection.scalar(
            select(func.sum(tables.artifacts.c.size))
        )
    assert sum(user.stored_bytes for user in books.users) == stored
    assert sum(user.device_seconds for user in books.users) == len(finished)
