"""The two passes of `passes.py` for the values of ReLU^k on a CPU, as compiled loops.

There torch spends as long on writing and reading atoms as on their Gram matrix. These loops keep a tile in the cache.
"""

from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The loops take four coordinates at a time. In more dimensions than this a matrix product is faster.
MAX_DIM = 15
_TILE = 512
# Sums may be reordered, always in the same way, but NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "nogil": True}
_inlined: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(inline="always", **_OPTIONS)


def _compiled(signature: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For both precisions, which `signature` calls F."""

    signatures = [signature.replace("F", precision) for precision in ("float32", "float64")]

    def build(function: Callable[..., None]) -> Callable[..., None]:
        try:
            return numba.njit(signatures, cache=True, **_OPTIONS)(function)
        except (OSError, EOFError, UnpicklingError, RuntimeError):
            # Numba's cache is full or damaged, or has no folder that it may write to.
            return numba.njit(signatures, **_OPTIONS)(function)

    return build


@_inlined
def _padded(matrix: Array) -> Array:
    padded = np.zeros((len(matrix), (matrix.shape[1] + 3) // 4 * 4), matrix.dtype)
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            padded[row, column] = matrix[row, column]
    return padded


@_inlined
def _load(points: Array, coordinates: Array) -> None:
    for row in range(len(points)):
        for axis in range(points.shape[1]):
            coordinates[axis, row] = points[row, axis]


@_inlined
def _arguments(coordinates: Array, neuron: Array, out: Array) -> None:
    for axis in range(0, len(neuron), 4):
        a, b, c, d = neuron[axis], neuron[axis + 1], neuron[axis + 2], neuron[axis + 3]
        w, x, y, z = coordinates[axis], coordinates[axis + 1], coordinates[axis + 2], coordinates[axis + 3]
        if axis:
            for row in range(len(out)):
                out[row] += a * w[row] + b * x[row] + c * y[row] + d * z[row]
        else:
            for row in range(len(out)):
                out[row] = a * w[row] + b * x[row] + c * y[row] + d * z[row]


@_inlined
def _ramp(arguments: Array, power: int, weights: Array, out: Array) -> None:
    """`weights` times max(0, arguments)^power."""
    zero = arguments.dtype.type(0)
    if power:
        for row in range(len(out)):
            out[row] = weights[row] * (zero if arguments[row] <= 0 else arguments[row])
    else:
        for row in range(len(out)):
            weight = weights[row]
            out[row] = weight if arguments[row] > 0 else zero
    for _ in range(power - 1):
        for row in range(len(out)):
            out[row] *= arguments[row]


@_compiled("void(F[:, ::1], F[::1], F[:, ::1], int64, F[:, ::1])")
def fill_atoms(points: Array, weights: Array, neurons: Array, power: int, atoms: Array) -> None:
    """A row of `atoms` for each neuron."""
    neurons = _padded(neurons)
    coordinates, arguments = np.zeros((neurons.shape[1], _TILE), points.dtype), np.empty(_TILE, points.dtype)
    for start in range(0, len(points), _TILE):
        stop = min(start + _TILE, len(points))
        _load(points[start:stop], coordinates)
        for index in range(len(neurons)):
            _arguments(coordinates, neurons[index], arguments[: stop - start])
            _ramp(arguments, power, weights[start:stop], atoms[index, start:stop])


@_compiled("void(F[:, ::1], F[::1], F[:, ::1], int64, F[::1], F[::1], F[:, ::1])")
def subtract_and_pull(
    points: Array, weights: Array, neurons: Array, power: int, coefficients: Array, residual: Array, pull: Array
) -> None:
    """Takes the network off `residual`, and adds that one's inner products with the atoms' derivatives to `pull`."""
    neurons, zero = _padded(neurons), points.dtype.type(0)
    coordinates, arguments = np.zeros((neurons.shape[1], _TILE), points.dtype), np.empty(_TILE, points.dtype)
    slopes, sums = np.empty((len(neurons), _TILE), points.dtype), np.zeros_like(neurons)
    for start in range(0, len(points), _TILE):
        stop = min(start + _TILE, len(points))
        count, own = stop - start, residual[start:stop]
        _load(points[start:stop], coordinates)
        for index in range(len(neurons)):
            slope, coefficient = slopes[index, :count], coefficients[index]
            _arguments(coordinates, neurons[index], arguments[:count])
            _ramp(arguments, power - 1, weights[start:stop], slope)
            for row in range(count):
                own[row] -= coefficient * slope[row] * arguments[row]
        for axis in range(0, len(coordinates), 4):
            w, x, y, z = coordinates[axis], coordinates[axis + 1], coordinates[axis + 2], coordinates[axis + 3]
            for index in range(len(neurons)):
                slope, a, b, c, d = slopes[index], zero, zero, zero, zero
                for row in range(count):
                    force = slope[row] * own[row]
                    a, b, c, d = a + force * w[row], b + force * x[row], c + force * y[row], d + force * z[row]
                for offset, total in enumerate((a, b, c, d)):
                    sums[index, axis + offset] += total
    for index in range(len(pull)):
        for axis in range(pull.shape[1]):
            pull[index, axis] += power * sums[index, axis]
