"""Which rows train, which choose, and which only measure. Rows with equal inputs always go together."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ridgelab_numerics.data.table import Table
from ridgelab_schemas.sparse import Indices

_HELD_OUT_SHARE, _VALIDATION_SHARE = 0.15, 0.2
MOST_SET_ASIDE = 50_000


class Split(NamedTuple):
    """Indices into the table, in random order: the leading rows of each are a fair sample."""

    training: Indices
    validation: Indices
    held_out: Indices

    @property
    def seen(self) -> Indices:
        """Once validation has chosen, its rows may train too."""
        return np.concatenate([self.training, self.validation])


def hold_out(table: Table, seed: int) -> Split:
    """One split, whose held-out rows measure the very network that is delivered."""
    count = min(MOST_SET_ASIDE, max(2, round(_HELD_OUT_SHARE * table.distinct)))
    return _split(table, seed, 0, count)


def cross_splits(table: Table, seed: int, folds: int) -> list[Split]:
    """First a split that holds nothing out, then `folds` that between them hold out every row once."""
    edges = [table.distinct * fold // folds for fold in range(folds + 1)]
    return [_split(table, seed, start, stop) for start, stop in [(0, 0), *pairwise(edges)]]


def _split(table: Table, seed: int, start: int, stop: int) -> Split:
    """Shuffles the groups into a ring. Those from `start` to `stop` are held out, and the next ones validate."""
    random = np.random.default_rng(seed)
    places = (random.permutation(table.distinct)[table.groups] - start) % table.distinct
    rows, held = random.permutation(len(table)), stop - start
    validating = min(MOST_SET_ASIDE, max(2, round(_VALIDATION_SHARE * (table.distinct - held))))
    roles = np.digitize(places[rows], [held, held + validating])
    return Split(rows[roles == 2], rows[roles == 1], rows[roles == 0])
