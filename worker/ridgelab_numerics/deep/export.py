"""A stack in the user's own coordinates and units: what is measured, and what is handed over."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ridgelab_numerics.deep.stack import Stack
from ridgelab_numerics.device import block_rows
from ridgelab_numerics.quadrature.panels import MAX_PANELS, even_edges, merge_edges
from ridgelab_schemas.dictionary import DictionarySpec
from ridgelab_schemas.network import Layer
from ridgelab_schemas.norm import partial_axes

_EVEN_PANELS = 256


@dataclass(frozen=True)
class DeepNetwork:
    """A `FittedNetwork`."""

    stack: Stack
    center: Tensor
    """Of the domain, or of the table's box."""

    def __len__(self) -> int:
        return sum(self.stack.layers)

    def __call__(self, points: Tensor) -> Tensor:
        """A row for each point, and a column for each output."""
        return torch.cat([self.stack(block).T for block in self._blocks(points)])

    def partials(self, points: Tensor, order: int) -> Tensor:
        return torch.cat([self._partials(block, order) for block in self._blocks(points)]) if order else self(points)

    def breakpoints(self) -> Tensor:
        """Where any neuron's argument crosses a kink or, failing one, the middle of its bend."""
        domain, traits = self.stack.neuron.dictionary.domain, self.stack.neuron.traits
        edges = even_edges(_EVEN_PANELS, domain.device)
        for layer in range(len(self.stack.layers)):
            # Between the earlier layers' kinks a ReLU's argument is linear, so one interpolation is exact.
            for level in traits.breaks * 2 or [traits.bends[len(traits.bends) // 2]]:
                if len(edges) < MAX_PANELS:
                    blocks = self._blocks(domain.to_user(edges[:, None]))
                    gaps = torch.cat([self.stack.arguments(block, layer) for block in blocks], 1) - level
                    neurons, cells = (gaps[:, :-1] * gaps[:, 1:] < 0).nonzero().T
                    before, after = gaps[neurons, cells], gaps[neurons, cells + 1]
                    edges = merge_edges(domain, edges, edges[cells] + edges.diff()[cells] * before / (before - after))
        return edges

    @property
    def l1(self) -> float:
        """The path norm: over every path from an input or a hidden bias to an output, the product of |weights|."""
        first, *middle, last = self.stack.matrices
        paths = first[:, :-1].abs().sum(1) + (first[:, -1] + first[:, :-1] @ self.center).abs()
        for matrix in middle:
            paths = matrix[:, :-1].abs() @ paths + matrix[:, -1].abs()
        return float((last[:, :-1].abs() @ paths).sum())

    def layers(self, activation: DictionarySpec) -> list[Layer]:
        activations = [*[activation] * len(self.stack.layers), None]
        return [
            Layer(weights=matrix[:, :-1].tolist(), biases=matrix[:, -1].tolist(), activation=spec)
            for matrix, spec in zip(self.stack.matrices, activations, strict=True)
        ]

    def _blocks(self, points: Tensor) -> tuple[Tensor, ...]:
        return torch.split(points.T, block_rows(points.device, 2 * len(self)), 1)

    def _partials(self, points: Tensor, order: int) -> Tensor:
        stack = self.stack
        if order == 1:
            trace = stack.trace(points)
            return stack.sensitivities(trace, torch.ones_like(trace.outputs))[0][0].T @ stack.matrices[0][:, :-1]
        units = torch.eye(len(points)).to(points)[..., None].expand(-1, *points.shape)
        traces = (stack.trace(points, [units[axis] for axis in axes]) for axes in partial_axes(len(points), order))
        return torch.cat([trace.outputs for trace in traces]).T


def with_ends(stack: Stack, first: tuple[Tensor, Tensor], last: tuple[Tensor, Tensor]) -> Stack:
    """With other weights and biases in its first and last layers."""
    head, tail = (torch.cat([weights, biases[:, None]], 1) for weights, biases in (first, last))
    return Stack(stack.neuron, [head, *stack.matrices[1:-1], tail])
