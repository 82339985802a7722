"""Numbers as people and programs write them: with a decimal point or comma, and with groups of thousands."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ridgelab_schemas.dataset import DecimalMark
from ridgelab_service.reading.refusals import unreadable

MISSING = ["", "-", "?", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "inf", "-inf", "+inf"]
"""In lower case."""

_MINUS = "\N{MINUS SIGN}"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def _pattern(mark: str, grouping: str) -> str:
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}([{grouping}{_SPACERS}][0-9]{{3}})+"
    # Fortran writes exponents with D.
    return f"^[-+{_MINUS}]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eEdD][-+{_MINUS}]?[0-9]+)?$"


_PATTERNS = {name: _pattern(*marks) for name, marks in _MARKS.items()}
_EITHER = re.compile("|".join(_PATTERNS.values()))


def is_numeral(cell: str) -> bool:
    return _EITHER.match(cell) is not None


def plain_numbers(cells: pa.ChunkedArray) -> NDArray[np.float64] | None:
    """The quick way, if every cell is written as programs write numbers."""
    try:
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def to_numbers(cells: pa.ChunkedArray, mark: DecimalMark) -> NDArray[np.float64]:
    """NaN for what is not a number."""
    decimal, grouping = _MARKS[mark]
    cells = pc.if_else(pc.match_substring_regex(cells, _PATTERNS[mark]), cells, "nan")
    cells = pc.replace_substring(pc.replace_substring(cells, grouping, ""), decimal, ".")
    if (numbers := plain_numbers(cells)) is not None:
        return numbers
    for pattern, replacement in ((f"[{_SPACERS}]", ""), (_MINUS, "-"), ("[dD]", "e")):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return np.asarray(cells.cast(pa.float64()))


def decimal_marks(columns: Mapping[str, pa.ChunkedArray]) -> dict[str, DecimalMark]:
    """For each column of strings. A cell such as 1,234 reads either way: its column settles it, or else the file."""
    if not any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in columns.values()):
        return dict.fromkeys(columns, "point")
    evidence = {name: _evidence(cells) for name, cells in columns.items()}
    overall = sum((votes for votes, _ in evidence.values()), Counter[DecimalMark]())
    has_doubtful_comma = any("," in columns[name][row].as_py() for name, (_, rows) in evidence.items() for row in rows)
    marks = {}
    for name, (own, doubts) in evidence.items():
        votes = own or overall
        if doubts and (len(votes) > 1 or (not votes and has_doubtful_comma)):
            cell = f"Row {doubts[0] + 1} of {name!r} holds {columns[name][doubts[0]].as_py()}"
            cause = f"{cell}, and the other cells do not settle whether that marks decimals or thousands."
            raise unreadable(f"{cause} Upload it again with `decimal` set to `point` or `comma`.")
        marks[name] = votes.most_common(1)[0][0] if votes else "point"
    return marks


def _evidence(cells: pa.ChunkedArray) -> tuple[Counter[DecimalMark], list[int]]:
    """How many cells need each mark, and the first with a point, and with a comma, that reads either way."""
    fits = {mark: np.asarray(pc.match_substring_regex(cells, pattern)) for mark, pattern in _PATTERNS.items()}
    either = fits["point"] & fits["comma"]
    doubts = (np.flatnonzero(either & np.asarray(pc.match_substring(cells, sign)))[:1].tolist() for sign in ".,")
    return +Counter({mark: int((fit & ~either).sum()) for mark, fit in fits.items()}), sorted(chain(*doubts))
