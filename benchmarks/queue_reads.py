"""Read times with 100,000 stored jobs, 200 clients waiting, and a worker busy with a sweep.

Give a PostgreSQL URL of an empty database to measure that in place of SQLite.
"""

import gc
import itertools
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

from queue_speed import TRIVIAL, report, timed
from sqlalchemy import insert, select, true, update

from ridgelab.local import LocalServer
from ridgelab_store import users
from ridgelab_store.database import Database
from ridgelab_store.tables import artifacts, jobs, scheduler

STORED, WAITERS, ROUNDS = 100_000, 200, 300


def fill(client, database):
    """Submit the jobs for real, then give each the result and network of one that ran."""
    model = client.fit(TRIVIAL, width=64, progress=False)
    with database.write() as connection:
        connection.execute(update(scheduler).values(draining=True))
    batches = []
    for run in range(STORED // 10_000):
        batch = client.sweep(TRIVIAL, {"seed": range(10_000)}, labels={"run": str(run)})
        members = jobs.c.batch_id == batch.id
        with database.write() as connection:
            ran = connection.execute(select(jobs).where(jobs.c.id == model.id)).one()
            connection.execute(update(jobs).where(members).values(state="succeeded", result=ran.result))
            network = (artifacts.c.job_number == ran.number) & (artifacts.c.name == "network/64")
            copies = select(jobs.c.number, *artifacts.c["name", "size", "content"]).join_from(jobs, artifacts, true())
            connection.execute(insert(artifacts).from_select(list(artifacts.c), copies.where(members, network)))
        batches.append(batch.id)
    with database.write() as connection:
        connection.execute(update(scheduler).values(draining=False))
        return batches, connection.scalars(select(jobs.c.id)).all()


def main(url=""):
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder), database_url=url) as server:
        database = Database(url or f"sqlite:///{server.home}/ridgelab.db")
        with database.write() as connection:
            token = users.add(connection, "reader")
        client = server.client(token)
        batches, stored = fill(client, database)
        # Jobs stored over months are not still on their way to the disk.
        os.sync()
        sweep = client.sweep(TRIVIAL, {"seed": range(10_000)})
        queued = [job.id for job in sweep.jobs("queued")]
        unwatched, chance, times = iter(queued), random.Random(0), defaultdict(list)

        def wait_for_jobs(own):
            """A client whose job ends waits for the next that nobody has, so that 200 are always waiting."""
            while sweep.counts.unfinished:
                own.transport.get(f"/v1/jobs/{next(unwatched)}", wait=60)

        reads = {
            "a stored job": lambda get: get(f"/v1/jobs/{chance.choice(stored)}"),
            "a queued job, with its place in line": lambda get: get(f"/v1/jobs/{chance.choice(queued[5000:])}"),
            "a network": lambda get: get(f"/v1/jobs/{chance.choice(stored)}/network"),
            "the newest 50 jobs": lambda get: get("/v1/jobs"),
            "50 jobs by state, from deep in the list": lambda get: get(
                "/v1/jobs", state="succeeded", cursor=chance.randrange(STORED)
            ),
            "50 jobs by label": lambda get: get("/v1/jobs", label=f"run={chance.randrange(10)}"),
            "a label that no job has": lambda get: get("/v1/jobs", label="run=none", state="succeeded"),
            "50 jobs by batch": lambda get: get("/v1/jobs", batch=chance.choice(batches)),
            "the counts of a batch of 10,000": lambda get: get(f"/v1/batches/{chance.choice(batches)}"),
        }
        with ThreadPoolExecutor(WAITERS) as pool:
            waiters = [pool.submit(wait_for_jobs, server.client(token)) for _ in range(WAITERS)]
            time.sleep(2)
            # Or this process's own collections, over 200 clients, would be timed as the server's.
            gc.disable()
            for _, (name, read) in itertools.product(range(ROUNDS), reads.items()):
                times[name].append(1000 * timed(read, client.transport.get)[0])
            still_waiting = sum(not waiter.done() for waiter in waiters)
            sweep.cancel()
    assert still_waiting == WAITERS
    met = [
        report(f"{name} (median {median(t):.1f} ms), p99", quantiles(t, n=100)[98], 50, "ms")
        for name, t in times.items()
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*sys.argv[1:])
