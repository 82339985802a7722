"""The broker carries hints only: "there is work" to the workers, and "these are final" to the API.

The database is the record, so a lost or repeated message costs a moment and nothing else.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import Any

from celery import Celery
from kombu import Consumer, Queue

from ridgelab_schemas.status import Lane

WORK_TASK = "ridgelab.work"
FOLDER_SCHEME = "filesystem://"

_FINISHED = Queue("ridgelab.finished")
_TIMEOUT_SECONDS = 3

log = logging.getLogger(__name__)


def queue_name(lane: Lane) -> str:
    return f"ridgelab.{lane}"


def celery_app(url: str) -> Celery:
    options: dict[str, Any] = {
        "socket_timeout": _TIMEOUT_SECONDS,
        "socket_connect_timeout": _TIMEOUT_SECONDS,
        "max_retries": 0,
    }
    app = Celery("ridgelab", set_as_current=False)
    if url.startswith(FOLDER_SCHEME):
        folder, url = url.removeprefix(FOLDER_SCHEME), FOLDER_SCHEME
        options |= dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), folder)
        options["polling_interval"] = 0.01
        app.conf.broker_transport = "ridgelab_store.folder_transport:Transport"
    app.conf.update(
        broker_url=url,
        broker_transport_options=options,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
    )
    return app


class Broker:
    """No method raises: the broker's troubles must never reach a job."""

    def __init__(self, url: str) -> None:
        self.app = celery_app(url)
        self.reachable = True

    def wake(self, lane: Lane) -> None:
        self._try(lambda: self.app.send_task(WORK_TASK, queue=queue_name(lane)))

    def announce(self, ids: list[str]) -> None:
        def publish() -> None:
            with self.app.producer_or_acquire() as producer:
                producer.publish(ids, exchange="", routing_key=_FINISHED.name, serializer="json")

        self._try(publish)

    def listen(self, on_final: Callable[[list[str]], None], stop: Event) -> None:
        """Pass on announcements until told to stop."""

        def consume() -> None:
            with (
                self.app.connection_for_read() as connection,
                Consumer(connection, [_FINISHED], no_ack=True, callbacks=[lambda ids, _: on_final(ids)]),
            ):
                self.reachable = True
                while not stop.is_set():
                    with suppress(TimeoutError):
                        connection.drain_events(timeout=1)

        while not stop.is_set():
            self._try(consume)
            stop.wait(0.5)

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
            self.reachable = True
        except Exception as error:
            if self.reachable:
                log.warning("the broker is unreachable; jobs wait in the database", extra={"cause": str(error)})
            self.reachable = False
