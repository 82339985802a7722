"""The base of every schema, and validation errors in the form that users read."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, NoReturn

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError


def _whole(value: Any) -> Any:
    """Spreadsheets and NumPy write 64 as 64.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


Integer = Annotated[int, Strict(), BeforeValidator(_whole)]
Real = Annotated[float, Strict()]
Fault = tuple[str, str]
"""A field of the request, and what is wrong with it."""

NO_NUL, NO_NUL_OR_EQUALS = r"^[^\x00]*$", r"^[^\x00=]*$"

_MAX_ERRORS = 20
_MAX_ECHO = 600
_MESSAGES = {
    "extra_forbidden": "Unknown field. Check its spelling, or remove it.",
    "missing": "This field is required.",
    "model_type": "Input should be an object, such as {...}.",
}
_PATTERN_MESSAGES = {
    NO_NUL: "This holds a NUL character. Remove it.",
    NO_NUL_OR_EQUALS: "A label's name cannot hold `=` or a NUL character. Remove it.",
}


def _standard_bounds(schema: dict[str, Any]) -> None:
    """For bounds that follow a validator, as an Integer's do, pydantic writes its own names into the JSON schema."""
    for own, standard in {"ge": "minimum", "le": "maximum", "lt": "exclusiveMaximum"}.items():
        if own in schema:
            schema[standard] = schema.pop(own)
    for part in filter(None, [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]):
        _standard_bounds(part)


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, json_schema_extra=_standard_bounds
    )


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
    position: int | None = omitted_if_none()
    """For a formula: the character at fault, counting from 1."""
    index: int | None = omitted_if_none()
    """In a batch: the job at fault, counting from 0."""

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


def field_errors(errors: Iterable[Mapping[str, Any]], index: int | None = None) -> list[FieldError]:
    """The first of pydantic's errors, without the echoed input, which may be huge or not valid JSON."""
    return [
        FieldError(
            field=".".join(map(str, _without_union_tags(error["loc"])))[:_MAX_ECHO] or "request",
            message=_message(error)[:_MAX_ECHO],
            position=error.get("ctx", {}).get("position"),
            index=index,
        )
        for error in islice(errors, _MAX_ERRORS)
    ]


def _message(error: Mapping[str, Any]) -> str:
    own = _MESSAGES.get(error["type"]) or _PATTERN_MESSAGES.get(error.get("ctx", {}).get("pattern"))
    return own or str(error["msg"]).removeprefix("Value error, ")


def _without_union_tags(path: tuple[str | int, ...]) -> list[str | int]:
    """pydantic puts the branch of a union that it tried into the path, as in `dictionary.relu.power`."""
    return [part for before, part in zip((None, *path), path, strict=False) if before not in ("dictionary", "target")]
