"""Upper bounds on variation norms in several variables, from a formula read as a sum of parts of known cost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from flint import arb, fmpq_poly

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.junction import Divergence
from ridgelab_numerics.barron.parts import (
    Part,
    farthest,
    nearest,
    neuron_part,
    polynomial_part,
    radial_part,
    radial_profile,
    ridge_part,
)
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.radial import radial_regularity
from ridgelab_numerics.barron.structure import Constant, Radial, Ridge, Structure, Weights
from ridgelab_numerics.barron.tape import Tape, extract
from ridgelab_numerics.barron.waves import with_products_expanded

_MOST_WAVES = 32


@dataclass
class Representation:
    parts: list[Part] = field(default_factory=list)
    rest: Tape | None = None
    """The terms of which nothing is known."""
    has_unpriced_part: bool = False
    """Whether a term's cost is known only to be finite, or to be infinite."""
    rough_spheres: list[str] = field(default_factory=list)
    """Proofs that radial terms have infinite norms."""

    @property
    def is_complete(self) -> bool:
        return self.rest is None and not self.has_unpriced_part

    @property
    def seminorm(self) -> arb:
        return total(part.seminorm for part in self.parts) if self.is_complete else arb.pos_inf()

    @property
    def gauge(self) -> arb:
        return total(part.gauge for part in self.parts) if self.is_complete else arb.pos_inf()

    @property
    def estimate(self) -> float:
        return sum(part.estimate for part in self.parts)

    @property
    def is_cheapest(self) -> bool:
        """Jumps across distinct hyperplanes fix their atoms, so they add to the norm of any one other part."""
        spread = [part for part in self.parts if not part.is_atomic]
        return self.is_complete and len(spread) <= 1 and all(part.is_cheapest for part in spread)

    @property
    def least(self) -> float:
        """An estimate from below, provided that the terms of unknown cost have no kinks."""
        spread = [part for part in self.parts if not part.is_atomic]
        atoms = sum(part.estimate for part in self.parts if part.is_atomic)
        return atoms + (spread[0].least if len(spread) == 1 and self.is_complete else 0)

    @property
    def method(self) -> str:
        kinds = sorted({part.kind for part in self.parts if part.seminorm.upper() > 0}) or ["a polynomial"]
        return "the formula read as " + " plus ".join(kinds)


def represent(problem: Problem, power: int) -> Representation:
    """Polynomial terms may be cheaper together, or each with the ridge or radial function that it resembles."""
    expanded = with_products_expanded(problem.structure, _MOST_WAVES)
    structure = Structure(expanded, problem.shape.dim) if expanded else problem.structure
    terms = structure.terms()
    degrees = {index: p.total_degree() for index in terms if (p := structure.polynomials[index]) is not None}
    pooled = {index: terms[index] for index in degrees}
    apart = {
        index: terms[index]
        for index, degree in degrees.items()
        if degree <= power or structure.symmetries[index] is None
    }
    choices = [pooled] if apart == pooled else [pooled, apart]
    meter = problem.meter(0.5)
    found = [_represent(problem, structure, terms, polynomial, power, meter) for polynomial in choices]
    return min(found, key=lambda option: (not option.is_cheapest, not option.seminorm.is_finite(), option.estimate))


def _represent(
    problem: Problem, structure: Structure, terms: Weights, polynomial: Weights, power: int, meter: Meter
) -> Representation:
    representation = Representation()
    rest: Weights = {}
    others = {index: weight for index, weight in terms.items() if index not in polynomial}
    for symmetry, group in _groups(structure, others):
        part = None
        if isinstance(symmetry, Ridge):
            part = neuron_part(problem, structure, symmetry, group, power)
            part = part or ridge_part(problem, structure.tape, symmetry, group, power, meter)
        elif isinstance(symmetry, Radial):
            part = radial_part(problem, structure.tape, symmetry, group, power, meter)
        if part and part.seminorm.is_finite():
            representation.parts.append(part)
        elif not (
            isinstance(symmetry, Radial)
            and _judge(problem, structure.tape, symmetry, group, power, meter, representation)
        ):
            rest |= group
    summands = (p * weight for index, weight in polynomial.items() if (p := structure.polynomials[index]) is not None)
    if part := polynomial_part(problem, sum(summands, structure.ring.constant(0)), power):
        representation.parts.append(part)
    else:
        rest |= polynomial
    representation.rest = extract(structure.tape, rest) if rest else None
    return representation


def _judge(
    problem: Problem, tape: Tape, radial: Radial, terms: Weights, power: int, meter: Meter, found: Representation
) -> bool:
    """Records whether a radial term of unknown cost is finite or infinite. False if neither can be proved."""
    dim, radius = sum(map(bool, radial.metric)), farthest(radial, problem.shape)
    verdict = radial_regularity(radial_profile(tape, radial, terms), dim, radius, power, meter)
    if isinstance(verdict, Divergence):
        if verdict.position >= nearest(radial, problem.shape) * (1 - 1e-9):
            return False
        found.rough_spheres.append(f"proved: on a whole sphere within the domain, a radial term {verdict.cause}")
    found.has_unpriced_part |= bool(verdict)
    return bool(verdict)


def _groups(structure: Structure, terms: Weights) -> Iterator[tuple[Ridge | Radial | None, Weights]]:
    groups: dict[str, Weights] = defaultdict(dict)
    symmetries: dict[str, Ridge | Radial | None] = {}
    for index, weight in terms.items():
        symmetry = structure.symmetries[index]
        if isinstance(symmetry, Constant):
            symmetry = Ridge(fmpq_poly([1]))
        symmetries[str(symmetry)] = symmetry
        groups[str(symmetry)][index] = weight
    return ((symmetries[key], group) for key, group in groups.items())
