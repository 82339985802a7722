"""The server's status as Prometheus metrics. They come from the database, so they outlive a restart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ridgelab_schemas.status import Status, WorkerState


@dataclass(frozen=True)
class StatusCollector:
    status: Status

    def collect(self) -> Iterator[Metric]:
        status = self.status
        jobs = GaugeMetricFamily("ridgelab_jobs", "Stored jobs", labels=["user", "state"])
        seconds = CounterMetricFamily("ridgelab_device_seconds", "Time that jobs have run", labels=["user"])
        stored = GaugeMetricFamily("ridgelab_stored_bytes", "Size of stored jobs", labels=["user"])
        for user in status.users:
            for name, count in user.jobs:
                jobs.add_metric([user.name, name], count)
            seconds.add_metric([user.name], user.device_seconds)
            stored.add_metric([user.name], user.stored_bytes)
        workers = GaugeMetricFamily("ridgelab_workers", "Workers", labels=["state"])
        for state in get_args(WorkerState):
            workers.add_metric([state], sum(worker.state == state for worker in status.workers))
        yield from (jobs, seconds, stored, workers)
        yield GaugeMetricFamily(
            "ridgelab_oldest_queued_seconds", "Age of the oldest queued job", status.oldest_queued_seconds or 0
        )
        yield GaugeMetricFamily("ridgelab_stranded_jobs", "Queued jobs that fit no live worker", status.stranded)
        yield GaugeMetricFamily("ridgelab_broker_reachable", "1 while the broker answers", status.broker_reachable)
        yield GaugeMetricFamily("ridgelab_draining", "1 while workers take no new jobs", status.draining)
