"""The Taylor polynomial of a sum of waves, as ReLU^k neurons that are active on the whole domain."""

import math
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
import scipy.linalg

from ridgelab_numerics.methods.sampling.draws import Draws
from ridgelab_numerics.methods.sampling.spectrum import Spectrum
from ridgelab_schemas.sparse import Array


def taylor_neurons(spectrum: Spectrum, half_sides: Array, radius: float, power: int) -> Draws:
    """Of degree `power` at the centre. It takes binomial(d + k, k) neurons."""
    dim = len(half_sides)
    neurons, monomials = _spanning_neurons(dim, power)
    slopes = np.ascontiguousarray((spectrum.frequencies * (radius / half_sides)).T)
    # Matching the derivatives D^a at 0: the sum of c (u, b)^a is D^a f (k - |a|)! / k!, with lengths in radii.
    moments = []
    for monomial in combinations_with_replacement(range(dim + 1), power):
        axes = [axis for axis in monomial if axis < dim]
        derivative = (1j ** len(axes) * (slopes[axes].prod(0) @ spectrum.amplitudes)).real
        moments.append(derivative / math.perm(power, len(axes)))
    coefficients = np.linalg.solve(monomials, moments) / radius**power
    return Draws(neurons[:, :-1], radius * neurons[:, -1], coefficients, 0.0)


@lru_cache(maxsize=4)
def _spanning_neurons(dim: int, power: int) -> tuple[Array, Array]:
    """Rows (u, b) with |u| = 1 and 1 < b <= 2 whose k-th powers are a well-conditioned basis, and their monomials."""
    monomials = np.array(list(combinations_with_replacement(range(dim + 1), power)), dtype=np.intp)
    random, count = np.random.default_rng(0), 2 * len(monomials) + 64
    directions = random.standard_normal((count, dim))
    pool = np.column_stack([directions / np.linalg.norm(directions, axis=1)[:, None], random.uniform(1.01, 2, count)])
    values = pool[:, monomials].prod(2).T
    *_, pivots = scipy.linalg.qr(values, mode="r", pivoting=True)
    return pool[pivots[: len(monomials)]], values[:, pivots[: len(monomials)]]
