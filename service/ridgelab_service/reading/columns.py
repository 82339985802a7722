"""From a file's columns, of numbers or of text, to float64 and a summary."""

import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ridgelab_schemas.dataset import MAX_CLASSES, MAX_NAME_CHARACTERS, BadCell, Column, DecimalMark, TableSummary
from ridgelab_service.reading.numerals import MISSING, decimal_marks, plain_numbers, to_numbers
from ridgelab_service.reading.refusals import unreadable

Numbers = NDArray[np.float64]
RawColumns = list[tuple[str, pa.ChunkedArray]]
"""Names, with float64 or with strings."""

_BAD_CELLS_SHOWN = 5
_CELL_CHARACTERS_SHOWN = 40


class ParsedTable(NamedTuple):
    summary: TableSummary
    columns: list[Numbers]
    """NaN for a bad cell. Text is an index into its column's `classes`, or 0 where there are too many to list."""


def summarise(raw: RawColumns, notes: list[str], decimal: DecimalMark | None) -> ParsedTable:
    if not raw or not len(raw[0][1]):
        raise unreadable("The file holds no rows of data. Send a table with a row for each sample.")
    _check_names([name for name, _ in raw])
    plain = {name: plain_numbers(cells) for name, cells in raw}
    texts = {name: cells for name, cells in raw if cells.type == pa.string()}
    # A column of plain numbers does not settle its own mark: beside decimal commas, its 1.234 is likely to be 1234.
    needs_evidence = not decimal and any(numbers is None for numbers in plain.values())
    marks = decimal_marks(texts) if needs_evidence else dict.fromkeys(texts, decimal or "point")
    table = ParsedTable(TableSummary(rows=len(raw[0][1]), columns=[], bad_cells=[], notes=notes), [])
    for name, cells in raw:
        numbers, mark = plain.pop(name), marks.get(name, "point")
        _add_column(table, name, cells, to_numbers(cells, mark) if numbers is None or mark == "comma" else numbers)
    return table


def _check_names(names: list[str]) -> None:
    for name, count in Counter(names).items():
        shown = repr(name[:_CELL_CHARACTERS_SHOWN])
        if count > 1:
            raise unreadable(f"{count} columns are named {shown}. Give each its own name.")
        if len(name) > MAX_NAME_CHARACTERS or "\0" in name:
            raise unreadable(f"The name {shown} is over {MAX_NAME_CHARACTERS} characters, or holds a NUL. Change it.")


def _add_column(table: ParsedTable, name: str, cells: pa.ChunkedArray, numbers: Numbers) -> None:
    is_good = np.isfinite(numbers)
    column = Column(name=name, kind="number", min=None, max=None, bad_cells=0)
    is_filled = is_good if is_good.all() or cells.type != pa.string() else ~_is_among(pc.utf8_lower(cells), MISSING)
    if 2 * is_good.sum() < is_filled.sum():
        # NumPy, C and HTML would each cut or change a class's name at a NUL.
        column.kind, is_good = "text", ~(_is_among(cells, [""]) | np.asarray(pc.match_substring(cells, "\0")))
        column.classes, numbers = _encode(cells, is_good)
        table.summary.notes += _lookalikes(column)
    elif is_good.any():
        column.min, column.max = float(numbers[is_good].min()), float(numbers[is_good].max())
    bad = np.flatnonzero(~is_good)
    column.bad_cells = len(bad)
    table.summary.columns.append(column)
    table.summary.bad_cells += [
        BadCell(row=row + 1, column=name, text=str(cells[row].as_py())[:_CELL_CHARACTERS_SHOWN])
        for row in bad[:_BAD_CELLS_SHOWN].tolist()
    ]
    table.columns.append(np.where(is_good, numbers, np.nan))


def _lookalikes(column: Column) -> list[str]:
    spellings: dict[str, str] = {}
    for text in column.classes or []:
        if (first := spellings.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)) != text:
            return [f"In {column.name!r}, {first!r} and {text!r} are spelt differently, so they are different classes."]
    return []


def _is_among(cells: pa.ChunkedArray, values: list[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(cells, pa.array(values)))


def _encode(cells: pa.ChunkedArray, is_good: NDArray[np.bool_]) -> tuple[list[str] | None, Numbers]:
    distinct = pc.unique(cells.filter(is_good))
    if not 0 < len(distinct) <= MAX_CLASSES or pc.max(pc.utf8_length(distinct)).as_py() > MAX_NAME_CHARACTERS:
        return None, np.zeros(len(cells))
    distinct = distinct.sort()
    return distinct.to_pylist(), np.asarray(pc.index_in(cells, distinct), dtype=np.float64)
