"""The rows that a job uses, and what is odd about them."""

import numpy as np
import torch
from numpy.typing import NDArray

from ridgelab_schemas.dataset import MIN_ROWS, Columns, DatasetTarget
from ridgelab_schemas.events import JobError
from ridgelab_schemas.network import Layer, Network, Ranges
from ridgelab_schemas.result import JobWarning
from ridgelab_schemas.sparse import Array

_CONFLICTS_SHOWN = 10
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Table:
    """`inputs` and `outputs` are in the user's units. For a `label`, the one output is an index into `classes`."""

    def __init__(self, target: DatasetTarget, columns: Columns, device: torch.device) -> None:
        self.target = target
        is_good = np.logical_and.reduce([_is_good(columns[name]) for name in target.columns])
        self.numbers = np.flatnonzero(is_good) + 1
        """Each row's number in the data set."""
        inputs = np.stack([columns[name][is_good] for name in target.inputs], 1, dtype=np.float64)
        self.classes: list[str] = []
        if target.label:
            values, codes = np.unique(columns[target.label][is_good], return_inverse=True)
            self.classes = [value if isinstance(value, str) else str(value).removesuffix(".0") for value in values]
            outputs = codes[:, None].astype(np.float64)
        else:
            outputs = np.stack([columns[name][is_good] for name in target.predicted], 1, dtype=np.float64)
        _, firsts, self.groups = np.unique(_fingerprints(inputs), return_index=True, return_inverse=True)
        """Rows with equal inputs have the same group, from 0 up to `distinct`."""
        self.distinct = len(firsts)
        if self.distinct < MIN_ROWS:
            cause = f"A fit needs at least {MIN_ROWS} rows with different inputs, and there are {self.distinct}."
            raise JobError("too_few_rows", f"{cause} Add rows, or choose other inputs.")
        disputed = np.unique(self.groups[(outputs != outputs[firsts[self.groups]]).any(1)])
        shown = disputed[np.argsort(firsts[disputed])[:_CONFLICTS_SHOWN]]
        self.conflicts: list[list[int]] = [self._dispute(group, outputs) for group in shown]
        self.inputs, self.outputs = torch.from_numpy(inputs).to(device), torch.from_numpy(outputs).to(device)
        self.low, self.high = self.inputs.aminmax(dim=0)
        self.warnings = self._oddities(len(is_good) - len(self), len(disputed))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def box(self) -> list[tuple[float, float]]:
        return list(zip(self.low.tolist(), self.high.tolist(), strict=True))

    def network(self, layers: list[Layer]) -> Network:
        """As a file that names its columns and their ranges."""
        inputs, outputs, classes = self.target.inputs, self.target.outputs, self.classes or None
        return Network(layers=layers, inputs=inputs, outputs=outputs, classes=classes, domain=Ranges(box=self.box))

    def _dispute(self, group: int, outputs: Array) -> list[int]:
        """The group's first row, and the first few that disagree with it."""
        rows = np.flatnonzero(self.groups == group)
        others = rows[(outputs[rows] != outputs[rows[0]]).any(1)]
        return [int(self.numbers[row]) for row in (rows[0], *others[: _CONFLICTS_SHOWN - 1])]

    def _oddities(self, skipped: int, disputed: int) -> list[JobWarning]:
        notes = {}
        if skipped:
            notes["skipped_rows"] = f"Rows left out for a bad cell: {skipped:,}."
        if constant := [name for name, (low, high) in zip(self.target.inputs, self.box, strict=True) if low == high]:
            notes["constant_column"] = f"Constant columns get weight 0: {', '.join(map(repr, constant))}."
        if repeats := len(self) - self.distinct:
            cause = f"Rows that repeat an earlier row's inputs: {repeats:,}."
            notes["repeated_rows"] = f"{cause} Copies stay on one side of every split."
        if disputed:
            first, second, *_ = self.conflicts[0]
            cause = f"Rows {first} and {second} conflict: they have equal inputs and different outputs"
            notes["conflicting_rows"] = f"{cause}, so no network fits both. Such inputs in all: {disputed:,}."
        return [JobWarning(code=code, message=message) for code, message in notes.items()]


def _is_good(column: NDArray[np.generic]) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(column) if column.dtype.kind in "fiub" else column != "")


def _fingerprints(inputs: Array) -> NDArray[np.uint64]:
    """A hash of each row: sorting a million of these is far quicker than sorting the rows."""
    mixed = np.zeros(len(inputs), np.uint64)
    for column in inputs.T:
        # Adding zero turns -0.0 into 0.0.
        mixed ^= (column + 0.0).view(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD_MULTIPLIER
    return mixed
