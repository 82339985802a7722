"""Uploaded tables."""

import logging
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Query, Response
from pydantic import StringConstraints

from ridgelab_schemas.dataset import Dataset, DatasetPage, DecimalMark
from ridgelab_schemas.model import NO_NUL, Model
from ridgelab_service.backend import Backend, Caller, Shared
from ridgelab_service.bodies import Upload, receive_upload
from ridgelab_service.queries import PageQuery
from ridgelab_store import datasets, idempotency, tables, uploads
from ridgelab_store.users import User

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])

# Reading takes a few times the file's size in memory. Other uploads wait their turn, and hold no thread meanwhile.
_READERS = CapacityLimiter(2)
_EXAMPLE = "x,y\n" + "".join(f"{i / 10},{i * i / 100}\n" for i in range(21))
_FILE = {"schema": {"type": "string", "format": "binary"}}
_CONTENT = {"text/csv": {"schema": {"type": "string"}, "example": _EXAMPLE}, "application/octet-stream": _FILE}

log = logging.getLogger(__name__)


class _Options(Model):
    name: Annotated[str, StringConstraints(max_length=255, pattern=NO_NUL)] | None = None
    """To tell your data sets apart, such as the file's name."""
    decimal: DecimalMark | None = None
    """Needed only where the cells do not settle it."""


def _store(backend: Backend, user: User, upload: Upload, options: _Options) -> Dataset:
    # Arrow is loaded for the first upload, and costs a server without any no memory.
    from ridgelab_service.reading import read_table

    with backend.database.read() as connection:
        dataset_id = idempotency.earlier(connection, tables.datasets, user.id, upload.key)
    if dataset_id is None:
        table = read_table(upload.path, options.decimal)
        dataset_id = uploads.add(backend.database, backend.settings, user.id, options.name, *table, upload.key)
        log.info("data set stored", extra={"dataset": dataset_id, "rows": table.summary.rows, "user": user.name})
    return get_dataset(backend, user, dataset_id)


@router.post("", status_code=201, openapi_extra={"requestBody": {"required": True, "content": _CONTENT}})
async def upload_dataset(
    backend: Shared,
    user: Caller,
    options: Annotated[_Options, Query()],
    upload: Annotated[Upload, Depends(receive_upload)],
    response: Response,
) -> Dataset:
    """The file is the raw body: CSV, TSV, blank-separated text, xlsx or npz."""
    dataset = await to_thread.run_sync(_store, backend, user, upload, options, limiter=_READERS)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("")
def list_datasets(backend: Shared, user: Caller, query: PageQuery) -> DatasetPage:
    with backend.database.read() as connection:
        page = datasets.page(connection, user, query.limit, query.cursor)
    return DatasetPage(items=[datasets.document(row) for row in page.rows], next=page.next)


@router.get("/{dataset_id}")
def get_dataset(backend: Shared, user: Caller, dataset_id: str) -> Dataset:
    with backend.database.read() as connection:
        return datasets.document(datasets.find(connection, user, dataset_id))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(backend: Shared, user: Caller, dataset_id: str) -> None:
    """Refused while a queued or running job needs it. Final jobs keep their results and networks."""
    uploads.remove(backend.database, user, dataset_id)
