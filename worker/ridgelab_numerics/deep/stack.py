"""A stack of dense layers: its values and derivatives, and theirs in its weights. Points are columns.

A mixed derivative along m directions is the last entry of a jet: the 2^m derivatives along each subset of them, indexed
by bits. Jets multiply by Leibniz's rule, and backpropagation holds in that algebra as it does for numbers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Dictionary
from ridgelab_schemas.activation_traits import Traits

Jet = list[Tensor]

# A heuristic: the share of an argument's spread over which a kink's delta function is blurred.
_BLUR = 0.1


class Neuron(NamedTuple):
    """The activation."""

    dictionary: Dictionary
    traits: Traits
    family: str

    def __call__(self, arguments: Tensor, order: int = 0) -> Tensor:
        if order <= self.traits.differentiability:
            return self.dictionary.activate(arguments, order)
        # Nothing fixes the scale of a neuron's argument, so the blur follows its spread.
        blur = _BLUR * arguments.std(1, correction=0, keepdim=True) + 1e-12
        return (self(arguments + blur, order - 1) - self(arguments - blur, order - 1)) / (2 * blur)

    @property
    def is_steep(self) -> bool:
        """Whether it grows faster than a line, so that layers of it can explode."""
        near, far = self(self.dictionary.domain.center.new_tensor([[-16, 16], [-32, 32]])).abs().amax(1)
        return not self.traits.is_bounded and bool(far > 3 * near)

    def derivatives(self, arguments: Tensor, highest: int) -> list[Tensor]:
        """From order 0 up. Training spends much of its time here, and torch's sigmoid is far quicker than its tanh."""
        if self.family == "tanh":
            values = (2 * arguments).sigmoid_().mul_(2).sub_(1)
            first = [values, torch.addcmul(values.new_ones(()), values, values, value=-1)]
        elif self.family == "sigmoid":
            values = arguments.sigmoid()
            first = [values, torch.addcmul(values, values, values, value=-1)]
        elif self.family == "softplus":
            first = [torch.nn.functional.softplus(arguments, threshold=40), arguments.sigmoid()]
        else:
            first = []
        return [*first, *(self(arguments, order) for order in range(len(first), highest + 1))]


class Trace(NamedTuple):
    signals: list[Jet]
    """What each layer takes in."""
    slopes: list[Jet]
    """Of each hidden layer's activation."""
    outputs: Tensor


@dataclass(frozen=True)
class Stack:
    neuron: Neuron
    matrices: Sequence[Tensor]
    """A row for each neuron, with its bias last. The last layer is linear."""

    @property
    def layers(self) -> list[int]:
        return [len(matrix) for matrix in self.matrices[:-1]]

    @property
    def size(self) -> int:
        return sum(matrix.numel() for matrix in self.matrices)

    @cached_property
    def _parts(self) -> list[tuple[Tensor, Tensor]]:
        return [(matrix[:, :-1], matrix[:, -1:]) for matrix in self.matrices]

    def flat(self) -> Tensor:
        return torch.cat([matrix.flatten() for matrix in self.matrices])

    def shaped(self, flat: Tensor) -> list[Tensor]:
        """Views of the leading axis as this stack's matrices."""
        pieces = flat.split([matrix.numel() for matrix in self.matrices])
        return [piece.unflatten(0, matrix.shape) for piece, matrix in zip(pieces, self.matrices, strict=True)]

    def at(self, flat: Tensor) -> Self:
        return type(self)(self.neuron, self.shaped(flat))

    def to(self, dtype: torch.dtype) -> Self:
        return type(self)(self.neuron, [matrix.to(dtype) for matrix in self.matrices])

    def __call__(self, points: Tensor) -> Tensor:
        return self.arguments(points, len(self.layers))

    def arguments(self, points: Tensor, layer: int) -> Tensor:
        """Of one layer's activation."""
        for weights, biases in self._parts[:layer]:
            points = self.neuron(torch.addmm(biases, weights, points))
        weights, biases = self._parts[layer]
        return torch.addmm(biases, weights, points)

    def trace(self, points: Tensor, directions: Sequence[Tensor] = ()) -> Trace:
        """Its `outputs` are differentiated along each of the `directions`, which have the shape of `points`."""
        signal = [points, *(torch.zeros_like(points) for _ in range(2 ** len(directions) - 1))]
        for bit, direction in enumerate(directions):
            signal[1 << bit] = direction
        signals, slopes = [signal], []
        for layer in range(len(self.layers)):
            signal, slope = self._activate(self._affine(layer, signal))
            signals.append(signal)
            slopes.append(slope)
        return Trace(signals, slopes, self._affine(-1, signal)[-1])

    def sensitivities(self, trace: Trace, seeds: Tensor) -> list[Jet]:
        """Of the outputs, weighted by `seeds`, to each layer's arguments."""
        jets = [[seeds, *(torch.zeros_like(seeds) for _ in trace.signals[0][1:])]]
        for (weights, _), slope in zip(self._parts[:0:-1], trace.slopes[::-1], strict=True):
            jet = [weights.T @ entry for entry in jets[-1]]
            jets.append([_product(jet, slope, subset) for subset in range(len(jet))])
        return jets[::-1]

    def add_gradient(self, trace: Trace, seeds: Tensor, totals: Sequence[Tensor]) -> None:
        for total, sensitivity, signal in zip(totals, self.sensitivities(trace, seeds), trace.signals, strict=True):
            for left, right in zip(sensitivity, signal[::-1], strict=True):
                total[:, :-1].addmm_(left, right.T)
            total[:, -1] += sensitivity[-1].sum(1)

    def jacobian(self, trace: Trace, seeds: Tensor) -> Tensor:
        """A row for each weight, and a column for each point."""
        whole = seeds.new_empty(self.size, seeds.shape[1])
        layers = zip(self.shaped(whole), self.sensitivities(trace, seeds), trace.signals, strict=True)
        for block, sensitivity, signal in layers:
            torch.mul(sensitivity[0][:, None], signal[-1], out=block[:, :-1])
            for left, right in zip(sensitivity[1:], signal[-2::-1], strict=True):
                block[:, :-1].addcmul_(left[:, None], right)
            block[:, -1] = sensitivity[-1]
        return whole

    def _affine(self, layer: int, signal: Jet) -> Jet:
        weights, biases = self._parts[layer]
        return [torch.addmm(biases, weights, signal[0]), *(weights @ entry for entry in signal[1:])]

    def _activate(self, argument: Jet) -> tuple[Jet, Jet]:
        """The activation and its slope. Each derivative's jet comes from the next one's, by the chain rule."""
        order = len(argument).bit_length() - 1
        jets = [[values] for values in self.neuron.derivatives(argument[0], order + 1)]
        for bit in range(order):
            along = argument[1 << bit : 2 << bit]
            for jet, slope in pairwise(jets[: order + 2 - bit]):
                jet += [_product(slope, along, subset) for subset in range(1 << bit)]
        return jets[0], jets[1]


def with_ones(signal: Tensor) -> Tensor:
    return torch.nn.functional.pad(signal, (0, 0, 0, 1), value=1.0)


def _product(left: Jet, right: Jet, subset: int) -> Tensor:
    total = left[0] * right[subset]
    for part in _parts_of(subset):
        total.addcmul_(left[part], right[subset ^ part])
    return total


def _parts_of(subset: int) -> Iterator[int]:
    return (part for part in range(1, subset + 1) if part & subset == part)
