"""Makes a stack, adds neurons to it and takes them away."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.deep.descent import random_signs
from ridgelab_numerics.deep.losses import Task
from ridgelab_numerics.deep.stack import Neuron, Stack, with_ones
from ridgelab_numerics.solver.factoring import shifted_cholesky

# Heuristics: rows to judge neurons on, candidates for each new one, two ridges, and a steep neuron's range.
_ROWS = 4096
_CHOICE, _LARGE_POOL = 24, 1024
_RIDGE, _WHITENING_RIDGE = 1e-7, 1e-5
_STEEP_LOG_RANGES = math.log(0.4), math.log(3.0)


def fresh(neuron: Neuron, layers: Sequence[int], outputs: int, points: Tensor, random: np.random.Generator) -> Stack:
    """Scaled on the points themselves, layer by layer, so that any activation starts within its range at any depth."""
    matrices, signal = [], with_ones(points[:, :1024])
    for width in layers:
        rows = signal.new_tensor(random.standard_normal((width, len(signal))))
        anchors = signal[:, random.integers(signal.shape[1], size=width)]
        matrices.append(_placed(neuron, rows, signal, anchors, random))
        signal = with_ones(neuron(matrices[-1] @ signal))
    last = signal.new_tensor(random.standard_normal((outputs, len(signal))))
    return Stack(neuron, [*matrices, 0.1 * last / (last @ signal).square().mean().sqrt()])


def resized(stack: Stack, layers: Sequence[int], task: Task, random: np.random.Generator) -> Stack:
    """New neurons start idle, so widening changes no value."""
    for layer in reversed(range(len(layers))):
        change = layers[layer] - stack.layers[layer]
        if change:
            stack = (_widened if change > 0 else _pruned)(stack, layer, abs(change), task, random)
    return stack


def _widened(stack: Stack, layer: int, count: int, task: Task, random: np.random.Generator) -> Stack:
    """Candidates are relatives of the layer's neurons. Those are kept whose new part best follows the residual."""
    batch = task.batches[0].leading(_ROWS)
    trace, matrices = stack.trace(batch.points), list(stack.matrices)
    signal, present = (with_ones(trace.signals[index][0]) for index in (layer, layer + 1))
    seeds = task.loss.terms(trace.outputs, batch)[1]
    size, tensor = min(_CHOICE * count, max(_LARGE_POOL, 2 * count)), signal.new_tensor
    parents = _spread_to_one(matrices[layer][random.integers(len(matrices[layer]), size=size)], signal)
    # Whitened, so that the faint features of the layer below are tried as often as the strong ones.
    noise = torch.linalg.solve_triangular(
        _moment_factor(signal, _WHITENING_RIDGE),
        tensor(random.standard_normal((size, len(signal)))),
        upper=False,
        left=False,
    )
    rows = parents + _spread_to_one(noise, signal) * tensor(10 ** random.uniform(-2, 0.5, (size, 1)))
    odds = (seeds.square().sum(0) / batch.weights).cpu().numpy() + 1e-300
    anchors = signal[:, random.choice(len(odds), size, p=odds / odds.sum())]
    rows = _placed(stack.neuron, rows * random_signs(rows[:, :1], random), signal, anchors, random)
    atoms = stack.neuron(rows @ signal)
    atoms -= torch.cholesky_solve(present @ atoms.T / len(batch), _moment_factor(present, _RIDGE)).T @ present
    pulls = stack.sensitivities(trace, seeds)[layer + 1][0]
    levers = stack.sensitivities(trace, random_signs(seeds, random) * batch.weights.sqrt())[layer + 1][0]
    gains = ((atoms @ pulls.T).square() / (atoms.square() @ levers.square().T + 1e-20)).sum(1)
    outgoing = matrices[layer + 1]
    matrices[layer] = torch.cat([matrices[layer], rows[gains.topk(count).indices]])
    matrices[layer + 1] = torch.cat([outgoing[:, :-1], outgoing.new_zeros(len(outgoing), count), outgoing[:, -1:]], 1)
    return Stack(stack.neuron, matrices)


def _pruned(stack: Stack, layer: int, count: int, task: Task, random: np.random.Generator) -> Stack:
    """Removes, one after another, the neuron for which the layer's others stand in with the least harm."""
    batch = task.batches[0].leading(_ROWS)
    trace, matrices = stack.trace(batch.points), list(stack.matrices)
    signal, outgoing = with_ones(trace.signals[layer + 1][0]), matrices[layer + 1]
    levers = stack.sensitivities(trace, random_signs(trace.outputs, random) * batch.weights.sqrt())[layer + 1][0]
    inverse = torch.cholesky_inverse(_moment_factor(signal, _RIDGE))
    # Row j of `duals`, over inverse[j, j], is the part of neuron j that the others cannot make.
    duals, effects = inverse @ signal, outgoing.T @ levers
    keep = torch.ones(len(signal), dtype=torch.bool, device=signal.device)
    for _ in range(count):
        harms = (effects * duals).square().sum(1) / inverse.diagonal().square()
        gone = int(torch.where(keep, harms, torch.inf)[:-1].argmin())
        shares = inverse[gone] / inverse[gone, gone]
        outgoing = outgoing - outgoing[:, gone, None] * shares
        duals, effects, inverse = (part - shares[:, None] * part[gone] for part in (duals, effects, inverse))
        keep[gone] = False
    matrices[layer], matrices[layer + 1] = matrices[layer][keep[:-1]], outgoing[:, keep]
    return Stack(stack.neuron, matrices)


def _moment_factor(signal: Tensor, ridge: float) -> Tensor:
    moments = signal @ signal.T / signal.shape[1]
    moments.diagonal().add_(ridge * moments.diagonal().mean())
    return shifted_cholesky(moments, 1e-14)


def _spread_to_one(rows: Tensor, signal: Tensor) -> Tensor:
    """A row that is all but constant on the signal would grow without bound, so its length counts a little too."""
    spreads = (rows @ signal).std(1, keepdim=True) + 5e-3 * rows[:, :-1].norm(dim=1, keepdim=True)
    return torch.div(rows, spreads + 1e-30)


def _placed(neuron: Neuron, rows: Tensor, signal: Tensor, anchors: Tensor, random: np.random.Generator) -> Tensor:
    """With arguments that vary over the activation's own length, and meet its bend at the anchors."""
    rows = _spread_to_one(rows, signal) * neuron.traits.length
    if neuron.is_steep:
        # Arguments end at 1, and many stay clear of the bend: else each layer's values are spikier than the last's.
        low, high = (rows @ signal).aminmax(dim=1)
        factors = rows.new_tensor(np.exp(random.uniform(*_STEEP_LOG_RANGES, len(rows)))) / (high - low + 1e-3)
        rows[:, -1] += 1 / factors - high
        return rows * factors[:, None]
    rows[:, -1] += rows.new_tensor(random.choice(neuron.traits.bends, len(rows))) - (rows * anchors.T).sum(1)
    return rows
