"""A function as a finite sum of plane waves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgelab_schemas.sparse import Array, Indices

Complex = NDArray[np.complex128]

_SAME_FREQUENCY = 1e-11


class Spectrum(NamedTuple):
    """The sum of amplitude * exp(i frequency.x) at reference points x; once folded, its real part."""

    frequencies: Array
    amplitudes: Complex

    @property
    def mass(self) -> float:
        return float(np.abs(self.amplitudes).sum())

    def times(self, other: "Spectrum") -> "Spectrum":
        frequencies = (self.frequencies[:, None] + other.frequencies).reshape(-1, self.frequencies.shape[1])
        return Spectrum(frequencies, np.outer(self.amplitudes, other.amplitudes).ravel()).merged()

    def plus(self, *others: "Spectrum") -> "Spectrum":
        return Spectrum(*map(np.concatenate, zip(self, *others, strict=True)))

    def merged(self) -> "Spectrum":
        """With one wave for each frequency, so that what cancels is not drawn."""
        keys = np.round(self.frequencies / (_SAME_FREQUENCY * max(1.0, np.abs(self.frequencies).max())))
        order = np.lexsort(keys.T)
        starts = np.flatnonzero(np.append(True, np.diff(keys[order], axis=0).any(1)))
        return Spectrum(self.frequencies[order[starts]], np.add.reduceat(self.amplitudes[order], starts))

    def pruned(self, share: float, smoothness: int) -> "Spectrum":
        """Without the weakest waves, which together hold this share of the cost."""
        costs = self.costs(smoothness)
        order = np.argsort(costs, kind="stable")
        kept = np.sort(order[costs[order].cumsum() >= share * costs.sum()])
        return Spectrum(self.frequencies[kept], self.amplitudes[kept])

    def costs(self, smoothness: int) -> Array:
        return np.asarray(np.abs(self.amplitudes) * (1 + np.linalg.norm(self.frequencies, axis=1)) ** smoothness)

    def folded(self) -> "Spectrum":
        """A real function's waves come in conjugate pairs. This turns each pair's frequencies the same way."""
        is_turned = self.frequencies @ np.cos(np.arange(self.frequencies.shape[1])) < 0
        return Spectrum(
            np.where(is_turned[:, None], -self.frequencies, self.frequencies),
            np.where(is_turned, self.amplitudes.conj(), self.amplitudes),
        )


def draw_indices(masses: Array, count: int, random: np.random.Generator) -> Indices:
    """Independently, in proportion to the masses; if all are zero, the first."""
    totals = masses.cumsum()
    return np.asarray(np.searchsorted(totals, totals[-1] * (1 - random.random(count))))
