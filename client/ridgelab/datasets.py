"""Tables on the server."""

import hashlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from ridgelab.transport import Transport, parse
from ridgelab_schemas.dataset import Dataset, DecimalMark

_PATH = "/v1/datasets"


def upload(transport: Transport, content: bytes, name: str | None, decimal: DecimalMark | None) -> Dataset:
    """The same content again gives the same data set, so a script that is rerun stores nothing more."""
    digest = hashlib.sha256(ascii((name, decimal)).encode())
    digest.update(content)
    headers = {"Idempotency-Key": digest.hexdigest(), "Content-Type": "application/octet-stream"}
    query: dict[str, Any] = {"name": name, "decimal": decimal}
    return parse(Dataset, transport.request("POST", _PATH, query, headers=headers, content=content))


def fetch(transport: Transport, dataset_id: str) -> Dataset:
    return parse(Dataset, transport.get(_path(dataset_id)))


def delete(transport: Transport, dataset_id: str) -> None:
    transport.request("DELETE", _path(dataset_id), {})


def every(transport: Transport) -> Iterator[Dataset]:
    return transport.every(Dataset, _PATH)


def _path(dataset_id: str) -> str:
    return f"{_PATH}/{quote(dataset_id, safe='')}"
