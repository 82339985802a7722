"""From a formula's program to a tape."""

from collections.abc import Callable

from flint import fmpq, fmpq_poly

from ridgelab_numerics.barron.exact import intended
from ridgelab_numerics.barron.reading.tape import Recorder, Tape
from ridgelab_schemas.formula import Program


def lower_to_tape(program: Program) -> Tape:
    tape = Recorder()
    variables = [tape.affine(fmpq_poly([0] * (axis + 1) + [1])) for axis in range(program.dim)]

    def apply(operation: str, operands: list[int]) -> int:
        return _RULES[operation](tape, *operands) if operation in _RULES else tape.call(operation, *operands)

    results = program.run(variables, lambda value: tape.constant(intended(value)), apply)
    return tape.finish(results[len(program.instructions) - 1])


def _shifted(tape: Recorder, a: int, shift: int) -> int:
    return tape.add(a, tape.constant(shift))


def _sqrt(tape: Recorder, a: int) -> int:
    return tape.power(a, fmpq(1, 2))


def _pow(tape: Recorder, a: int, b: int) -> int:
    exponent = tape.value_of(b)
    return tape.call("exp", tape.multiply(b, tape.call("log", a))) if exponent is None else tape.power(a, exponent)


def _extremum(tape: Recorder, a: int, b: int, larger: bool) -> int:
    """As b + relu(a - b), so that both sides of the kink visibly share a value."""
    a, b = (a, b) if tape.value_of(a) is None else (b, a)
    excess, zero = tape.subtract(a, b), tape.constant(0)
    return tape.add(b, tape.select(excess, zero, zero, excess) if larger else tape.select(excess, excess, zero, zero))


def _signum(tape: Recorder, switch: int, *levels: int) -> int:
    return tape.select(switch, *map(tape.constant, levels))


def _hyperbolic(tape: Recorder, a: int, sign: int) -> int:
    rising, falling = tape.call("exp", a), tape.call("exp", tape.scale(a, -1))
    return tape.combination({rising: fmpq(1, 2), falling: fmpq(sign, 2)})


def _half_angle(tape: Recorder, opposite: int, adjacent: int, hypotenuse: int) -> int:
    return tape.scale(tape.call("atan", tape.divide(opposite, tape.add(adjacent, hypotenuse))), 2)


def _asin(tape: Recorder, a: int) -> int:
    return _half_angle(tape, a, _sqrt(tape, tape.subtract(tape.constant(1), tape.power(a, 2))), tape.constant(1))


def _area(tape: Recorder, a: int, shift: int) -> int:
    return tape.call("log", tape.add(a, _sqrt(tape, _shifted(tape, tape.power(a, 2), shift))))


def _atanh(tape: Recorder, a: int) -> int:
    return tape.scale(
        tape.call("log", tape.divide(_shifted(tape, a, 1), _shifted(tape, tape.scale(a, -1), 1))), fmpq(1, 2)
    )


_RULES: dict[str, Callable[..., int]] = {
    "add": Recorder.add,
    "subtract": Recorder.subtract,
    "multiply": Recorder.multiply,
    "divide": Recorder.divide,
    "negative": lambda tape, a: tape.scale(a, -1),
    "pow": _pow,
    "sqrt": _sqrt,
    "abs": lambda tape, a: tape.select(a, tape.scale(a, -1), tape.constant(0), a),
    "sign": lambda tape, a: _signum(tape, a, -1, 0, 1),
    "less": lambda tape, a, b: _signum(tape, tape.subtract(a, b), 1, 0, 0),
    "less_equal": lambda tape, a, b: _signum(tape, tape.subtract(a, b), 1, 1, 0),
    "where": lambda tape, condition, a, b: tape.select(condition, a, b, a),
    "maximum": lambda tape, a, b: _extremum(tape, a, b, larger=True),
    "minimum": lambda tape, a, b: _extremum(tape, a, b, larger=False),
    "expm1": lambda tape, a: _shifted(tape, tape.call("exp", a), -1),
    "log1p": lambda tape, a: tape.call("log", _shifted(tape, a, 1)),
    "tan": lambda tape, a: tape.divide(tape.call("sin", a), tape.call("cos", a)),
    "sinh": lambda tape, a: _hyperbolic(tape, a, -1),
    "cosh": lambda tape, a: _hyperbolic(tape, a, 1),
    "asin": _asin,
    "acos": lambda tape, a: tape.subtract(_asin(tape, tape.constant(1)), _asin(tape, a)),
    "atan2": lambda tape, y, x: _half_angle(tape, y, x, _sqrt(tape, tape.add(tape.power(x, 2), tape.power(y, 2)))),
    "asinh": lambda tape, a: _area(tape, a, 1),
    "acosh": lambda tape, a: _area(tape, a, -1),
    "atanh": _atanh,
}
