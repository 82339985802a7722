"""Sorts a formula's terms into a polynomial, ridges, radial functions and the rest."""

from typing import NamedTuple

from flint import fmpq_poly

from ridgelab_numerics.barron.reading.structure import Constant, Radial, Ridge, Structure, Symmetry, Weights


class Grouping(NamedTuple):
    polynomial: Weights
    symmetric: list[tuple[Ridge | Radial, Weights]]
    rest: Weights


def groupings(structure: Structure, power: int) -> list[Grouping]:
    """Polynomial terms may be cheaper together, or each with the ridge or radial function that it resembles."""
    terms = structure.terms()
    symmetries = {index: structure.symmetries[index] for index in terms}
    degrees = {index: p.total_degree() for index in terms if (p := structure.polynomials[index]) is not None}
    pooled = _group(terms, symmetries, set(degrees))
    squares = {index: terms[index] for index, degree in degrees.items() if degree == 2}
    if (quadratic := structure.polynomial_of(squares)).total_degree() == 2:
        radial = structure.radial(quadratic)
        if radial and any(symmetry == radial for symmetry in symmetries.values()):
            symmetries |= dict.fromkeys(squares, radial)
    apart = {index for index, degree in degrees.items() if degree <= power or symmetries[index] is None}
    return [pooled] if apart == set(degrees) else [pooled, _group(terms, symmetries, apart)]


def _group(terms: Weights, symmetries: dict[int, Symmetry], polynomial: set[int]) -> Grouping:
    groups: dict[str, tuple[Ridge | Radial, Weights]] = {}
    grouping = Grouping({}, [], {})
    for index, weight in terms.items():
        symmetry = symmetries[index]
        if index in polynomial:
            grouping.polynomial[index] = weight
        elif symmetry is None:
            grouping.rest[index] = weight
        else:
            symmetry = Ridge(fmpq_poly([1])) if isinstance(symmetry, Constant) else symmetry
            groups.setdefault(str(symmetry), (symmetry, {}))[1][index] = weight
    return grouping._replace(symmetric=list(groups.values()))
