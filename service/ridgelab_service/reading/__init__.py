"""From an uploaded file to columns. The heavy work is in libraries that release the GIL, or in another process."""

import zipfile
from pathlib import Path

from ridgelab_schemas.dataset import DecimalMark
from ridgelab_schemas.problem import Refusal
from ridgelab_service.reading.arrays import read_npz
from ridgelab_service.reading.columns import ParsedTable, summarise
from ridgelab_service.reading.refusals import unreadable
from ridgelab_service.reading.text import read_text
from ridgelab_service.reading.workbook import first_sheet_as_text

_ZIP = b"PK\x03\x04"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x1f\x8b": "compressed with gzip",
    b"\x93NUMPY": "a single .npy array",
    b"\x89HDF": "an HDF5 file",
    b"PAR1": "a Parquet file",
    b"MATLAB ": "a MATLAB file",
    b"\x80": "a pickle",
}
_FORMATS = "Send CSV, TSV, blank-separated text, .xlsx or .npz."
_MAX_MEMBERS = 5000
_MAX_UNPACKED_BYTES = 10**9


def read_table(path: Path, decimal: DecimalMark | None = None) -> ParsedTable:
    """The format is told by the content. Raises a Refusal for a file that cannot be read without guessing."""
    with path.open("rb") as file:
        start = file.read(8)
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise unreadable(f"This is {what}. {_FORMATS}")
    if not start.startswith(_ZIP):
        return summarise(*read_text(path), decimal)
    names = _members(path)
    if all(name.endswith(".npy") for name in names):
        return summarise(*read_npz(path), decimal)
    if "xl/workbook.xml" not in names:
        raise unreadable(f"This zip archive is neither a workbook nor NumPy arrays. {_FORMATS}")
    with first_sheet_as_text(path) as (text, remarks):
        columns, notes = read_text(text, delimiter=",")
    return summarise(columns, remarks + notes, decimal)


def _members(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise unreadable("The archive is damaged or cut short. Save it again, and send all of it.") from None
    if len(members) > _MAX_MEMBERS or sum(member.file_size for member in members) > _MAX_UNPACKED_BYTES:
        limits = f"{_MAX_UNPACKED_BYTES // 10**6:,} MB or {_MAX_MEMBERS:,} parts"
        raise Refusal("too_large", f"Unpacked, the archive has over {limits}. Send the table alone.")
    return [member.filename for member in members]
