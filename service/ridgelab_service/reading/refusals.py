"""Refusing a file that cannot be read, or is too large."""

from ridgelab_schemas.dataset import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from ridgelab_schemas.problem import Refusal


def unreadable(detail: str) -> Refusal:
    return Refusal("unreadable_table", detail)


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise Refusal("too_large", f"The table has over {limit:,} {what}, which is the limit. Send a part of it.")
