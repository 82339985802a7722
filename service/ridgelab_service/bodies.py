"""Request bodies. FastAPI would read them before it checks the token, and parse formulas on the event loop."""

import codecs
import hashlib
import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Header, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from ridgelab_schemas.model import FieldError, field_errors
from ridgelab_schemas.problem import Refusal, invalid
from ridgelab_service.backend import Caller, Shared
from ridgelab_store.idempotency import Key

Schema = TypeVar("Schema", bound=BaseModel)

MAX_JSON_MEGABYTES = 32
# A trip to a thread for each small chunk would take longer than the writing.
_WRITE_BYTES = 2**22

_KeyHeader = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="The same key and body give back what they made before, and queue nothing.",
    ),
]


@dataclass
class Body:
    content: bytes
    path: str
    idempotency_key: str | None

    @cached_property
    def value(self) -> Any:
        try:
            return from_json(self.content.removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            raise invalid([FieldError(field="request", message=f"The body is not JSON: {error}.")]) from None

    @cached_property
    def key(self) -> Key:
        if self.idempotency_key is None:
            return Key()
        canonical = json.dumps([self.path, self.value], sort_keys=True)
        return Key(self.idempotency_key, hashlib.sha256(canonical.encode()).hexdigest())

    def parse(self, schema: type[Schema]) -> Schema:
        try:
            return schema.model_validate(self.value)
        except ValidationError as error:
            raise invalid(field_errors(error.errors(include_input=False, include_url=False))) from None


async def _receive_json(request: Request, _: Caller, key: _KeyHeader = None) -> Body:
    content = b"".join([chunk async for chunk in _chunks(request, MAX_JSON_MEGABYTES * 10**6)])
    return Body(content, request.url.path, key)


JsonBody = Annotated[Body, Depends(_receive_json)]


@dataclass(frozen=True)
class Upload:
    path: Path
    key: Key


async def receive_upload(request: Request, backend: Shared, _: Caller, key: _KeyHeader = None) -> AsyncIterator[Upload]:
    """A dependency: the body as a temporary file."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        remedy = "Send the file itself as the body, as with `curl --data-binary @table.csv`."
        raise Refusal("invalid_request", f"The body is a form. {remedy}")
    digest, pending = hashlib.sha256(request.url.query.encode() + b"\0"), bytearray()
    with tempfile.NamedTemporaryFile(prefix="ridgelab-upload-") as file:
        try:
            async for chunk in _chunks(request, backend.settings.max_upload_bytes):
                digest.update(chunk)
                pending += chunk
                if len(pending) > _WRITE_BYTES:
                    await run_in_threadpool(file.write, pending)
                    pending.clear()
            await run_in_threadpool(file.write, pending)
            file.flush()
        except OSError:
            raise Refusal("disk_full", "The server has no room for temporary files. Tell the admin.") from None
        yield Upload(Path(file.name), Key(key, digest.hexdigest()) if key else Key())


async def _chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """FastAPI's own limit would answer in plain text."""
    size = 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size > limit:
                raise Refusal("too_large", f"The body is over {limit / 10**6:g} MB. Shorten or split it.")
            yield chunk
    except ClientDisconnect:
        raise Refusal("invalid_request", "The connection closed before the body ended.") from None


def documented(schema: type[BaseModel], examples: dict[str, Any]) -> dict[str, Any]:
    """A route's `openapi_extra`. The models that the schema refers to are all parts of a job's reply."""
    described = schema.model_json_schema(ref_template="#/components/schemas/{model}")
    described.pop("$defs", None)
    named = {name: {"summary": name, "value": value} for name, value in examples.items()}
    return {
        "requestBody": {"required": True, "content": {"application/json": {"schema": described, "examples": named}}}
    }
