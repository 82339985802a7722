"""A projection's two passes over a shard of a sample: for the Gram matrix, then for the residual and the gradient."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Dictionary, Relu
from ridgelab_numerics.dictionaries.base import Linearised
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.solver import fused
from ridgelab_numerics.solver.sample import Sample

# So many blocks stay in the cache between the passes.
_KEPT_BLOCKS = 4


class Passes:
    def __init__(self, dictionary: Dictionary, blocks: list[Rows], neurons: Tensor, blur: float) -> None:
        self.dictionary, self.blocks, self.blur = dictionary, blocks, blur
        # Any spare neuron makes room for the target's column, which saves copying the block.
        self._padded = torch.cat([neurons, neurons[:1]])
        self._kept: list[Linearised] = []

    def columns(self) -> Iterator[Tensor]:
        """Of each block: the atoms, then the target."""
        if len(self.blocks) > _KEPT_BLOCKS:
            return (_with_target(self.dictionary.on_rows(rows, self._padded), rows) for rows in self.blocks)
        return (block.atoms for block in self._linearised())

    def residual_and_pull(self, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """The pull is the residual's inner products with the atoms' derivatives, with a row for each neuron."""
        mix, sizes = torch.nn.functional.pad(-coefficients, (0, 1), value=1.0), [len(b.values) for b in self.blocks]
        residual, pull = mix.new_empty(sum(sizes)), mix.new_zeros(self._padded.T.shape)
        for (columns, slopes), part in zip(self._linearised(), residual.split(sizes), strict=True):
            torch.mv(columns, mix, out=part)
            for slope, lever in slopes:
                pull.addmm_((lever * part[:, None]).T, slope)
        return residual, pull.T[:-1]

    def _linearised(self) -> Iterator[Linearised]:
        yield from self._kept
        for rows in self.blocks[len(self._kept) :]:
            block = self.dictionary.linearise(rows, self._padded, self.blur)
            _with_target(block.atoms, rows)
            if len(self.blocks) <= _KEPT_BLOCKS:
                self._kept.append(block)
            yield block


def _with_target(atoms: Tensor, rows: Rows) -> Tensor:
    atoms[:, -1] = rows.values
    return atoms


class FusedPasses(Passes):
    def __init__(self, power: int, blocks: list[Rows], neurons: Tensor) -> None:
        self._power, self._neurons = power, neurons.contiguous().numpy()
        self._arrays = [[part.contiguous().numpy() for part in (b.points, b.weights, b.values)] for b in blocks]

    def columns(self) -> Iterator[Tensor]:
        for points, weights, values in self._arrays:
            columns = np.empty((len(self._neurons) + 1, len(points)), points.dtype)
            fused.fill_atoms(points, weights, self._neurons, self._power, columns)
            columns[-1] = values
            yield torch.from_numpy(columns.T)

    def residual_and_pull(self, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        outer, residuals, pull = coefficients.contiguous().numpy(), [], np.zeros_like(self._neurons)
        for points, weights, values in self._arrays:
            residuals.append(values.copy())
            fused.subtract_and_pull(points, weights, self._neurons, self._power, outer, residuals[-1], pull)
        return torch.from_numpy(np.concatenate(residuals)), torch.from_numpy(pull)


def passes_over(sample: Sample, neurons: Tensor, blur: float) -> list[Passes]:
    """For each shard, in the neurons' precision."""
    dictionary, shards = sample.dictionary, sample.shards(len(neurons) + 1, neurons.dtype)
    can_fuse = neurons.is_cpu and len(sample.groups) == 1 and dictionary.domain.dim <= fused.MAX_DIM
    if can_fuse and isinstance(dictionary, Relu) and dictionary.power:
        return [FusedPasses(dictionary.power, blocks, neurons) for blocks in shards]
    return [Passes(dictionary, blocks, neurons, blur) for blocks in shards]
