"""Kombu's filesystem transport, for a machine without Redis."""

from queue import Empty
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):  # type: ignore[misc]
    def _get(self, queue: str) -> Any:
        try:
            return super()._get(queue)
        except ValueError:
            # Kombu can take a file that is not yet written, which would stop the worker. The hint comes again.
            raise Empty from None


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
