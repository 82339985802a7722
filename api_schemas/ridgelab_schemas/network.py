"""The network file, and its NumPy evaluator."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgelab_schemas.dictionary import DictionarySpec, ReluSpec
from ridgelab_schemas.model import Model

Array = NDArray[np.float64]
_BLOCK_ROWS = 1024


class Layer(Model):
    """activation(weights @ input + biases)"""

    weights: list[list[float]]
    biases: list[float]
    activation: DictionarySpec | None


class Network(Model):
    """In the user's own coordinates and units."""

    format: Literal[1] = 1
    layers: list[Layer]

    @property
    def dim(self) -> int:
        return len(self.layers[0].weights[0])

    @property
    def width(self) -> int:
        return len(self.layers[0].biases)

    def __call__(self, points: ArrayLike) -> Array:
        """Values at points of shape (..., dim). In one dimension the last axis may be left out."""
        return self._evaluate(points, differentiate=False)

    def gradient(self, points: ArrayLike) -> Array:
        """Gradients, of shape (..., dim)."""
        return self._evaluate(points, differentiate=True)

    def _evaluate(self, points: ArrayLike, differentiate: bool) -> Array:
        points = np.asarray(points, dtype=np.float64)
        if self.dim == 1 and (points.ndim < 2 or points.shape[-1] != 1):
            points = points[..., None]
        if points.shape[-1:] != (self.dim,):
            raise ValueError(f"This network takes points of shape (..., {self.dim}), not {points.shape}.")
        rows = points.reshape(-1, self.dim)
        layers = [(np.array(layer.weights), np.array(layer.biases), layer.activation) for layer in self.layers]
        blocks = np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)
        results = np.concatenate([_propagate(layers, block, differentiate) for block in blocks])
        return results.reshape(points.shape if differentiate else points.shape[:-1])


def _propagate(layers: list[tuple[Array, Array, DictionarySpec | None]], signal: Array, differentiate: bool) -> Array:
    slopes = []
    for weights, biases, activation in layers:
        argument = signal @ weights.T + biases
        signal = _activate(activation, argument)
        if differentiate:
            slopes.append((_slope(activation, argument), weights))
    if not differentiate:
        return signal
    gradient = np.ones_like(signal)
    for slope, weights in reversed(slopes):
        gradient = (gradient * slope) @ weights
    return gradient


def _activate(activation: DictionarySpec | None, argument: Array) -> Array:
    if isinstance(activation, ReluSpec):
        return np.maximum(argument, 0) ** activation.power if activation.power else np.heaviside(argument, 0)
    return argument if activation is None else np.cos(argument)


def _slope(activation: DictionarySpec | None, argument: Array) -> Array:
    if isinstance(activation, ReluSpec):
        return activation.power * _activate(ReluSpec(power=max(activation.power - 1, 0)), argument)
    return np.ones_like(argument) if activation is None else -np.sin(argument)
