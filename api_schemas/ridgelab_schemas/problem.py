"""Why a request was refused or a job failed, in the form of RFC 9457."""

from collections.abc import Sequence

from pydantic import Field

from ridgelab_schemas.model import FieldError, Model, omitted_if_none

_ERRORS_IN_DETAIL = 5


class Problem(Model):
    title: str
    status: int | None = omitted_if_none()
    """The HTTP status; a failed job's problem has none."""
    code: str
    """A stable name for scripts to test."""
    detail: str
    """The cause and the remedy."""
    errors: list[FieldError] = Field(default_factory=list)


class Refusal(Exception):
    """A request that cannot be carried out, and nothing was changed."""

    def __init__(self, code: str, detail: str, errors: Sequence[FieldError] = ()) -> None:
        super().__init__(detail)
        self.code = code
        self.errors = list(errors)


def invalid(errors: Sequence[FieldError], code: str = "invalid_request") -> Refusal:
    hidden = len(errors) - _ERRORS_IN_DETAIL
    lines = [*map(str, errors[:_ERRORS_IN_DETAIL]), *([f"and {hidden:,} more in `errors`."] if hidden > 0 else [])]
    return Refusal(code, "\n".join(lines), errors)
