"""The Fourier series of a smooth extension, of period 4, of a function on [-1, 1]^r or the unit ball.

The series is a least-squares fit to values inside, which a slight penalty on high frequencies makes unique.
Multiplying by a window and taking an FFT would need values outside, and pay for the window's own frequencies.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import torch

from ridgelab_numerics.domain import make_domain
from ridgelab_numerics.methods.sampling.spectrum import Complex, Spectrum
from ridgelab_numerics.quadrature.scattered import scattered_rule
from ridgelab_schemas.domain import Ball, DomainSpec
from ridgelab_schemas.sparse import Array

MAX_MISFIT = 0.02
_HARMONICS = (4, 6, 8, 12, 18, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
_MOST_ON_BOX = {1: 512, 2: 128, 3: 32}
_MOST_ON_BALL = {2: 18, 3: 6}
_FEWEST_CHECKS = {1: 1024, 2: 128, 3: 32}
# Heuristics: the penalties tried, and how steeply one grows past an eighth of the highest harmonic.
_PENALTIES = 10.0 ** -np.arange(3, 15, 1.5)
_KNEE, _STEEPNESS = 8, 6
# The sampling error is proportional to a series' cost; this is the ratio for the widest stratified networks.
_ERROR_PER_COST = 1e-5
_RESOLVED, _WORTH_A_RUNG, _PRUNED = 1e-4, 0.8, 1e-8


class _Basis(NamedTuple):
    """Waves in some of the coordinates, as the singular value decomposition of their values over their penalties."""

    frequencies: Array
    nodes: Array
    analysis: Complex
    singular: Array
    synthesis: Complex
    checks: Array
    at_checks: Complex


class _Fit(NamedTuple):
    flaw: float
    """Roughly the relative error that a wide network drawn from it would have."""
    misfit: float
    """Relative, at points that the fit did not use."""
    series: Spectrum


def extended(
    function: Callable[[Array], Array], dim: int, is_ball: bool, order: int, smoothness: int
) -> Spectrum | None:
    """None if no series comes within MAX_MISFIT. A ball borrows the box around it if the function is smooth there."""
    ladders = [([_on_interval(n, axis, dim) for axis in range(dim)] for n in _HARMONICS if n <= _MOST_ON_BOX[dim])]
    if is_ball:
        ladders.append([_on_ball(n, dim)] for n in _HARMONICS if n <= _MOST_ON_BALL[dim])
    best, idle = None, 0
    for bases in chain(*ladders):
        rival = min(_fits(function, bases, order, smoothness), key=lambda fit: fit.flaw, default=None)
        idle += 1
        if rival and (best is None or rival.flaw < _WORTH_A_RUNG * best.flaw):
            best, idle = rival, 0
        if best and best.misfit < _RESOLVED and idle >= 2:
            break
    return best.series.pruned(_PRUNED, order) if best else None


def _fits(function: Callable[[Array], Array], bases: list[_Basis], order: int, smoothness: int) -> Iterator[_Fit]:
    values, checks = (
        function(_grid(points)).reshape([len(axis) for axis in points])
        for points in ([basis.nodes for basis in bases], [basis.checks for basis in bases])
    )
    if not (np.isfinite(values).all() and np.isfinite(checks).all()):
        return
    unit = np.abs(checks).max() or 1.0
    size = math.sqrt(np.mean((checks / unit) ** 2)) or 1.0
    components = _along_axes([basis.analysis for basis in bases], values / unit)
    singular = reduce(np.multiply.outer, [basis.singular for basis in bases])
    frequencies = _grid([basis.frequencies for basis in bases])
    for penalty in _PENALTIES:
        filtered = components * singular / (singular**2 + penalty**2)
        amplitudes = _along_axes([basis.synthesis for basis in bases], filtered)
        errors = _along_axes([basis.at_checks for basis in bases], amplitudes).real - checks / unit
        misfit, series = math.sqrt(np.mean(errors**2)) / size, Spectrum(frequencies, unit * amplitudes.ravel())
        if misfit <= MAX_MISFIT:
            cost = series.costs(smoothness).sum() / (unit * size)
            yield _Fit(misfit * frequencies.max() ** order + _ERROR_PER_COST * cost, misfit, series)


def _grid(axes: list[Array]) -> Array:
    places = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    return np.hstack([axis[place] for axis, place in zip(axes, places, strict=True)])


def _along_axes(matrices: list[Complex], array: Array | Complex) -> Complex:
    return np.asarray(reduce(lambda done, matrix: np.tensordot(done, matrix, (0, 1)), matrices, array))


@lru_cache(maxsize=32)
def _on_interval(harmonics: int, axis: int, dim: int) -> _Basis:
    """Counts are even and differ by axis, so that no node lies on 0 or a diagonal, as a removable gap may."""
    counts = 2 * harmonics + 16, max(2 * harmonics + 24, _FEWEST_CHECKS[dim])
    nodes, checks = (np.polynomial.chebyshev.chebpts1(count + 2 * axis)[:, None] for count in counts)
    return _decomposed(np.arange(-harmonics, harmonics + 1.0)[:, None], nodes, checks)


def _on_ball(harmonics: int, dim: int) -> _Basis:
    steps = np.array(list(product(range(-harmonics, harmonics + 1), repeat=dim)), dtype=float)
    steps = steps[np.linalg.norm(steps, axis=1) <= harmonics]
    ball = make_domain(DomainSpec(ball=Ball(dim=dim)), torch.device("cpu"))
    nodes, checks = (scattered_rule(ball, [], 2 * len(steps), np.random.default_rng(seed)).points for seed in (0, 1))
    return _decomposed(steps, nodes.numpy(), checks.numpy())


def _decomposed(steps: Array, nodes: Array, checks: Array) -> _Basis:
    frequencies, lengths = steps * (math.pi / 2), np.linalg.norm(steps, axis=1)
    # The constant is nearly free: a flat factor must cost about its height, since a hundred such costs may multiply.
    ease = np.where(lengths, 0.03, 1) / (1 + (_KNEE * lengths / lengths.max()) ** 2) ** (_STEEPNESS / 2)
    left, singular, right = np.linalg.svd(np.exp(1j * nodes @ frequencies.T) * ease, full_matrices=False)
    synthesis, at_checks = ease[:, None] * right.conj().T, np.exp(1j * checks @ frequencies.T)
    return _Basis(frequencies, nodes, left.conj().T, singular, synthesis, checks, at_checks)
