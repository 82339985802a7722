"""The base of every schema, and validation errors in the form that users read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NoReturn

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

Integer = Annotated[int, Strict()]
Real = Annotated[float, Strict()]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)


def omitted_if_none() -> Any:
    """An optional field that replies leave out when it does not apply."""
    return Field(default=None, exclude_if=lambda value: value is None)


def refuse(field: tuple[str | int, ...], message: str, **context: int) -> NoReturn:
    """From a model's validator, blame one of its fields rather than the whole model."""
    error = PydanticCustomError("invalid", "{message}", {**context, "message": message})
    raise ValidationError.from_exception_data("request", [InitErrorDetails(type=error, loc=field, input=None)])


class FieldError(Model):
    field: str
    """A dotted path into the request, such as `dictionary.power`."""
    message: str
    position: int | None = None
    """For a formula: the character at fault, counting from 1."""


def field_errors(errors: Iterable[Mapping[str, Any]]) -> list[FieldError]:
    """Pydantic's errors without the echoed input, which may be huge or not valid JSON."""
    return [
        FieldError(
            field=".".join(map(str, _without_union_tags(error["loc"]))),
            message=error["msg"].removeprefix("Value error, "),
            position=error.get("ctx", {}).get("position"),
        )
        for error in errors
    ]


def _without_union_tags(path: tuple[str | int, ...]) -> list[str | int]:
    return [part for before, part in zip((None, *path), path, strict=False) if before != "dictionary"]
