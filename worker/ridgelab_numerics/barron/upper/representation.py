"""Upper bounds on variation norms in several variables, from a formula read as a sum of parts of known cost."""

from dataclasses import dataclass, field

from flint import arb

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.grouping import Grouping, groupings
from ridgelab_numerics.barron.reading.radials import farthest, nearest, radial_profile
from ridgelab_numerics.barron.reading.smoothness import is_analytic
from ridgelab_numerics.barron.reading.structure import Radial, Ridge, Structure, Weights
from ridgelab_numerics.barron.reading.tape import Tape, extract
from ridgelab_numerics.barron.reading.waves import with_products_expanded
from ridgelab_numerics.barron.total_variation.junction import Divergence
from ridgelab_numerics.barron.upper.parts import Part, neuron_part, polynomial_part, radial_part, ridge_part
from ridgelab_numerics.barron.upper.radial import radial_regularity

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

    def is_rest_analytic(self, problem: Problem) -> bool:
        return self.rest is None or is_analytic(self.rest, problem.shape, problem.meter(0.1))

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
    expanded = with_products_expanded(problem.structure, _MOST_WAVES)
    structure = Structure(expanded, problem.shape.dim) if expanded else problem.structure
    choices = groupings(structure, power)
    found = [_represent(problem, structure, grouping, power, problem.meter(1 / len(choices))) for grouping in choices]
    return min(found, key=lambda option: (not option.is_cheapest, not option.seminorm.is_finite(), option.estimate))


def _represent(problem: Problem, structure: Structure, grouping: Grouping, power: int, meter: Meter) -> Representation:
    representation, rest = Representation(), dict(grouping.rest)
    waiting = []
    for symmetry, group in grouping.symmetric:
        if isinstance(symmetry, Ridge) and (part := neuron_part(problem, structure, symmetry, group, power)):
            representation.parts.append(part)
        else:
            waiting.append((symmetry, group))
    for number, (symmetry, group) in enumerate(waiting):
        granted = min(meter.left, 2 * meter.left // (len(waiting) - number))
        share = Meter(granted)
        if not _price(problem, structure.tape, symmetry, group, power, share, representation):
            rest |= group
        meter.spend(granted - share.left)
    if part := polynomial_part(problem, structure.polynomial_of(grouping.polynomial), power):
        representation.parts.append(part)
    else:
        rest |= grouping.polynomial
    representation.rest = extract(structure.tape, rest) if rest else None
    return representation


def _price(
    problem: Problem,
    tape: Tape,
    symmetry: Ridge | Radial,
    terms: Weights,
    power: int,
    meter: Meter,
    found: Representation,
) -> bool:
    """Records the terms' cost, or at least whether it is finite. False if nothing can be proved."""
    if isinstance(symmetry, Ridge):
        part = ridge_part(problem, tape, symmetry, terms, power, meter)
    else:
        part = radial_part(problem, tape, symmetry, terms, power, meter)
    if part and part.seminorm.is_finite():
        found.parts.append(part)
        return True
    if isinstance(symmetry, Ridge) or meter.empty:
        return False
    dim, radius = sum(map(bool, symmetry.metric)), farthest(symmetry, problem.shape)
    verdict = radial_regularity(radial_profile(tape, symmetry, terms), dim, radius, power, meter)
    if isinstance(verdict, Divergence):
        if verdict.position >= nearest(symmetry, problem.shape) * (1 - 1e-9):
            return False
        found.rough_spheres.append(f"proved: on a whole sphere within the domain, a radial term {verdict.cause}")
    found.has_unpriced_part |= bool(verdict)
    return bool(verdict)
