"""Request bodies. FastAPI would read them before it checks the token, and parse formulas on the event loop."""

import codecs
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar

from fastapi import Header, Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from ridgelab_schemas.model import FieldError, field_errors
from ridgelab_schemas.problem import Refusal, invalid
from ridgelab_service.backend import Caller
from ridgelab_store.submission import Key

Schema = TypeVar("Schema", bound=BaseModel)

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


@dataclass(frozen=True)
class BodyReader:
    """A dependency. It counts the bytes itself, since FastAPI's own limit answers in plain text."""

    megabytes: int

    async def __call__(self, request: Request, _: Caller, key: _KeyHeader = None) -> Body:
        content = bytearray()
        try:
            async for chunk in request.stream():
                content += chunk
                if len(content) > self.megabytes * 10**6:
                    raise Refusal("too_large", f"The body is over {self.megabytes} MB. Shorten or split it.")
        except ClientDisconnect:
            raise Refusal("invalid_request", "The connection closed before the body ended.") from None
        return Body(bytes(content), request.url.path, key)


def documented(schema: type[BaseModel], examples: dict[str, Any]) -> dict[str, Any]:
    """A route's `openapi_extra`. The models that the schema refers to are all parts of a job's reply."""
    described = schema.model_json_schema(ref_template="#/components/schemas/{model}")
    described.pop("$defs", None)
    named = {name: {"summary": name, "value": value} for name, value in examples.items()}
    return {
        "requestBody": {"required": True, "content": {"application/json": {"schema": described, "examples": named}}}
    }
