"""500 jobs through every kind of failure, on real processes."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import redis
from support.lab import SINE, Lab
from support.servers import program, until

JOBS = 500
# Half the work of the default method, for the same writes. Its result hangs on the seed, and so shows any leaked state.
CHEAP = {"method": "random_features", "effort": "quick"}
KINDS = [
    SINE | {"target": {"formula": f"sin({n + 1}*x)"}, "width": 1 + n % 2, "seed": n} | (CHEAP if n % 5 else {})
    for n in range(25)
]


def outcome(job):
    return job.state, job.result and job.result.model_dump(exclude={"history": {"__all__": {"seconds"}}}), job.network()


class Storm:
    """Each fault meets a share of the jobs of its own: half are queued before it, and half are sent during it."""

    def __init__(self, lab, hold):
        self.lab, self.hold, self.admin = lab, hold, lab.client(patience=120)
        self.client = lab.client(lab.add_user(), patience=120)
        self.jobs, self.victims = [], []

    def strike(self, fault, count):
        requests = [KINDS[n % len(KINDS)] for n in range(len(self.jobs), len(self.jobs) + count)]
        queued = self.client.sweep(requests[: count // 2], fresh=True).jobs()
        with ThreadPoolExecutor(1) as script:
            sent = script.map(self.client.submit, requests[count // 2 :])
            fault()
            self.jobs += [*queued, *sent]
        for job in self.jobs:
            job.wait(120)

    def mid_job(self, fault):
        """The fault, at a moment when worker 0 is certain to hold a job."""

        def strike():
            self.hold.file.touch()
            held = [self.admin.submit(SINE, labels=self.hold) for _ in range(2)]
            until(lambda: all(job.refresh().result for job in held))
            victim = next(worker.job for worker in self.admin.status().workers if worker.name.endswith("/0"))
            self.victims.append(self.admin.job(victim))
            fault(self.lab.worker(0))
            self.hold.file.unlink()

        return strike

    def freeze(self, worker):
        """Thawed once its job has gone to the other worker, unless the supervisor has killed it by then."""
        worker.suspend()
        self.hold.file.unlink()
        self.victims[-1].wait(120)
        self.hold.file.touch()
        with suppress(psutil.NoSuchProcess):
            worker.resume()

    def kill(self, word):
        [process] = until(lambda: self.lab.processes(word))
        process.kill()

    def flush_redis(self):
        with redis.Redis(unix_socket_path=str(self.lab.home / "redis.sock")) as server:
            server.flushall()


@pytest.mark.timeout(600)
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_every_accepted_job_ends_once_with_the_result_that_it_gives_alone(database, tmp_path, hold, request):
    program("redis-server")
    postgres = request.getfixturevalue("postgres") if database == "postgresql" else None
    settings = {"database_url": postgres.new_database()} if postgres else {}
    with Lab(tmp_path, workers=2, lease_seconds=3, short_lane=False, **settings) as lab:
        storm = Storm(lab, hold)
        alone = [outcome(storm.admin.fit(kind)) for kind in KINDS]
        assert len({network.model_dump_json() for _, _, network in alone}) == len(KINDS)

        def stop_database():
            """For longer than a lease. SQLite has no server, so its outage is a lock that nobody can get."""
            if postgres:
                postgres.crash()
                time.sleep(4)
                postgres.start()
            else:
                with lab.database().write():
                    time.sleep(4)

        faults = [
            storm.flush_redis,
            storm.mid_job(lambda worker: worker.children()[0].kill()),
            lambda: storm.kill("redis-server"),
            storm.mid_job(lambda worker: worker.kill()),
            lambda: storm.kill("ridgelab_service.main"),
            storm.mid_job(storm.freeze),
            stop_database,
        ]
        for index, fault in enumerate(faults):
            storm.strike(fault, len(range(index, JOBS, len(faults))))

        stored = list(storm.client.jobs())[::-1]
        assert [job.id for job in stored] == [job.id for job in storm.jobs]
        assert [job.finished_at for job in stored] == [job.finished_at for job in storm.jobs]
        assert [outcome(job) for job in stored] == [alone[n % len(KINDS)] for n in range(JOBS)]
        assert [outcome(job.wait(120)) for job in storm.victims] == [outcome(storm.admin.fit(SINE))] * 3
        assert all(job.attempts > 1 for job in storm.victims)
        ends = Counter(record["job"] for record in lab.records() if record["message"] == "job succeeded")
        assert max(ends.values()) == 1
