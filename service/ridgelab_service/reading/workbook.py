"""Workbooks. Their reader holds the GIL, and a small file can make it ask for any memory, so it runs apart."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ridgelab_service.reading.refusals import unreadable

_SECONDS = 120


@contextmanager
def first_sheet_as_text(path: Path) -> Iterator[tuple[Path, list[str]]]:
    """A CSV file of the first visible sheet that holds numbers, and notes."""
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "sheet.csv")
        command = [sys.executable, "-P", str(Path(__file__).with_name("sheet_process.py")), str(path), str(text)]
        try:
            run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True)
        except subprocess.SubprocessError:
            cause = "The workbook is damaged, or its sheet reaches too far to be read."
            raise unreadable(f"{cause} Clear stray cells far from the table, or save the sheet as CSV.") from None
        name, sheets = json.loads(run.stdout)
        if name is None:
            raise unreadable("No visible sheet of the workbook holds numbers. Format the table's cells as numbers.")
        yield text, [f"Of {sheets} sheets, only {name!r} is read: the first with numbers."] if sheets > 1 else []
