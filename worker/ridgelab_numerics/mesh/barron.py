"""Barron norms of a linear finite element function: closed forms in 1-D, and beyond that what its kinks prove."""

from itertools import accumulate, pairwise

import numpy as np
from flint import arb

from ridgelab_numerics.barron.exact import above, below, high_precision, total
from ridgelab_numerics.barron.maurey import maurey_bound
from ridgelab_numerics.barron.norms import asked_norms
from ridgelab_numerics.barron.shape import Shape
from ridgelab_numerics.mesh.conformity import ElementFunction
from ridgelab_numerics.mesh.domain import MeshDomain
from ridgelab_numerics.mesh.kinks import Kinks, find_kinks
from ridgelab_numerics.problem import Problem
from ridgelab_schemas.barron import Barron, BarronNorm, Methods, NormKind, Verdict
from ridgelab_schemas.result import JobWarning
from ridgelab_schemas.simplices import EPSILON

# Heuristics: a vertex this share of its cell away from a plane is clearly off it, and the most planes times vertices.
_OFF_PLANE = 1e-3
_MAX_WORK = 10**8


def mesh_barron_norms(problem: Problem, widths: list[int]) -> tuple[Barron | None, list[JobWarning]]:
    """`widths` are those of the Maurey bound's rows."""
    assert isinstance(problem.domain, MeshDomain)
    request, function = problem.request, problem.domain.function
    if problem.dictionary.size:
        message = "A mesh's norm for a finite dictionary is not computed. `network_l1` is that of the fit alone."
        return None, [JobWarning(code="barron_undecided", message=message)]
    power, smoothness, kinds = asked_norms(request)
    kinks, norms, maurey = find_kinks(function), dict[NormKind, BarronNorm](), None
    with high_precision():
        if power is not None:
            norms["variation_seminorm"], norms["variation_norm"] = _variation_norms(function, kinks, power)
        if power is not None and function.shapes.dim == 1:
            maurey = maurey_bound(request, Shape.of(request.region), "variation_norm", norms["variation_norm"], widths)
    if "spectral" in kinds:
        norms["spectral"] = _spectral_norm(function, kinks, smoothness)
    warnings = [warning for kind, norm in norms.items() if (warning := _warning(kind, norm))]
    return Barron.model_validate({**norms, "maurey": maurey}), warnings


def _variation_norms(function: ElementFunction, kinks: Kinks, power: int) -> tuple[BarronNorm, BarronNorm]:
    if function.shapes.dim == 1 and power <= 1:
        nodes, values = (list(map(arb, part.tolist())) for part in function.along_line())
        seminorm, gauge = _on_interval(nodes, values, power)
        return _closed_form(seminorm), _closed_form(gauge)
    if power == 0:
        lower = below(arb(float(function.used_values.max())) - float(function.used_values.min()))
        found = _partial("undecided", None, lower, "the largest value less the least")
    elif not len(kinks.clear) and not function.is_connected:
        found = _partial("undecided", None)
    elif not len(kinks.clear):
        method = "the function is linear, to rounding"
        return _estimated(0.0, float(kinks.noise.sum()), method), _partial("finite", method)
    elif power > 1:
        found = _partial("diverging", f"proved: it has a kink, as beside cell {kinks.cells[kinks.clear[0]]}")
    else:
        found = _by_planes(function, kinks)
    return found, _partial(found.verdict, found.methods.verdict, found.lower, found.methods.lower)


def _on_interval(nodes: list[arb], values: list[arb], power: int) -> tuple[arb, arb]:
    """The seminorm is the variation of derivative `power`. The gauge adds what turning the neurons leaves unpaid."""
    if power == 0:
        variation = total(abs(after - before) for before, after in pairwise(values))
        return variation, variation + (abs(values[0] + values[-1]) - variation).max(0) / 2
    radius = (nodes[-1] - nodes[0]) / 2
    places = [node - nodes[0] - radius for node in nodes]
    slopes = [(v - u) / (y - x) for (x, u), (y, v) in pairwise(zip(nodes, values, strict=True))]
    bends = [abs(after - before) for before, after in pairwise(slopes)]
    masses = list(accumulate(bends, initial=arb(0)))
    moments = list(accumulate((bend * x for bend, x in zip(bends, places[1:], strict=False)), initial=arb(0)))
    # The dual of choosing each neuron's side is a maximum over points z, met at 0, at a node or at infinity.
    slope = (slopes[0] + slopes[-1]) / 2
    level = (values[0] + values[-1] + radius * (slopes[0] - slopes[-1])) / 2
    unpaid = (abs(slope) - masses[-1] / 2).max(0)
    left_of_center = sum(float(x) < 0 for x in places[1:-1])
    for z, left in [(arb(0), left_of_center), *((x, index) for index, x in enumerate(places[1:-1]))]:
        spread = z * (2 * masses[left] - masses[-1]) - (2 * moments[left] - moments[-1])
        unpaid = unpaid.max((abs(level + slope * z) - spread / 2) / (abs(z) + 2 * radius))
    return masses[-1], masses[-1] + unpaid


def _by_planes(function: ElementFunction, kinks: Kinks) -> BarronNorm:
    """At power 1 the norm is finite only if each kink goes on, unchanged, over all of its plane that is in the mesh."""
    shapes, unexplained = function.shapes, kinks.clear
    sharpest = float(abs(kinks.jumps[unexplained[0]]) - kinks.noise[unexplained[0]]), "the largest jump of the gradient"
    jumps = noise = 0.0
    for _ in range(_MAX_WORK // shapes.cells.size):
        facet = unexplained[0]
        normal, anchor, cell = kinks.normals[facet], kinks.corners[facet, 0], kinks.cells[facet]
        heights = (shapes.corners - anchor) @ normal
        # How far the plane may be off, far from a facet whose vertices are rounded.
        tilt = 64 * EPSILON * shapes.reach[cell].max() * np.linalg.norm(function.sides * normal)
        margins = _OFF_PLANE * np.ptp(heights, axis=1) + tilt
        is_cut = (heights.min(1) < -margins) & (heights.max(1) > margins)
        is_on = (np.abs((kinks.corners - anchor) @ normal) <= tilt).all(1)
        is_on[facet] = True
        differs = is_on & (np.abs(kinks.jumps - kinks.jumps[facet]) > kinks.noise + kinks.noise[facet])
        if is_cut.any() or differs.any():
            other = is_cut.argmax() if is_cut.any() else kinks.cells[differs.argmax()]
            proof = f"proved: the kink beside cell {cell} does not go on unchanged along its plane, as at cell {other}"
            return _partial("diverging", proof, *sharpest)
        if ((heights.min(1) < -tilt) & (heights.max(1) > tilt)).any():
            break
        jumps, noise = jumps + abs(float(kinks.jumps[facet])), noise + float(kinks.noise[facet])
        if not len(unexplained := unexplained[~is_on[unexplained]]):
            # On each piece of a mesh in several, another linear function may be left.
            if not function.is_connected:
                break
            return _estimated(jumps, noise, "the function is a shallow network, to rounding", *sharpest)
    return _partial("undecided", None, *sharpest)


def _spectral_norm(function: ElementFunction, kinks: Kinks, smoothness: float) -> BarronNorm:
    found = _partial("undecided", None, function.height, "the largest value")
    found.smoothness = smoothness
    if smoothness >= 1 and len(kinks.clear):
        found.verdict = "diverging"
        found.methods.verdict = f"proved: it has a kink, as beside cell {kinks.cells[kinks.clear[0]]}"
    elif smoothness < 1 and function.shapes.dim == 1:
        found.verdict, found.methods.verdict = "finite", "proved: its transform falls like frequency^-2"
    return found


def _closed_form(norm: arb) -> BarronNorm:
    method = "a closed form in the nodes and values"
    methods = Methods(lower=method, estimate=method, upper=method, verdict="proved: an upper bound exists")
    lower, upper = max(below(norm), 0.0), above(norm)
    estimate = min(max(float(norm), lower), upper)
    return BarronNorm(
        lower=lower, estimate=estimate, uncertainty=upper - lower, upper=upper, verdict="finite", methods=methods
    )


def _partial(verdict: Verdict, why: str | None, lower: float | None = None, how: str | None = None) -> BarronNorm:
    methods = Methods(lower=how, verdict=why)
    return BarronNorm(lower=lower, estimate=None, uncertainty=None, upper=None, verdict=verdict, methods=methods)


def _estimated(value: float, doubt: float, why: str, lower: float | None = None, how: str | None = None) -> BarronNorm:
    norm = _partial("finite", why, lower, how)
    norm.estimate, norm.uncertainty, norm.methods.estimate = value, doubt, "the sum of the jumps of the gradient"
    return norm


def _warning(kind: NormKind, norm: BarronNorm) -> JobWarning | None:
    if norm.verdict == "diverging":
        cause = (norm.methods.verdict or "").removeprefix("proved: ")
        return JobWarning(code="barron_diverging", message=f"`{kind}` is infinite: {cause}.")
    if missing := [name for name in ("lower", "estimate", "upper") if getattr(norm, name) is None]:
        cause = "a mesh has closed forms only in 1-D, at powers 0 and 1"
        code = "barron_undecided" if norm.verdict == "undecided" else "barron_no_upper"
        return JobWarning(code=code, message=f"`{kind}` has no `{'` or `'.join(missing)}`: {cause}.")
    return None
