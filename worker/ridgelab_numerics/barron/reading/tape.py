"""A formula in a few primitive operations, with its affine parts collapsed and its constants exact."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from flint import fmpq, fmpq_poly

_LARGEST_FOLDED_BITS = 4096
_ZERO = fmpq(0)
_NO_FORM = fmpq_poly()


class Step(NamedTuple):
    """`affine`, `add`, `multiply`, `scale`, `power`, `floor`, `select` or an analytic function of one operand.

    select(s, a, b, c) is a, b or c where s is negative, zero or positive: every kink and jump is one, or a `floor`.
    """

    operation: str
    operands: tuple[int, ...] = ()
    number: fmpq = _ZERO
    """The factor of `scale` or the exponent of `power`."""
    form: fmpq_poly = _NO_FORM
    """For `affine`, used as a vector: the constant, then the slope along each axis."""


Tape = Sequence[Step]
"""The last step is the result."""


class Recorder:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._known: dict[object, int] = {}

    def affine(self, form: fmpq_poly) -> int:
        step = Step("affine", form=form)
        return self._record(step, (str(form[0]), str(form[1])) if form.degree() <= 1 else len(self.steps))

    def constant(self, value: fmpq | int) -> int:
        return self.affine(fmpq_poly([value]))

    def value_of(self, index: int) -> fmpq | None:
        step = self.steps[index]
        return step.form[0] if step.operation == "affine" and step.form.degree() < 1 else None

    def add(self, a: int, b: int) -> int:
        if self.steps[a].operation == self.steps[b].operation == "affine":
            return self.affine(self.steps[a].form + self.steps[b].form)
        if self.value_of(a) == 0 or self.value_of(b) == 0:
            return b if self.value_of(a) == 0 else a
        return self._share(Step("add", (a, b)))

    def subtract(self, a: int, b: int) -> int:
        return self.constant(0) if a == b else self.add(a, self.scale(b, -1))

    def scale(self, a: int, factor: fmpq | int) -> int:
        step = self.steps[a]
        if factor == 1:
            return a
        if step.operation == "affine" and _is_small(fmpq(factor) * step.form.denom()):
            return self.affine(step.form * factor)
        return self._share(Step("scale", (a,), fmpq(factor))) if factor else self.constant(0)

    def multiply(self, a: int, b: int) -> int:
        for one, other in ((a, b), (b, a)):
            if (factor := self.value_of(one)) is not None and _is_small(factor):
                return self.scale(other, factor)
        if self.steps[a].operation == self.steps[b].operation == "exp":
            return self.call("exp", self.add(self.steps[a].operands[0], self.steps[b].operands[0]))
        return self.power(a, 2) if a == b else self._share(Step("multiply", (a, b)))

    def divide(self, a: int, b: int) -> int:
        return self.multiply(a, self.power(b, -1))

    def power(self, a: int, exponent: fmpq | int) -> int:
        exponent, base = fmpq(exponent), self.value_of(a)
        if exponent == 0 or exponent == 1:
            return a if exponent else self.constant(1)
        if base == 0 and exponent > 0:
            return a
        if base and exponent.q == 1 and abs(exponent.p) * base.height_bits() <= _LARGEST_FOLDED_BITS:
            return self.constant(base ** int(exponent.p))
        return self._share(Step("power", (a,), exponent))

    def select(self, switch: int, negative: int, zero: int, positive: int) -> int:
        if (value := self.value_of(switch)) is not None:
            return negative if value < 0 else positive if value > 0 else zero
        return self._share(Step("select", (switch, negative, zero, positive)))

    def call(self, function: str, a: int) -> int:
        return self._share(Step(function, (a,)))

    def replay(self, step: Step, operands: Sequence[int]) -> int:
        """Record a step of another tape, folding whatever has become constant."""
        if step.operation in ("scale", "power"):
            return (self.scale if step.operation == "scale" else self.power)(operands[0], step.number)
        if step.operation in ("add", "multiply"):
            return (self.add if step.operation == "add" else self.multiply)(*operands)
        return self.select(*operands) if step.operation == "select" else self.call(step.operation, *operands)

    def combination(self, terms: Mapping[int, fmpq]) -> int:
        return reduce(self.add, (self.scale(index, factor) for index, factor in terms.items()), self.constant(0))

    def finish(self, result: int) -> Tape:
        renumbered = {old: new for new, old in enumerate(needed(self.steps, [result]))}
        kept = (self.steps[index] for index in renumbered)
        return [step._replace(operands=tuple(renumbered[index] for index in step.operands)) for step in kept]

    def _share(self, step: Step) -> int:
        return self._record(step, (step.operation, step.operands, int(step.number.p), int(step.number.q)))

    def _record(self, step: Step, key: object) -> int:
        if key not in self._known:
            self._known[key] = len(self.steps)
            self.steps.append(step)
        return self._known[key]


def _is_small(number: fmpq) -> bool:
    return number.height_bits() <= _LARGEST_FOLDED_BITS


def needed(tape: Tape, results: Sequence[int]) -> list[int]:
    found, waiting = set(results), list(results)
    while waiting:
        fresh = set(tape[waiting.pop()].operands) - found
        found |= fresh
        waiting += fresh
    return sorted(found)


def extract(tape: Tape, terms: Mapping[int, fmpq], leaf: Callable[[fmpq_poly], fmpq_poly] = fmpq_poly) -> Tape:
    """A weighted sum of some steps as a tape of its own, with `leaf` applied to each affine form."""
    recorder = Recorder()
    moved: dict[int, int] = {}
    for index in needed(tape, list(terms)):
        step = tape[index]
        if step.operation == "affine":
            moved[index] = recorder.affine(leaf(step.form))
        else:
            moved[index] = recorder.replay(step, [moved[operand] for operand in step.operands])
    weights: dict[int, fmpq] = {}
    for index, factor in terms.items():
        weights[moved[index]] = weights.get(moved[index], _ZERO) + factor
    return recorder.finish(recorder.combination(weights))


def along(origin: Sequence[fmpq], direction: Sequence[fmpq]) -> Callable[[fmpq_poly], fmpq_poly]:
    """For `extract`: restricts to the line origin + t * direction."""
    # A product with the reversed vector leaves the inner product in one coefficient, without a loop in Python.
    size = len(origin)
    point, velocity = fmpq_poly([*reversed(origin), 1]), fmpq_poly([*reversed(direction), 0])
    return lambda form: fmpq_poly([(form * point)[size], (form * velocity)[size]])


def slopes_of(form: fmpq_poly, dim: int) -> list[fmpq]:
    return [form[axis + 1] for axis in range(dim)]


def whole(tape: Tape) -> dict[int, fmpq]:
    return {len(tape) - 1: fmpq(1)}
