"""ReLU^k networks for what a sum of waves leaves after its Taylor polynomial of degree k.

For a wave A cos(w.x + b), with u = +-w/|w| and t in [0, R], that remainder is the sum over both signs of

    A |w|^(k+1) / k! * integral of cos(|w| t +- b + (k+1) pi/2) relu(u.x - t)^k dt.
"""

import math
from itertools import takewhile

import numpy as np

from ridgelab_numerics.methods.sampling.draws import Draws
from ridgelab_numerics.methods.sampling.spectrum import Spectrum, draw_indices
from ridgelab_numerics.methods.sampling.strata import allot, refinements
from ridgelab_schemas.sparse import Array, Indices

_SIGNS = np.array([1.0, -1.0])


class Remainder:
    """Each wave appears twice, once for each way that its neurons can face."""

    def __init__(self, spectrum: Spectrum, half_sides: Array, radius: float, power: int, order: int) -> None:
        self.half_sides, self.radius, self.power, self.order = half_sides, radius, power, order
        weights = spectrum.frequencies / half_sides
        speeds = np.linalg.norm(weights, axis=1)
        heights = np.abs(spectrum.amplitudes) * speeds ** (power + 1) / math.factorial(power)
        kept = heights > 0
        self.speeds, self.heights = np.tile(speeds[kept], 2), np.tile(heights[kept], 2)
        self.directions = np.concatenate([weights[kept], -weights[kept]]) / self.speeds[:, None]
        self.phases = np.outer(_SIGNS, np.angle(spectrum.amplitudes[kept])).ravel() + (power + 1) * math.pi / 2

    def plain(self, count: int, random: np.random.Generator) -> Draws:
        """Directions by height, t uniformly, and the cosine in the coefficient."""
        chosen, knots = draw_indices(self.heights, count, random), random.uniform(0, self.radius, count)
        total = self.radius * self.heights.sum()
        coefficients = total / count * np.cos(self.speeds[chosen] * knots + self.phases[chosen])
        mean_square = sum(self._size(j, self.radius) ** 2 / (2 * (self.power - j) + 1) for j in range(self.order + 1))
        return Draws(self.directions[chosen], -knots, coefficients, float(total**2 * mean_square / count))

    def stratified(self, count: int, cell_count: int, random: np.random.Generator) -> Draws:
        """A cell is a bundle of directions, a step of t and a sign of the cosine, whose size joins the density."""
        bundles, steps = self._partition(cell_count // 2)
        edges = np.linspace(0, self.radius, steps + 1)
        surveys = [self._survey(bundle, edges) for bundle in bundles]
        totals, within = (np.array(column) for column in zip(*surveys, strict=True))
        counts = allot(totals.ravel(), count).reshape(totals.shape)
        chosen, knots, coefficients = [], [], []
        for index, sign, step in np.argwhere(counts):
            bundle, draws = bundles[index], counts[index, sign, step]
            start, end = self._swept(bundle, sign, edges[step : step + 2]).T
            places = draw_indices((end - start) * self.heights[bundle] / self.speeds[bundle], draws, random)
            angles = _angle_sweeping(random.uniform(start[places], np.maximum(start, end)[places]))
            waves = bundle[places]
            chosen.append(waves)
            unclipped = (angles - sign * math.pi - self.phases[waves]) / self.speeds[waves]
            knots.append(unclipped.clip(edges[step], edges[step + 1]))
            coefficients.append(np.full(draws, _SIGNS[sign] * totals[index, sign, step] / draws))
        variance = float((totals**2 * within / np.maximum(counts, 1)).sum())
        return Draws(
            self.directions[np.concatenate(chosen)], -np.concatenate(knots), np.concatenate(coefficients), variance
        )

    def _partition(self, pairs: int) -> tuple[list[Indices], int]:
        """Bundles and steps, at most `pairs` in product, within which u.x - t varies least."""
        features = self.directions * self.half_sides / math.sqrt(3)
        options = takewhile(lambda found: len(found[1]) <= pairs, refinements(features, self.heights))
        _, bundles = min(options, key=lambda found: found[0] + (self.radius / (pairs // len(found[1]))) ** 2 / 12)
        return bundles, pairs // len(bundles)

    def _swept(self, bundle: Indices, sign: int, knots: Array) -> Array:
        """The integral, up to each knot, of the cosine's positive part, or of its negative part if `sign` is 1."""
        turns, angles = np.divmod(
            np.outer(self.speeds[bundle], knots) + self.phases[bundle, None] + (sign + 0.5) * math.pi, 2 * math.pi
        )
        return np.asarray(2 * turns + 1 - np.cos(np.minimum(angles, math.pi)))

    def _survey(self, bundle: Indices, edges: Array) -> tuple[Array, Array]:
        """By sign and step: the cells' masses, and bounds on the variance of their atoms."""
        offsets = self.directions[bundle] - self.directions[bundle[0]]
        levers = np.column_stack([np.ones(len(bundle)), (offsets**2).sum(1), offsets]).T
        levers *= self.heights[bundle] / self.speeds[bundle]
        blocks = np.array_split(np.arange(len(bundle)), 1 + len(bundle) * len(edges) // 2**20)
        by_sign = [
            sum(levers[:, block] @ np.diff(self._swept(bundle[block], sign, edges)).clip(0) for block in blocks)
            for sign in (0, 1)
        ]
        moments = np.stack(by_sign, 1)
        means = moments[1:] / np.where(moments[0] > 0, moments[0], 1)
        turn = np.sqrt((means[0] - (means[1:] ** 2).sum(0)).clip(0))
        return moments[0], self._variance(turn, self.radius * turn + edges[1] / 2, self.radius - edges[:-1])

    def _variance(self, turn: Array, shift: Array, reach: Array) -> Array:
        """Within a cell, u and u.x - t stray by `turn` and `shift` in root mean square, and u.x - t <= `reach`."""
        total = np.zeros_like(turn)
        for j in range(self.order + 1):
            if j < self.power:
                change = (self.power - j) * shift / reach
            else:  # A step differs from its neighbour on a slab alone, and this bounds the slab's share of the domain.
                change = np.sqrt(shift * np.linalg.norm(1 / self.half_sides))
            total += (self._size(j, reach) * np.minimum(1, j * turn + change)) ** 2
        return total

    def _size(self, derivatives: int, reach: Array | float) -> Array:
        """Bounds an atom's derivatives of one order."""
        return np.asarray(math.perm(self.power, derivatives) * reach ** (self.power - derivatives))


def _angle_sweeping(area: Array) -> Array:
    """Where the integral of the cosine's positive part, from -pi/2, reaches `area`."""
    turns, rest = np.divmod(area, 2)
    return np.asarray(2 * math.pi * turns + np.arccos(1 - rest) - math.pi / 2)
