"""What an activation is like, found by evaluating it. A search, not a proof."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ridgelab_schemas.formula import Program, derivative
from ridgelab_schemas.sparse import Array

CHECKED_RANGE = 30.0
_FARTHEST = 1e4
# Dense near 0, and on no round number, so that a removable gap such as that of sin(t)/t is not hit.
_GRID = np.sinh(np.linspace(-1, 1, 4000) * math.asinh(100 * CHECKED_RANGE) + 1e-4 * math.pi) / 100
_SUSPECTS, _BISECTIONS = 64, 40
_HIGHEST_ORDER, _HIGHEST_DEGREE = 3, 40
_MAX_GROWTH, _MAX_VALUE = 1e8, 1e10
_CLIFF_WIDTH, _CLIFF_SHARE = 1e-4, 0.25


class Traits(NamedTuple):
    undefined_at: float | None = None
    """A point at which it is not finite. If there is one, the other fields mean nothing."""
    differentiability: float = math.inf
    """How many of its derivatives are functions: 0 if it jumps, 1 if it has a kink."""
    breaks: tuple[float, ...] = ()
    """Where it or a derivative jumps."""
    is_polynomial: bool = False
    is_bounded: bool = False
    reach: float = _FARTHEST
    """Arguments up to this size give moderate values."""
    bends: tuple[float, ...] = (0.0,)
    """Quantiles of where it is curved."""
    length: float = 1.0
    """The distance over which its slope changes."""
    height: float = 1.0
    """Its size around 0 or, up to 1, farther out."""
    cliff_at: float | None = None
    """A point at which it does not jump, yet changes faster than the quadrature follows."""


@lru_cache(maxsize=128)
def traits_of(activation: Program) -> Traits:
    with np.errstate(all="ignore"):
        return _examine(activation)


def _examine(activation: Program) -> Traits:
    values = activation(_GRID)
    if not np.isfinite(values).all():
        return Traits(undefined_at=float(min(_GRID[~np.isfinite(values)], key=abs)))
    programs = [activation]
    for _ in range(_HIGHEST_ORDER + 1):
        programs.append(derivative(programs[-1], (1.0,)))
    found = [_jumps(program, slope) for program, slope in pairwise(programs)]
    if len(poles := found[0][np.abs(activation(found[0])) > 1e3 * np.abs(values).max()]):
        return Traits(undefined_at=round(float(poles[0]), 6))
    differentiability = next((order for order, jumps in enumerate(found) if len(jumps)), math.inf)
    central, usual, highest = (float(np.abs(values[np.abs(_GRID) < size]).max()) for size in (1, 3, math.inf))
    height = max(central, min(1.0, highest))
    reach, is_bounded = _growth(activation, max(usual, height))
    bends, length = _curvature(values)
    breaks = tuple(np.unique(np.concatenate(found).round(13)).tolist())
    is_polynomial = not breaks and all(_is_polynomial_on(activation, size) for size in (1.0, 30.0, _FARTHEST))
    if breaks and differentiability and _is_beyond_l2(programs[int(differentiability)], np.array(breaks)):
        differentiability -= 1
    if breaks:
        bends, length = tuple(sorted(sorted(breaks, key=abs)[:9])), 1.0
        is_bounded &= bool(np.abs(activation(breaks)).max() <= 1.5 * np.abs(values).max())
    cliff = _cliff(activation, programs[1], height) if differentiability else None
    return Traits(None, differentiability, breaks, is_polynomial, is_bounded, reach, bends, length, height, cliff)


def _cliff(activation: Program, slope: Program, height: float) -> float | None:
    places = _suspects(activation, slope)[0]
    stencil = np.linspace(-1, 1, 9)[:, None]
    near, far = (np.ptp(activation((places + size * stencil).ravel()).reshape(9, -1), 0) for size in (_CLIFF_WIDTH, 1))
    return next(iter(places[near > _CLIFF_SHARE * np.maximum(far, 1e-3 * height)].tolist()), None)


def _suspects(program: Program, slope: Program) -> tuple[Array, Array, Array]:
    """Bisects the cells whose increments their slopes explain least: the ends left, and what was unexplained."""

    def surprise(lows: Array, highs: Array) -> Array:
        explained = np.nan_to_num(slope((lows + highs) / 2), posinf=0, neginf=0) * (highs - lows)
        return np.nan_to_num(np.abs(program(highs) - program(lows) - explained))

    cells = np.argsort(surprise(_GRID[:-1], _GRID[1:]))[-_SUSPECTS:]
    lows, highs = _GRID[cells], _GRID[cells + 1]
    before = surprise(lows, highs)
    for _ in range(_BISECTIONS):
        middles = (lows + highs) / 2
        is_left = surprise(lows, middles) >= surprise(middles, highs)
        lows, highs = np.where(is_left, lows, middles), np.where(is_left, middles, highs)
    return lows, highs, before


def _jumps(program: Program, slope: Program) -> Array:
    lows, highs, before = _suspects(program, slope)

    def swing(shift: float) -> Array:
        stencil = lows + (highs - lows) * (np.array([-4, -2, -1, 0, 1, 2, 3, 5])[:, None] + shift)
        return np.asarray(np.nan_to_num(np.ptp(program(stencil).reshape(stencil.shape), axis=0)))

    # Rounding noise, as in the derivatives of sin(t)/t near 0, is as large just beside the cell as across it.
    gaps, noise = swing(0), np.maximum(swing(1e5), swing(-1e5)) + 1e-12 * np.abs(program(lows))
    is_jump = (gaps > 1e-4 * before) & (gaps > 8 * noise)
    return np.asarray(highs[is_jump & (before > 1e-12 * np.nanmax(np.abs(program(_GRID[::16]))))])


def _is_beyond_l2(program: Program, breaks: Array) -> bool:
    """Whether it grows like distance^-1/2, or faster, towards one of them."""
    near, far = (np.fmax(*(np.abs(program(breaks + side * gap)) for side in (-1, 1))) for gap in (1e-10, 1e-6))
    return bool((near > 95 * far + 1e-3).any())


def _growth(activation: Program, usual: float) -> tuple[float, bool]:
    sizes = np.geomspace(3, _FARTHEST, 512)
    peaks = np.maximum.accumulate(np.maximum(np.abs(activation(sizes)), np.abs(activation(-sizes))))
    is_moderate = peaks <= min(_MAX_GROWTH * usual, _MAX_VALUE)
    is_bounded = bool(is_moderate.all() and peaks[-1] <= 1.01 * max(usual, peaks[384]))
    return float(sizes[max(0, is_moderate.sum() - 1)]), is_bounded


def _curvature(values: Array) -> tuple[tuple[float, ...], float]:
    middles = (_GRID[1:] + _GRID[:-1]) / 2
    slopes = np.diff(values) / np.diff(_GRID)
    # Fades out, since exp(t) and sin(t) are curved everywhere.
    fade = np.exp(-((_GRID[1:-1] / 4) ** 2))
    turning = np.abs(np.diff(slopes)) * fade
    if not turning.sum() > 1e-9 * np.abs(slopes[np.abs(middles) < 4]).max():
        return (0.0,), 1.0
    bends = np.interp(np.linspace(0.1, 0.9, 9) * turning.sum(), turning.cumsum(), _GRID[1:-1])
    rates = np.diff(slopes) / np.diff(middles)
    swing = np.ptp(slopes[1:] * fade)
    return tuple(bends.tolist()), float(np.clip(swing / np.abs(rates * fade).max(), 1e-3, 1e2))


def _is_polynomial_on(activation: Program, size: float) -> bool:
    series = chebyshev.Chebyshev.interpolate(activation, 4 * _HIGHEST_DEGREE - 1, (-size, size)).coef
    return bool(np.abs(series[_HIGHEST_DEGREE + 1 :]).max() <= 1e-13 * np.abs(series).max())
