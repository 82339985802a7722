"""Delimited text, read by Arrow."""

import io
from functools import reduce
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ridgelab_service.reading.columns import RawColumns
from ridgelab_service.reading.layout import BLANKS, Layout, find_layout, is_comment
from ridgelab_service.reading.refusals import check_size, unreadable

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 300, 2**19
_BLOCK_CHARACTERS = 2**20
_BLOCK_BYTES = 2**22


def read_text(path: Path, delimiter: str | None = None) -> tuple[RawColumns, list[str]]:
    """Columns of strings, and notes."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            head = _first_lines(file)
            layout = find_layout(head, delimiter)
            body = _normalised("".join(head[layout.lines_before :]), file, layout.delimiter)
    except UnicodeDecodeError:
        raise unreadable('The file is not UTF-8 text. Save it as "CSV UTF-8", or as .xlsx.') from None
    table = _parse(body, layout)
    named = zip(layout.names, table.columns, strict=True)
    columns = [
        (name or f"column{number}", cells)
        for number, (name, cells) in enumerate(named, 1)
        if name or pc.any(pc.not_equal(cells, "")).as_py()
    ]
    if _starts_with_an_index(layout.names, table):
        note = "The first column has whole numbers and no name, so it is skipped as an index. To use it, name it."
        return columns[1:], [*layout.notes, note]
    return columns, layout.notes


def _starts_with_an_index(names: list[str], table: pa.Table) -> bool:
    """pandas and R save one by default, and it would become an input. Beside one other column, it is the input."""
    return not names[0] and sum(map(bool, names)) > 1 and bool(pc.all(pc.ascii_is_decimal(table.column(0))).as_py())


def _first_lines(file: TextIO) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < _SAMPLE_LINES and size < _SAMPLE_CHARACTERS and (line := _line(file)):
        lines.append(line)
        size += len(line)
    return lines


def _line(file: TextIO) -> str:
    line = file.readline(_BLOCK_CHARACTERS)
    if len(line) == _BLOCK_CHARACTERS:
        raise unreadable(f"A line is over {_BLOCK_CHARACTERS:,} characters long. Put each row on a line of its own.")
    return line


def _normalised(block: str, file: TextIO, delimiter: str) -> pa.Buffer:
    """`block` and the rest of the file. Arrow's delimiter is one character, so runs of blanks become one."""
    output = io.BytesIO()
    while block:
        if delimiter == BLANKS:
            block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
        output.write(block.encode())
        block = file.read(_BLOCK_CHARACTERS) + _line(file)
    output.write(b"\n")
    return pa.py_buffer(output.getbuffer())


def _parse(body: pa.Buffer, layout: Layout) -> pa.Table:
    keys = [str(index) for index in range(len(layout.names))]
    ragged = []

    def judge(row: csv.InvalidRow) -> str:
        if not row.text.strip(f" \t{layout.delimiter}") or is_comment(row.text, layout.delimiter):
            return "skip"
        ragged.append(row)
        return "error"

    batches, rows = [], 0
    try:
        for batch in csv.open_csv(
            body,
            csv.ReadOptions(column_names=keys, use_threads=False, block_size=_BLOCK_BYTES),
            csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True, invalid_row_handler=judge),
            csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ):
            cells = [pc.utf8_trim_whitespace(column) for column in batch.columns]
            is_filled = reduce(pc.or_, (pc.not_equal(column, "") for column in cells))
            batches.append(pa.record_batch(cells, keys).filter(is_filled))
            rows += len(batches[-1])
            check_size(rows, len(keys))
    except pa.ArrowInvalid:
        if not ragged:
            raise unreadable("A quoted cell does not end. Look for a stray quotation mark.") from None
        row = ragged[0]
        cause = f"Row {row.number} has {row.actual_columns} cells, and the others have {len(keys)}: {row.text[:80]!r}."
        raise unreadable(f"{cause} Correct or remove it, and quote any cell that holds the delimiter.") from None
    return pa.Table.from_batches(batches, pa.schema(dict.fromkeys(keys, pa.string())))
