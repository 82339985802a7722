"""Sums, products and powers of sines and cosines of affine forms, written out as plane waves."""

from typing import NamedTuple

from flint import fmpq, fmpq_poly

from ridgelab_numerics.barron.reading.structure import Structure, Weights
from ridgelab_numerics.barron.reading.tape import Recorder, Step, Tape, needed

_LARGEST_POWER = 16


class Wave(NamedTuple):
    form: fmpq_poly
    is_sine: bool
    amplitude: fmpq


def plane_waves(tape: Tape, index: int, most: int) -> list[Wave] | None:
    """None if the step is something else, or takes more than `most` waves."""
    found: dict[int, list[Wave] | None] = {}
    steps = needed(tape, [index])
    if any(tape[step].operation not in ("affine", "sin", "cos", "add", "scale", "multiply", "power") for step in steps):
        return None
    for step in steps:
        found[step] = _expand(tape, tape[step], [found[operand] for operand in tape[step].operands], most)
    return found[index]


def with_products_expanded(structure: Structure, most: int) -> Tape | None:
    """The tape with products of waves in different directions replaced by sums. None if there are none."""
    recorder, terms = Recorder(), structure.terms()
    recorder.steps += structure.tape
    expanded: Weights = {}
    for index, weight in terms.items():
        waves = plane_waves(structure.tape, index, most) if structure.symmetries[index] is None and most > 1 else None
        most -= len(waves or ())
        parts = [
            (recorder.call("sin" if sine else "cos", recorder.affine(form)), size) for form, sine, size in waves or ()
        ]
        for part, size in [(index, fmpq(1))] if waves is None else parts:
            expanded[part] = expanded.get(part, fmpq(0)) + weight * size
    return None if expanded == terms else recorder.finish(recorder.combination(expanded))


def _expand(tape: Tape, step: Step, operands: list[list[Wave] | None], most: int) -> list[Wave] | None:
    if step.operation == "affine":
        return [Wave(fmpq_poly(), False, step.form[0])] if step.form.degree() < 1 else None
    if step.operation in ("sin", "cos"):
        argument = tape[step.operands[0]]
        return [Wave(argument.form, step.operation == "sin", fmpq(1))] if argument.operation == "affine" else None
    parts = [part for part in operands if part is not None]
    if len(parts) < len(operands):
        return None
    if step.operation == "scale":
        return [wave._replace(amplitude=wave.amplitude * step.number) for wave in parts[0]]
    if step.operation == "add":
        return parts[0] + parts[1] if len(parts[0]) + len(parts[1]) <= most else None
    if step.operation == "power":
        if step.number.q != 1 or not 0 < step.number <= _LARGEST_POWER:
            return None
        parts *= int(step.number.p)
    product = parts[0]
    for part in parts[1:]:
        if len(product) * len(part) > most:
            return None
        product = _merged([wave for a in product for b in part for wave in _product(a, b)])
    return product if len(product) <= most else None


def _product(a: Wave, b: Wave) -> list[Wave]:
    half, is_sine = a.amplitude * b.amplitude / 2, a.is_sine != b.is_sine
    return [
        Wave(a.form + b.form, is_sine, -half if a.is_sine and b.is_sine else half),
        Wave(a.form - b.form, is_sine, -half if b.is_sine and not a.is_sine else half),
    ]


def _merged(waves: list[Wave]) -> list[Wave]:
    merged: dict[tuple[str, bool], Wave] = {}
    for form, is_sine, amplitude in waves:
        if form and form[form.degree()] < 0:
            form, amplitude = -form, -amplitude if is_sine else amplitude
        key = str(form), is_sine
        merged[key] = Wave(form, is_sine, amplitude + (merged[key].amplitude if key in merged else 0))
    return [wave for wave in merged.values() if wave.amplitude and (wave.form or not wave.is_sine)]
