"""The choice of broker: the configured one, else a private Redis, else files in the home."""

import os
import shutil
from typing import NamedTuple
from urllib.parse import quote

from ridgelab_cli.server.supervisor import Child
from ridgelab_schemas.home import Home
from ridgelab_store.broker import FOLDER_SCHEME
from ridgelab_store.settings import Settings

_MAX_SOCKET_PATH = 100


class BrokerChoice(NamedTuple):
    description: str
    children: list[Child]


def choose_broker(settings: Settings, home: Home) -> BrokerChoice:
    """A broker of our own is recorded in the home, where this server's processes and `ridgelab worker` find it."""
    home.broker_file.unlink(missing_ok=True)
    if settings.broker_url:
        return BrokerChoice("the one in RIDGELAB_BROKER_URL", [])
    program, socket = shutil.which("redis-server") or shutil.which("valkey-server"), home.path / "redis.sock"
    if program and len(os.fsencode(socket)) <= _MAX_SOCKET_PATH:
        home.broker_file.write_text(f"redis+socket://{quote(str(socket))}")
        options = {
            "port": 0,
            "unixsocket": socket,
            "unixsocketperm": 700,
            "save": "",
            "dir": home.path,
            "logfile": "redis.log",
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        return BrokerChoice(f"a private {os.path.basename(program)}", [Child("redis", [program, *arguments])])
    folder = home.path / "broker"
    folder.mkdir(exist_ok=True)
    home.broker_file.write_text(f"{FOLDER_SCHEME}{folder}")
    reason = "the home's path is too long for a socket" if program else "there is no redis-server on PATH"
    return BrokerChoice(f"files in the home, since {reason}", [])
