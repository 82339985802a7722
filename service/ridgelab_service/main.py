"""The API process: `python -m ridgelab_service.main DESCRIPTOR`, on the socket that `ridgelab serve` holds open."""

import gc
import socket
import sys

import uvicorn

from ridgelab_service.app import create_app
from ridgelab_service.backend import Backend
from ridgelab_store.logs import configure_logging
from ridgelab_store.settings import Settings

MAX_CONNECTIONS = 4096


class _Server(uvicorn.Server):
    def __init__(self, backend: Backend) -> None:
        config = uvicorn.Config(
            create_app(backend),
            log_config=None,
            access_log=False,
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self.backend = backend

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn waits for open requests before it tells the app, and a long poll would outwait it.
        self.backend.watcher.close()
        await super().shutdown(sockets)


def main(descriptor: int) -> None:
    configure_logging("api")
    server = _Server(Backend(Settings()))
    # Otherwise a thread that checks a large batch keeps the others waiting 5 ms at every step.
    sys.setswitchinterval(0.001)
    # Otherwise each full collection walks all that we imported, and stalls every request.
    gc.freeze()
    server.run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]))
