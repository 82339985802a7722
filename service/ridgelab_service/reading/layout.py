"""Where the table lies in a text file, judged by its first lines: the delimiter, the header and the first row."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from ridgelab_service.reading.numerals import MISSING, is_numeral
from ridgelab_service.reading.refusals import check_size, unreadable

BLANKS = " "

# Where two explain the lines equally well, the first wins.
_DELIMITERS = ("\t", ";", ",", "|", BLANKS)


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    """Empty where the file gives none."""
    lines_before: int
    """Those above the first row of data."""
    notes: list[str]


class _Record(NamedTuple):
    line: int
    """Its first, counting from 0."""
    end: int
    cells: list[str]
    is_comment: bool

    def has_text_at(self, place: int) -> bool:
        return place < len(self.cells) and self.cells[place] != ""


def is_comment(line: str, delimiter: str) -> bool:
    """A column may be named #, and a spreadsheet's errors, such as #N/A, are cells."""
    return (
        line.startswith("#")
        and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)
        and (delimiter == BLANKS or line[1:2] != delimiter)
    )


def find_layout(lines: list[str], delimiter: str | None) -> Layout:
    readings = {mark: _records(lines, mark) for mark in ([delimiter] if delimiter else _DELIMITERS)}
    delimiter = max(readings, key=lambda mark: _clarity(readings[mark]))
    records = readings[delimiter]
    body = _body(records)
    if not body:
        raise unreadable("The file holds no numbers. Send a table with a row for each sample.")
    width = len(body[0].cells)
    check_size(0, width)
    numeric = [i for i in range(width) if 2 * sum(is_numeral(row.cells[i]) for row in body) >= len(body)]
    first = next((row for row in body if _is_data(row, numeric)), body[0])
    is_numbered = _is_numbering(first, body)
    header = first if is_numbered else _header([row for row in records if row.line < first.line], first)
    if header is None:
        notes = [f"There is no header, so the columns are named column1 to column{width}."]
        return Layout(delimiter, [""] * width, first.line, _skipped(records, first) + notes)
    notes = ["The first row numbers the columns, so it is taken as the header."] if is_numbered else []
    names = header.cells + [""] * (width - len(header.cells))
    start = next(
        (row.line for row in records if row.line >= header.end and any(map(is_numeral, row.cells))), len(lines)
    )
    if units := [row for row in records if header.end <= row.line < start and not row.is_comment]:
        notes.append(f"Line {units[0].line + 1}, below the header, holds no numbers and is skipped.")
    return Layout(delimiter, names, start, _skipped(records, header) + notes)


def _records(lines: list[str], delimiter: str) -> list[_Record]:
    """Empty lines are left out."""
    bare = [line.lstrip("#") if is_comment(line, delimiter) else line for line in lines]
    if delimiter == BLANKS:
        bare = [" ".join(line.split()) + "\n" for line in bare]
    reader, records, start = csv.reader(bare, delimiter=delimiter, skipinitialspace=True), [], 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                records.append(_Record(start, reader.line_num, cells, is_comment(lines[start], delimiter)))
            start = reader.line_num
    except csv.Error:
        # A cell too long for this reader is no number, and the lines before it may be enough.
        pass
    return records


def _body(records: list[_Record]) -> list[_Record]:
    """The rows with numbers that have the commonest length."""
    rows = [row for row in records if not row.is_comment and any(map(is_numeral, row.cells))]
    lengths = Counter(len(row.cells) for row in reversed(rows))
    return [row for row in rows if len(row.cells) == lengths.most_common(1)[0][0]]


def _clarity(records: list[_Record]) -> tuple[bool, float]:
    """Whether the lines fall into columns, and the share of cells that are then numbers in rows of one length."""
    body = _body(records)
    cells = [cell for row in body for cell in row.cells if cell]
    share = sum(map(is_numeral, cells)) / len(cells) * len(body) / len(records) if body else 0.0
    return 2 * len(body) >= len(records) > 0 and len(body[0].cells) > 1, share


def _is_data(row: _Record, numeric: list[int]) -> bool:
    return all(is_numeral(row.cells[i]) or row.cells[i].lower() in MISSING for i in numeric)


def _is_numbering(first: _Record, body: list[_Record]) -> bool:
    """pandas heads unnamed columns 0, 1, 2. Among whole numbers, that could as well be a row of data."""
    cells = first.cells[1:] if first.cells[0] == "" else first.cells
    has_fractions = any(re.search("[0-9][.,]", cell) for row in body for cell in row.cells)
    return first is body[0] and len(cells) > 1 and cells == list(map(str, range(len(cells)))) and has_fractions


def _header(above: list[_Record], first: _Record) -> _Record | None:
    """Rows that stand between it and `first` are rows of data with bad cells."""
    width = len(first.cells)
    # A column of row labels, and one that a delimiter at the end of each line makes, may have no name.
    needed = [i for i in range(width) if first.cells[i] and (i or width == 1)]
    full = [row for row in above if len(row.cells) <= width and all(row.has_text_at(i) for i in needed)]
    wordy = [row for row in full if not any(map(is_numeral, row.cells))]
    if len(wordy) > 1 and wordy[-2].end == wordy[-1].line and not wordy[-2].is_comment:
        lines = f"Lines {wordy[-2].line + 1} and {wordy[-1].line + 1}"
        raise unreadable(f"{lines} could both be the header. Remove the one with the title or the units.")
    if wordy or full:
        return wordy[-1] if wordy else full[0]
    last = above[-1] if above else None
    if last and not last.is_comment and last.end == first.line and sum(map(bool, last.cells)) > 1:
        cause = f"Line {last.line + 1} has {sum(map(bool, last.cells))} cells, and the rows below it have {width}."
        raise unreadable(f"{cause} Name every column, and quote names that hold the delimiter; or remove the line.")
    return None


def _skipped(records: list[_Record], start: _Record) -> list[str]:
    return [] if records[0] is start else [f"The table starts at line {start.line + 1}; the text above is skipped."]
