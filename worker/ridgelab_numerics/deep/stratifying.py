"""Splits a labelled table so that each class keeps its share in each part. Rows with equal inputs go together."""

import numpy as np

from ridgelab_numerics.data.splitting import MOST_SET_ASIDE, Split
from ridgelab_numerics.data.table import Table
from ridgelab_schemas.dataset import MAX_CLASSES
from ridgelab_schemas.events import JobError
from ridgelab_schemas.problem import some
from ridgelab_schemas.result import JobWarning
from ridgelab_schemas.sparse import Indices

_HELD_OUT_SHARE, _VALIDATION_SHARE = 0.2, 0.16
_FEW_HELD_OUT = 5


def stratified_split(table: Table, labels: Indices, seed: int) -> Split:
    """Every class trains. One too small for a whole share of the held-out rows gets its share by lot."""
    _require_classes(table)
    random = np.random.default_rng(seed)
    rows = random.permutation(len(table))
    # A group with several labels counts towards that of a random one of its rows.
    group_labels = labels[rows[np.unique(table.groups[rows], return_index=True)[1]]]
    shares = np.minimum([_HELD_OUT_SHARE, _VALIDATION_SHARE], MOST_SET_ASIDE / table.distinct).cumsum()
    roles = np.empty(table.distinct, int)
    for label in range(len(table.classes)):
        groups = random.permutation(np.flatnonzero(group_labels == label))
        ends = np.minimum(np.floor(shares * len(groups) + random.uniform()), len(groups) - 1)
        roles[groups] = np.digitize(np.arange(len(groups)), ends)
    split = Split(*(rows[roles[table.groups[rows]] == role] for role in (2, 1, 0)))
    if not all(map(len, split)):
        cause = f"{table.distinct:,} different rows in {len(table.classes)} classes leave none to set aside."
        raise JobError("too_few_rows", f"{cause} Add rows or merge classes; to fit numbers, use `outputs`.")
    return split


def class_warnings(table: Table, held_out_counts: Indices) -> list[JobWarning]:
    rare = [f"{name!r} ({n})" for name, n in zip(table.classes, held_out_counts, strict=True) if n < _FEW_HELD_OUT]
    message = f"These classes have too few held-out rows to say how well they are recognised: {some(rare)}."
    return [JobWarning(code="rare_classes", message=message)] if rare else []


def _require_classes(table: Table) -> None:
    name, count = repr(table.target.label), len(table.classes)
    if count < 2:
        raise JobError("one_class", f"{name} has one class only in the rows used. Choose another column.")
    if count > MAX_CLASSES:
        cause = f"{name} has {count:,} different values, and a label has at most {MAX_CLASSES} classes."
        raise JobError("too_many_classes", f"{cause} Merge classes; to fit numbers, use `outputs`.")
