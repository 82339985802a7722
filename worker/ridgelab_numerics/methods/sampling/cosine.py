"""Cosine networks: the waves themselves are the atoms, drawn with density (1 + |w|/2pi)^m |amplitude| for H^m."""

import math
from itertools import takewhile

import numpy as np

from ridgelab_numerics.methods.sampling.draws import Draws
from ridgelab_numerics.methods.sampling.spectrum import Spectrum, draw_indices
from ridgelab_numerics.methods.sampling.strata import allot, refinements, variances
from ridgelab_schemas.sparse import Array


def draw_cosines(
    spectrum: Spectrum, half_sides: Array, order: int, count: int, cell_count: int, random: np.random.Generator
) -> Draws:
    """With one cell, this is plain sampling."""
    weights, phases = spectrum.frequencies / half_sides, np.angle(spectrum.amplitudes)
    speeds = np.linalg.norm(weights, axis=1)
    costs = (1 + speeds / (2 * math.pi)) ** order
    masses = np.abs(spectrum.amplitudes) * costs
    squared_norms = sum(speeds ** (2 * j) for j in range(order + 1)) / costs**2
    # Their distance bounds that of two waves in the root mean square, as a coordinate's mean square is at most 1/3.
    features = np.column_stack([spectrum.frequencies / math.sqrt(3), np.cos(phases), np.sin(phases)])
    *_, (_, cells) = takewhile(lambda found: len(found[1]) <= cell_count, refinements(features, masses))
    totals = np.array([masses[cell].sum() for cell in cells])
    counts, variance = allot(totals, count), 0.0
    for cell, total, draws in zip(cells, totals, counts, strict=True):
        within = masses[cell] @ squared_norms[cell] / total
        if cell_count > 1:
            spread, drift = variances(features[cell], masses[cell]), variances(weights[cell], masses[cell]).sum()
            shift = math.sqrt(spread[:-2].sum()) + math.sqrt(spread[-2:].sum())
            # w^j / cost is at most (2 pi)^j, and changes by at most (j + m) (2 pi)^(j - 1) per unit of w.
            gaps = [shift + (j + order) / (2 * math.pi) * math.sqrt(drift) for j in range(order + 1)]
            within = min(within, sum(((2 * math.pi) ** j * gap) ** 2 for j, gap in enumerate(gaps)))
        variance += total**2 * within / draws
    chosen = np.concatenate(
        [cell[draw_indices(masses[cell], n, random)] for cell, n in zip(cells, counts, strict=True)]
    )
    return Draws(weights[chosen], phases[chosen], np.repeat(totals / counts, counts) / costs[chosen], variance)
