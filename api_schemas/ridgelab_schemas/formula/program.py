"""A formula as a flat list of instructions, and the one loop that runs it on any kind of number."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridgelab_schemas.formula.operations import OPERATIONS

Number = TypeVar("Number")


class Instruction(NamedTuple):
    """`constant` (its `value`), `variable` (the axis in `value`) or an operation on earlier instructions."""

    operation: str
    operands: tuple[int, ...] = ()
    value: float = 0.0


@dataclass(frozen=True)
class Program:
    """The last instruction is the result. Constant subexpressions are already rounded to float64."""

    instructions: tuple[Instruction, ...]
    dim: int

    @cached_property
    def _last_use(self) -> dict[int, int]:
        return {operand: index for index, step in enumerate(self.instructions) for operand in step.operands}

    def run(
        self,
        variables: Sequence[Number],
        constant: Callable[[float], Number],
        apply: Callable[[str, list[Number]], Number],
        keep: Collection[int] = (),
    ) -> dict[int, Number]:
        """The values of the last instruction and of those in `keep`, by index. Others are freed on the way."""
        values: dict[int, Number] = {}
        for index, (operation, operands, value) in enumerate(self.instructions):
            if operation == "constant":
                values[index] = constant(value)
            elif operation == "variable":
                values[index] = variables[int(value)]
            else:
                values[index] = apply(operation, [values[operand] for operand in operands])
            for operand in set(operands):
                if self._last_use[operand] == index and operand not in keep:
                    del values[operand]
        return values

    def __call__(self, points: ArrayLike) -> NDArray[np.float64]:
        """Values at points of shape (count, dim), by NumPy; NaN where the formula is undefined."""
        columns = np.asarray(points, dtype=np.float64).reshape(-1, self.dim).T
        with np.errstate(all="ignore"):
            values = self.run(list(columns), np.asarray, lambda name, operands: OPERATIONS[name](np, *operands))
        return np.broadcast_to(values[len(self.instructions) - 1], columns.shape[1:]).copy()
