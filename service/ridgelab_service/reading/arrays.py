"""NumPy archives. A vector is a column; a matrix X gives X1, X2 and so on; a record array gives its fields."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ridgelab_service.reading.columns import RawColumns
from ridgelab_service.reading.refusals import check_size, unreadable

_BLOCK_ROWS = 2**14
_DAMAGE = (
    ValueError,
    EOFError,
    OSError,
    RuntimeError,
    MemoryError,
    OverflowError,
    TokenError,
    zlib.error,
    zipfile.BadZipFile,
)


def read_npz(path: Path) -> tuple[RawColumns, list[str]]:
    columns: RawColumns = []
    notes = []
    with np.load(path, allow_pickle=False) as archive:
        for key in archive.files:
            array = _load(archive, key)
            if not array.ndim:
                notes.append(f"{key!r} is a single value, and is skipped.")
                continue
            if columns and len(array) != len(columns[0][1]):
                cause = f"{key!r} has {len(array):,} rows, and {columns[0][0]!r} has {len(columns[0][1]):,}."
                raise unreadable(f"{cause} Save only arrays with a row for each sample.")
            for name, values in _vectors(key, array):
                check_size(len(array), len(columns) + 1)
                columns.append((name, _cells(name, values)))
    return columns, notes


def _load(archive: Any, key: str) -> NDArray[Any]:
    try:
        array = archive[key]
    except _DAMAGE:
        array = None
    if not isinstance(array, np.ndarray):
        cause = f"{key!r} is damaged, or holds Python objects, which are pickled and so are never read."
        raise unreadable(f"{cause} Save it as numbers or strings, as with `.astype(float)`.")
    return array


def _vectors(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if array.ndim > 2:
        raise unreadable(f"{name!r} has the shape {array.shape}. Reshape it to one row for each sample.")
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _vectors(field, array[field])
    elif math.prod(array.shape[1:]) == 1:
        yield name, array.reshape(-1)
    else:
        yield from ((f"{name}{number}", column) for number, column in enumerate(array.T, 1))


def _cells(name: str, values: NDArray[Any]) -> pa.ChunkedArray:
    if values.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            return pa.chunked_array([values.astype(np.float64)])
    if values.dtype.kind in "US":
        try:
            # By way of Python's strings: from NumPy's, Arrow cuts text at a NUL, and keeps the padding of bytes.
            blocks = (values[start : start + _BLOCK_ROWS].tolist() for start in range(0, len(values), _BLOCK_ROWS))
            return pa.chunked_array([pa.array(block, pa.string()) for block in blocks], pa.string())
        except (pa.ArrowException, ValueError, SystemError):
            raise unreadable(f"{name!r} holds strings that are not valid text. Save them as `str`.") from None
    raise unreadable(f"{name!r} has the type {values.dtype}. Save it as real numbers or strings.")
