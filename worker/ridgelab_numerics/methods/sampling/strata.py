"""Cells of nearby atoms, and how many draws each gets."""

import heapq
from collections.abc import Iterator

import numpy as np

from ridgelab_schemas.sparse import Array, Indices


def variances(features: Array, masses: Array) -> Array:
    """Of each column, under these masses."""
    shares = masses / masses.sum()
    return np.asarray(shares @ (features - shares @ features) ** 2)


def refinements(features: Array, masses: Array) -> Iterator[tuple[float, list[Indices]]]:
    """Partitions into 1, 2, 4, ... cells, each with the mean variance within its cells, until all cells are points.

    The cell that adds most to the error is halved along its widest feature, so a thin tail stays in a few large cells.
    """
    heap: list[tuple[float, int, Indices, Array]] = []

    def push(members: Indices) -> None:
        spread = variances(features[members], masses[members]) * (np.ptp(features[members], axis=0) > 0)
        heapq.heappush(heap, (-float((masses[members].sum() / total) ** 2 * spread.sum()), members[0], members, spread))

    total = masses.sum()
    push(np.flatnonzero(masses))
    while True:
        is_last = not heap[0][0]
        if is_last or len(heap).bit_count() == 1:
            within = sum(masses[members].sum() / total * spread.sum() for _, _, members, spread in heap)
            yield within, [members for _, _, members, _ in heap]
        if is_last:
            return
        _, _, members, spread = heapq.heappop(heap)
        along = features[members, spread.argmax()]
        mean = np.average(along, weights=masses[members])
        # Rounding of the mean must not leave either half empty.
        is_low = along <= np.clip(mean, along.min(), np.nextafter(along.max(), -np.inf))
        push(members[is_low])
        push(members[~is_low])


def allot(masses: Array, count: int) -> Indices:
    """ceil(n p) draws for a cell of probability p, with n as large as `count` draws in all allow."""
    shares, low, high = masses / masses.sum(), 0.5, count + 1.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if np.ceil(middle * shares).sum() <= count else (low, middle)
    draws, tied = (np.ceil(n * shares).astype(np.intp) for n in (low, high))
    draws[np.flatnonzero(tied > draws)[: count - draws.sum()]] += 1
    return np.asarray(draws)
