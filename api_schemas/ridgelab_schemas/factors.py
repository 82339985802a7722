"""Reads a formula as sums and products of parts whose Fourier transforms are known or can be computed."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgelab_schemas.dictionary import ReluSpec
from ridgelab_schemas.formula import FormulaError, Program
from ridgelab_schemas.formula.compiler import Compiler, Term
from ridgelab_schemas.model import Fault

if TYPE_CHECKING:
    from ridgelab_schemas.request import JobRequest

MAX_PIECE_AXES = 3
MAX_PARTS = 1024
MAX_TAYLOR_NEURONS = 1024
_HIGHEST_POWER = 16
_MAX_STEPS = 10_000

Direction = tuple[float, ...]


class Wave(NamedTuple):
    """amplitude * cos(w.x + b), where `form` is w followed by b."""

    form: NDArray[np.float64]
    amplitude: float = 1.0


@dataclass(frozen=True, eq=False)
class Piece:
    """A function of direction.x or, without a direction, of the coordinates in `axes`."""

    program: Callable[[], Program]
    direction: Direction | None
    axes: frozenset[int]
    is_exponent: bool = False
    """Whether the piece is the exponential of `program`."""


class Compound(NamedTuple):
    is_product: bool
    parts: tuple["Part", ...]
    size: int
    is_plain: bool
    """Whether it holds only waves and exponentials along one direction each."""


Part = Wave | Piece | Compound


def sampling_obstacle(request: "JobRequest") -> Fault | None:
    """Why no network can be drawn for this formula, if none can."""
    dim, method = request.region.dim, request.method
    if dim > MAX_PIECE_AXES and factored(request.program) is None:
        return "method", (
            f"`{method}` needs the target's Fourier transform. Above {MAX_PIECE_AXES}-D that is known for sums "
            f"and products of up to {MAX_PARTS:,} parts: cosines, Gaussians, functions of one linear form, and "
            f"functions of up to {MAX_PIECE_AXES} coordinates. This formula is not one. Use `auto`."
        )
    if isinstance(request.dictionary, ReluSpec):
        power = request.dictionary.power
        count = math.comb(dim + power, power)
        cause = f"In {dim}-D the Taylor polynomial of degree {power} takes {count:,} neuron(s)"
        if count > MAX_TAYLOR_NEURONS:
            return "method", f"{cause}, and the limit is {MAX_TAYLOR_NEURONS:,}. Lower `dictionary.power`."
        if 0 < request.neurons <= count:
            return "width", f"{cause}, which leaves none for `{method}` to draw. Raise the width."
    return None


@lru_cache(maxsize=16)
def factored(program: Program) -> Part | None:
    """Never None in three dimensions or fewer, where the whole formula can be one piece."""
    reader = _Reader(program.dim)
    variables = [reader.variable(axis) for axis in range(program.dim)]
    try:
        return program.run(variables, reader.constant, reader.apply)[len(program.instructions) - 1].part
    except FormulaError:  # Too long to read while a submission waits.
        return Piece(lambda: program, None, frozenset(range(program.dim))) if program.dim <= MAX_PIECE_AXES else None


class _Reading(NamedTuple):
    """What is known of one subexpression."""

    term: Term
    axes: frozenset[int]
    form: NDArray[np.float64] | None
    """If it is affine."""
    direction: Direction | None
    summands: tuple[tuple[float, "_Reading"], ...] = ()
    """If it is a weighted sum of others, in several directions."""
    part: Part | None = None


class _Reader:
    def __init__(self, dim: int) -> None:
        self.dim, self.code = dim, Compiler(dim, _MAX_STEPS)

    def constant(self, value: float) -> _Reading:
        form = np.append(np.zeros(self.dim), value)
        return _Reading(self.code.constant(value, 1), frozenset(), form, None, part=self._flat(value))

    def variable(self, axis: int) -> _Reading:
        form = np.eye(1, self.dim + 1, axis)[0]
        reading = _Reading(self.code.variable(axis, 1), frozenset([axis]), form, _direction(form))
        return reading._replace(part=self._piece(reading))

    def apply(self, operation: str, operands: list[_Reading]) -> _Reading:
        term = self.code.apply(operation, *(operand.term for operand in operands))
        if (value := self.code.value_of(term)) is not None:  # Its operands have cancelled, as in x - x.
            return self.constant(value)
        axes = frozenset().union(*(operand.axes for operand in operands))
        directions = {operand.direction for operand in operands if operand.axes}
        reading = _Reading(term, axes, None, directions.pop() if len(directions) == 1 else None)
        if weighted := _as_weighted_sum(operation, operands):
            forms = [weight * operand.form for weight, operand in weighted if operand.form is not None]
            if len(forms) == len(weighted) and np.isfinite(form := np.sum(forms, 0)).all():
                if not form[:-1].any():
                    return self.constant(float(form[-1]))
                reading = reading._replace(form=form, direction=_direction(form))
            elif reading.direction is None:
                summands = [(a * b, inner) for a, outer in weighted for b, inner in outer.summands or [(1.0, outer)]]
                reading = reading._replace(summands=tuple(summands) if len(summands) <= MAX_PARTS else ())
        whole, split = self._piece(reading), self._split(operation, operands, weighted)
        # One piece sees the cancellation between its terms, but few pieces in several variables are affordable.
        prefers_split = _is_plain(split) or (self.dim > MAX_PIECE_AXES and reading.direction is None)
        return reading._replace(part=split if split and (prefers_split or whole is None) else whole)

    def _split(self, operation: str, operands: list[_Reading], weighted: list[tuple[float, _Reading]]) -> Part | None:
        first, last = operands[0], operands[-1]
        if weighted:
            terms = [one.part if a == 1 else _joined(True, [self._flat(a), one.part]) for a, one in weighted]
            return _joined(False, terms)
        if operation in ("sin", "cos") and first.form is not None:
            return Wave(first.form - np.eye(1, self.dim + 1, self.dim)[0] * (math.pi / 2 if operation == "sin" else 0))
        if operation == "multiply":
            return _joined(True, [first.part, last.part])
        if operation == "divide" and len(first.axes | last.axes) > MAX_PIECE_AXES:
            inverse = self.code.apply("divide", self.code.constant(1.0, 1), last.term)
            return _joined(True, [first.part, self._piece(last._replace(term=inverse))])
        if operation == "pow" and (power := _value(last)) in range(1, _HIGHEST_POWER + 1):
            return _joined(True, [first.part] * int(power or 0))
        base = {"exp": math.e, "pow": _value(first)}.get(operation)
        return self._exponential(math.log(base), last) if base and base > 0 else None

    def _exponential(self, rate: float, exponent: _Reading) -> Part | None:
        """The exponential of a sum is a product, with one factor for each direction."""
        groups: defaultdict[object, list[tuple[float, _Reading]]] = defaultdict(list)
        summands = exponent.summands or ((1.0, exponent),)
        varying = next(summand for _, summand in summands if summand.axes)
        for weight, summand in summands:
            like = summand if summand.axes else varying
            groups[like.direction or like.axes].append((rate * weight, summand))
        pieces = []
        for group in groups.values():
            terms = (self.code.apply("multiply", self.code.constant(weight, 1), one.term) for weight, one in group)
            like = max((summand for _, summand in group), key=lambda summand: len(summand.axes))
            pieces.append(self._piece(like._replace(term=reduce(partial(self.code.apply, "add"), terms)), True))
        return _joined(True, pieces)

    def _piece(self, reading: _Reading, is_exponent: bool = False) -> Piece | None:
        if reading.direction is None and len(reading.axes) > MAX_PIECE_AXES:
            return None
        return Piece(partial(self.code.finish, reading.term), reading.direction, reading.axes, is_exponent)

    def _flat(self, value: float) -> Wave:
        return Wave(np.zeros(self.dim + 1), value)


def _value(reading: _Reading) -> float | None:
    return float(reading.form[-1]) if reading.form is not None and not reading.axes else None


def _direction(form: NDArray[np.float64]) -> Direction:
    slopes = form[:-1]
    return tuple((slopes / slopes[np.abs(slopes).argmax()]).tolist())


def _as_weighted_sum(operation: str, operands: list[_Reading]) -> list[tuple[float, _Reading]]:
    if signs := {"add": (1.0, 1.0), "subtract": (1.0, -1.0), "negative": (-1.0,)}.get(operation):
        return list(zip(signs, operands, strict=True))
    if operation in ("multiply", "divide") and (number := _value(operands[1])):
        return [(number if operation == "multiply" else 1 / number, operands[0])]
    if operation == "multiply" and (number := _value(operands[0])):
        return [(number, operands[1])]
    return []


def _is_plain(part: Part | None) -> bool:
    if isinstance(part, Piece):
        return part.is_exponent and part.direction is not None
    return part.is_plain if isinstance(part, Compound) else part is not None


def _joined(is_product: bool, parts: Sequence[Part | None]) -> Part | None:
    flat: list[Part] = []
    for part in parts:
        if part is None:
            return None
        flat += part.parts if isinstance(part, Compound) and part.is_product == is_product else [part]
    size = sum(part.size if isinstance(part, Compound) else 1 for part in flat)
    return Compound(is_product, tuple(flat), size, all(map(_is_plain, flat))) if size <= MAX_PARTS else None
