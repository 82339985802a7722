"""The target's Fourier representation: a finite sum of waves, and how far that is from the target."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache, reduce
from typing import NamedTuple

import numpy as np
import torch

from ridgelab_numerics.device import block_rows
from ridgelab_numerics.methods.sampling.extension import MAX_MISFIT, extended
from ridgelab_numerics.methods.sampling.spectrum import Spectrum, draw_indices
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import even_edges, merge_edges, panel_rule
from ridgelab_numerics.quadrature.scattered import scattered_rule
from ridgelab_schemas.domain import DomainSpec
from ridgelab_schemas.events import JobError
from ridgelab_schemas.factors import Compound, Part, Piece, Wave, factored
from ridgelab_schemas.formula import Program
from ridgelab_schemas.norm import partial_axes
from ridgelab_schemas.sparse import Array

_MAX_WAVES, _MAX_COORDINATES = 2**18, 2**23
_POOL_PER_NEURON, _SMALLEST_POOL = 128, 2**14
_NEGLIGIBLE = 1e-15
_BELL_REACH = 6.5
_CHECKED_VALUES = 2**24


class Representation(NamedTuple):
    spectrum: Spectrum
    """Folded, and over the survey's scale."""
    gap: float
    """Its distance from the target in the job's norm, per unit volume and over that scale."""
    points: int


class _Unexpanded(NamedTuple):
    """A sum or product with too many waves to list."""

    is_product: bool
    parts: list["Spectrum | _Unexpanded"]
    mass: float


@dataclass(frozen=True)
class _Question:
    """What a transform depends on, as a key: every width and seed of a job asks the same."""

    program: Program
    region: str
    order: int
    smoothness: int
    device: torch.device
    problem: Problem = field(compare=False)


def represent(problem: Problem, smoothness: int, width: int, random: np.random.Generator) -> Representation:
    """Where the waves are too many to list, an unbiased pool of independent draws stands for them."""
    program, region = problem.request.program, problem.request.region.model_dump_json()
    found = _transform(_Question(program, region, problem.order, smoothness, problem.domain.device, problem))
    if isinstance(found, Representation):
        return found
    count = min(max(_SMALLEST_POOL, _POOL_PER_NEURON * width), _most_waves(problem.domain.dim))
    pool = _draw(found, count, random).folded()
    return _checked(problem, pool._replace(amplitudes=pool.amplitudes / count))


def _most_waves(dim: int) -> int:
    return min(_MAX_WAVES, _MAX_COORDINATES // dim)


@lru_cache(maxsize=2)
def _transform(asked: _Question) -> Representation | _Unexpanded:
    whole = factored(asked.program)
    assert whole is not None
    found = _Transformer(asked.problem.request.region, asked.order, asked.smoothness).transform(whole)
    if isinstance(found, _Unexpanded):
        return found
    return _checked(asked.problem, found.folded().merged().pruned(_NEGLIGIBLE, asked.order))


class _Transformer:
    def __init__(self, region: DomainSpec, order: int, smoothness: int) -> None:
        self.low, self.high = np.array(region.bounds).T
        self.center, self.half_sides = (self.high + self.low) / 2, (self.high - self.low) / 2
        self.is_ball, self.order, self.smoothness = bool(region.ball), order, smoothness
        self._piece = cache(self._transform_piece)

    def transform(self, part: Part) -> Spectrum | _Unexpanded:
        if isinstance(part, Wave):
            frequency, phase = part.form[:-1] * self.half_sides, part.form[:-1] @ self.center + part.form[-1]
            pair = Spectrum(
                np.stack([frequency, -frequency]), part.amplitude / 2 * np.exp(1j * np.array([phase, -phase]))
            )
            return pair.merged()
        return self._piece(part) if isinstance(part, Piece) else self._combine(part)

    def _combine(self, compound: Compound) -> Spectrum | _Unexpanded:
        parts, most = [self.transform(part) for part in compound.parts], _most_waves(len(self.center))
        listed = [part for part in parts if isinstance(part, Spectrum)]
        if len(listed) == len(parts) and not compound.is_product and sum(len(p.amplitudes) for p in listed) <= most:
            return Spectrum.plus(*listed).merged()
        if len(listed) == len(parts) and compound.is_product:
            product = listed.pop()
            while listed and len(product.amplitudes) * len(listed[-1].amplitudes) <= most:
                product = product.times(listed.pop()).pruned(_NEGLIGIBLE, self.order)
            if not listed:
                return product
        masses = [part.mass for part in parts]
        return _Unexpanded(compound.is_product, parts, math.prod(masses) if compound.is_product else sum(masses))

    def _transform_piece(self, piece: Piece) -> Spectrum:
        """In its own coordinates t = forms @ x. The points t @ section have them, and lie in the domain."""
        program = piece.program()
        if piece.direction is None:
            forms = section = np.eye(len(self.center))[sorted(piece.axes)]
        else:
            slopes = np.array([piece.direction]) * self.half_sides
            section = slopes / np.linalg.norm(slopes) if self.is_ball else np.sign(slopes)
            forms = slopes / (slopes * section).sum()

        def inner(points: Array) -> Array:
            blocks = np.array_split(points, 1 + points.size * len(self.center) // 2**20)
            users = ((self.center + block @ section * self.half_sides).clip(self.low, self.high) for block in blocks)
            return np.concatenate([program(user) for user in users])

        series = _bell(inner) if piece.is_exponent and len(forms) == 1 else None
        if series is None:
            function = (lambda points: np.exp(inner(points))) if piece.is_exponent else inner
            with np.errstate(over="ignore"):
                series = extended(function, len(forms), self.is_ball and len(forms) > 1, self.order, self.smoothness)
        if series is None:
            message = (
                f"No Fourier series that can be computed comes within {MAX_MISFIT:.0%} of the target, or of one of its "
                "factors: it is singular, jumps or oscillates too fast. Use `auto`, or a smaller domain."
            )
            raise JobError("no_fourier_representation", message)
        return series._replace(frequencies=series.frequencies @ forms)


def _bell(exponent: Callable[[Array], Array]) -> Spectrum | None:
    """If the exponent is a parabola with its top nearby: the Gaussian's own transform, on a lattice.

    By Poisson's summation formula that gives a row of Gaussians, here so far apart that they do not overlap.
    """
    nodes = np.polynomial.chebyshev.chebpts1(256)
    values = exponent(nodes[:, None])
    if not np.isfinite(values).all():
        return None
    parabola = np.polynomial.polynomial.polyfit(nodes, values, 2)
    misfit, rate = np.abs(np.polynomial.polynomial.polyval(nodes, parabola) - values).max(), -parabola[2]
    if not misfit <= 1e-13 * np.abs(values).max() < 1e-3 * rate:
        return None
    top, spread = parabola[1] / (2 * rate), 1 / math.sqrt(rate)
    period = 1 + abs(top) + _BELL_REACH * spread
    reach = math.ceil(_BELL_REACH * period / (math.pi * spread))
    if abs(top) > 1 + spread or 2 * reach >= _MAX_WAVES:
        return None
    # Far from 0 the parabola's own value at its top has cancelled, so take the formula's.
    nearest = np.clip(top, -1, 1)
    height = np.exp(exponent(np.array([[nearest]]))[0] + rate * (top - nearest) ** 2)
    frequencies = np.arange(-reach, reach + 1) * (2 * math.pi / period)
    transform = math.sqrt(math.pi) * spread * np.exp(-((spread * frequencies / 2) ** 2) - 1j * top * frequencies)
    return Spectrum(frequencies[:, None], height * transform / period)


def _draw(whole: Spectrum | _Unexpanded, count: int, random: np.random.Generator) -> Spectrum:
    """Independent waves, each with `whole` as its mean. The frequencies of a product's factors add."""
    if isinstance(whole, Spectrum):
        chosen = draw_indices(np.abs(whole.amplitudes), count, random)
        return Spectrum(whole.frequencies[chosen], whole.mass * np.exp(1j * np.angle(whole.amplitudes[chosen])))
    if whole.is_product:
        factors = (_draw(part, count, random) for part in whole.parts)
        return reduce(lambda a, b: Spectrum(a.frequencies + b.frequencies, a.amplitudes * b.amplitudes), factors)
    owners = draw_indices(np.array([part.mass for part in whole.parts]), count, random)
    counts = np.bincount(owners, minlength=len(whole.parts))
    pool = Spectrum.plus(*(_draw(part, own, random) for part, own in zip(whole.parts, counts, strict=True)))
    order = random.permutation(count)
    return Spectrum(pool.frequencies[order], whole.mass * np.exp(1j * np.angle(pool.amplitudes[order])))


def _checked(problem: Problem, spectrum: Spectrum) -> Representation:
    domain, spectrum = problem.domain, spectrum._replace(amplitudes=spectrum.amplitudes / problem.survey.scale)
    if problem.edges is None:
        count = min(4096, 1 << max(8, (_CHECKED_VALUES // len(spectrum.amplitudes)).bit_length() - 1))
        rule = scattered_rule(domain, problem.survey.foci, count, np.random.default_rng(0))
    else:
        rule = panel_rule(merge_edges(domain, problem.edges, even_edges(256, domain.device)), 6)
    frequencies, sizes, phases = map(
        domain.center.new_tensor, (spectrum.frequencies, np.abs(spectrum.amplitudes), np.angle(spectrum.amplitudes))
    )
    square = 0.0
    for order in range(problem.order + 1):
        errors = problem.target.partials(domain.to_user(rule.points), order) / problem.survey.scale
        axes = torch.tensor(partial_axes(domain.dim, order), dtype=torch.long, device=domain.device)
        for waves in torch.arange(len(sizes), device=domain.device).split(block_rows(domain.device, len(errors))):
            levers = sizes[waves, None] * (frequencies[waves] / domain.half_sides)[:, axes].prod(2)
            errors -= torch.addmm(phases[waves] + order * math.pi / 2, rule.points, frequencies[waves].T).cos() @ levers
        square += float(rule.weights @ errors.nan_to_num(0.0, 0.0, 0.0).square().sum(1))
    return Representation(spectrum, math.sqrt(square), len(rule.points))
