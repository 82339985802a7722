"""Builds a program from parsed pieces: folds constants, shares repeats and unrolls `sum` and `prod`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgelab_schemas.formula.operations import OPERATIONS
from ridgelab_schemas.formula.program import Instruction, Program

MAX_STEPS = 100_000


class FormulaError(ValueError):
    """`position` counts characters from 1."""

    def __init__(self, cause: str, position: int, hint: str) -> None:
        super().__init__(f"{cause} at position {position}. {hint}")
        self.position = position


class Term(NamedTuple):
    """One instruction, or one per coordinate while an `xi` or `i` (at `open_index`) awaits its `sum` or `prod`."""

    registers: tuple[int, ...]
    position: int
    open_index: int | None = None


class Compiler:
    def __init__(self, dim: int) -> None:
        self.dim = dim
        self._instructions: list[Instruction] = []
        self._registers: dict[Instruction, int] = {}
        self._steps = 0

    def constant(self, value: float, position: int) -> Term:
        return Term((self._emit(Instruction("constant", value=value), position),), position)

    def variable(self, axis: int, position: int) -> Term:
        return Term((self._emit(Instruction("variable", value=axis), position),), position)

    def per_coordinate(self, terms: Sequence[Term], position: int) -> Term:
        return Term(tuple(term.registers[0] for term in terms), position, open_index=position)

    def apply(self, operation: str, *terms: Term) -> Term:
        position = min(term.position for term in terms)
        open_index = next((term.open_index for term in terms if term.open_index), None)
        lanes = [self._lanes(term) if open_index else term.registers for term in terms]
        registers = [self._emit(Instruction(operation, operands), position) for operands in zip(*lanes, strict=True)]
        return Term(tuple(registers), position, open_index)

    def reduce(self, operation: str, term: Term) -> Term:
        total, *others = (Term((register,), term.position) for register in self._lanes(term))
        for other in others:
            total = self.apply(operation, total, other)
        return total

    def finish(self, term: Term) -> Program:
        if term.open_index:
            raise FormulaError("`xi` or `i` outside sum() and prod()", term.open_index, "Write sum(xi^2), or use x1.")
        needed = set(term.registers)
        for index in range(term.registers[0], -1, -1):
            if index in needed:
                needed.update(self._instructions[index].operands)
        renumbered = {old: new for new, old in enumerate(sorted(needed))}
        kept = (self._instructions[index] for index in renumbered)
        return Program(tuple(s._replace(operands=tuple(renumbered[i] for i in s.operands)) for s in kept), self.dim)

    def _lanes(self, term: Term) -> tuple[int, ...]:
        return term.registers if term.open_index else term.registers * self.dim

    def _emit(self, instruction: Instruction, position: int) -> int:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise FormulaError(f"More than {MAX_STEPS:,} operations", position, "Simplify the formula.")
        operands = [self._instructions[index] for index in instruction.operands]
        if operands and all(operand.operation == "constant" for operand in operands):
            with np.errstate(all="ignore"):
                value = OPERATIONS[instruction.operation](np, *(np.float64(operand.value) for operand in operands))
            instruction = Instruction("constant", value=float(value))
        if not math.isfinite(instruction.value):
            hint = "Look for a number beyond 1e308, a division by zero, or the root or logarithm of a negative number."
            raise FormulaError("A constant that is not finite", position, hint)
        if instruction not in self._registers:
            self._registers[instruction] = len(self._instructions)
            self._instructions.append(instruction)
        return self._registers[instruction]
