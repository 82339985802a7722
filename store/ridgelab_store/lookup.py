"""Finding and listing jobs, batches and data sets. Another user's are simply not found."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select

from ridgelab_schemas.problem import Refusal
from ridgelab_store.users import User

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


class Page(NamedTuple):
    rows: Sequence[AnyRow]
    next: str | None
    """The cursor of the next page."""


def own_row(connection: Connection, user: User, by_id: AnySelect, wanted: str, noun: str, route: str) -> AnyRow:
    """`by_id` takes the parameter `id`. The refusal names the `noun`, and the `route` that lists them."""
    # PostgreSQL would raise for a NUL.
    row = connection.execute(by_id, {"id": wanted}).first() if wanted.isprintable() else None
    if row is None or not (user.admin or row.user_id == user.id):
        raise Refusal("not_found", f"You have no {noun} with this id. `GET {route}` lists yours.")
    return row


def newest_first(
    connection: Connection, query: AnySelect, number: ColumnElement[int], limit: int, cursor: int | None
) -> Page:
    if cursor is not None:
        query = query.where(number < cursor)
    rows = connection.execute(query.order_by(number.desc()).limit(limit + 1)).all()
    return Page(rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None)
