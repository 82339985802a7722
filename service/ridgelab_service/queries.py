"""Query parameters. Unknown ones are refused: `?widht=8` must not fetch another network."""

from typing import Annotated

from fastapi import Query
from pydantic import Field, StringConstraints

from ridgelab_schemas.barron import NormKind
from ridgelab_schemas.job import MAX_WAIT, State
from ridgelab_schemas.model import Model


class _Wait(Model):
    wait: Annotated[float, Field(ge=0)] = 0
    """Answer as soon as it is final, or after this many seconds; 60 at most."""

    @property
    def seconds(self) -> float:
        return min(self.wait, MAX_WAIT)


class _Submission(Model):
    dry_run: bool = False
    """Check, and show the filled-in requests and their rough cost. Queue nothing."""


class _Page(Model):
    limit: Annotated[int, Field(ge=1, le=1000)] = 50
    cursor: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    """The `next` of the page before."""


class _JobFilter(_Page):
    state: State | None = None
    batch: Annotated[str, StringConstraints(pattern=r"^batch_[0-9a-f]{16}$")] | None = None
    label: Annotated[list[Annotated[str, StringConstraints(pattern="=")]], Field(max_length=32)] = []  # noqa: RUF012
    """`name=value`. Given several, a job must have them all."""


class _Width(Model):
    width: int | None = None
    """A row of the history; by default the last."""


class _Norm(Model):
    norm: NormKind = "variation_seminorm"


class _Rows(Model):
    history: bool = True
    """False keeps only each job's last row."""


class _Retry(Model):
    cancelled: bool = False
    """Queue the cancelled jobs again too."""


WaitQuery = Annotated[_Wait, Query()]
SubmissionQuery = Annotated[_Submission, Query()]
PageQuery = Annotated[_Page, Query()]
JobFilterQuery = Annotated[_JobFilter, Query()]
WidthQuery = Annotated[_Width, Query()]
NormQuery = Annotated[_Norm, Query()]
RowsQuery = Annotated[_Rows, Query()]
RetryQuery = Annotated[_Retry, Query()]
