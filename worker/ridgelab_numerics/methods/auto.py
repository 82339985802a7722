"""The default method: grow past the width, refine every neuron, and prune back in steps.

Greedy choice is a poor judge of a neuron that has not moved yet. Pruning after refinement is a good one.
"""

import math

import numpy as np

from ridgelab_numerics.dictionaries import Relu
from ridgelab_numerics.ladder import is_halfway
from ridgelab_numerics.methods.effort import Effort, effort_of
from ridgelab_numerics.methods.polishing import grow_in_norm, polish
from ridgelab_numerics.methods.stage import Stage, no_network, point_count
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.exact_forms import exact_fit
from ridgelab_numerics.solver.factoring import Precision
from ridgelab_numerics.solver.projection import Fit, Shallow, project, project_fully, project_roughly
from ridgelab_numerics.solver.refinement import Refiner
from ridgelab_numerics.solver.sample import Sample, draw_sample
from ridgelab_numerics.solver.selection import drop_needless, grow, prune
from ridgelab_numerics.solver.splines import fit_spline, knots_alone

# While the fit is lost, stages from this width get more points and candidates.
_PATIENT_FROM, _PATIENT_POINTS, _PATIENT_POOL = 4, 8192, 256
# On a smooth target a narrow spline loses to the search, which need not pay neurons for the polynomial.
_SPLINES_ABOVE, _SPLINES_ALONE_ABOVE = 8, 16
_FULL_SURPLUS_WIDTH = 512
_FULL_ROUNDS_PARAMETERS = 1024


def grow_and_refine(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    effort, splines = effort_of(problem, width, len(previous.neurons) if previous else 0), _splines(problem, width)
    if splines.networks and width > _SPLINES_ALONE_ABOVE:
        return splines
    random, parameters = problem.random(width), width * (problem.domain.dim + 1)
    refiner = Refiner.at_width(width, problem.domain.dim)
    fit = _search(problem, previous, width, effort, refiner, random)
    if splines.networks and isinstance(problem.dictionary, Relu) and not fit.is_exact:
        knots = knots_alone(problem, problem.dictionary.power, width, width // 2)
        sample = draw_sample(problem, point_count(problem, 0), knots, random)
        fit = min(fit, refiner.refine(project_roughly(sample, knots), effort.search_steps), key=lambda f: f.error)
    if not fit.is_exact and is_halfway(width, problem.max_width):
        fit = _finish(problem, refiner.refine(fit, effort.search_steps), random)
    elif not fit.is_exact:
        neurons, ridge, precision = fit.neurons, fit.ridge, fit.working_precision
        del fit  # Its sample can be large.
        sample = draw_sample(problem, point_count(problem, effort.final_points * parameters), neurons, random)
        fit = refiner.refine(project(sample, neurons, ridge, precision), effort.final_steps, effort.worthwhile)
        fit = _finish(problem, fit, random)
    return Stage([(drop_needless(fit) if fit.is_exact else fit).network, *splines.networks], len(fit.sample))


def from_least_squares(problem: Problem, previous: Shallow | None, least_squares: Shallow, points: int) -> Stage:
    """The default method in Lp and Linf. The L2 network stays a rival, so that it is never the better one."""
    width = len(least_squares.neurons)
    splines = _splines(problem, width).networks
    starts = [] if splines and width > _SPLINES_ALONE_ABOVE else [least_squares]
    # On a rough target the norms disagree on where the neurons belong.
    if starts and previous and len(previous.neurons) < width and (problem.survey.foci or problem.survey.gradient_flaw):
        starts.append(grow_in_norm(problem, previous, width))
    return Stage([*(polish(problem, start) for start in starts), *splines, least_squares], points)


def _splines(problem: Problem, width: int) -> Stage:
    """For ReLU^k in one dimension, unless the spline breaks the bound on the coefficients."""
    dictionary, is_rough = problem.dictionary, bool(problem.survey.foci or len(problem.survey.creases))
    if problem.domain.dim > 1 or not isinstance(dictionary, Relu):
        return Stage([], 0)
    if width <= (dictionary.power if is_rough else _SPLINES_ABOVE):
        return Stage([], 0)
    rounds = min(effort_of(problem, width).spline_rounds, width // 2)
    spline, points = fit_spline(problem, dictionary.power, width, rounds)
    cost = spline.coefficients.abs() @ dictionary.unit_costs(spline.neurons)
    return Stage([spline] if problem.budget is None or cost <= problem.budget else [], points)


def _search(
    problem: Problem,
    previous: Shallow | None,
    width: int,
    effort: Effort,
    refiner: Refiner,
    random: np.random.Generator,
) -> Fit:
    parameters = width * (problem.domain.dim + 1)
    neurons = (previous or no_network(problem)).neurons
    sample = draw_sample(problem, point_count(problem, effort.search_points * parameters), neurons, random)
    if exact := exact_fit(problem, sample, range(len(neurons) + 1, width + 1), random):
        return exact
    fit = project_roughly(sample, neurons) if previous else None
    choice = effort.choice
    if fit and sample.scattered and width >= _PATIENT_FROM and fit.is_lost:
        # No single neuron explains much of a wave. Sampling noise must not outbid the few that explain any.
        choice = max(choice, _PATIENT_POOL // width)
        if len(sample) < _PATIENT_POINTS:
            sample = draw_sample(problem, _PATIENT_POINTS, neurons, random)
            fit = project_roughly(sample, neurons)
    surplus = math.ceil(effort.surplus * math.sqrt(width * min(width, _FULL_SURPLUS_WIDTH)))

    def pruned(trial: Fit, extra: int) -> Fit:
        for size in np.unique(np.linspace(width, width + extra, effort.prunings + 1).astype(int))[-2::-1]:
            trial = prune(refiner.refine(trial, effort.search_steps), int(size))
        return refiner.refine(trial, effort.search_steps) if effort.rounds > 1 or effort.restarts else trial

    for attempt in range(math.ceil(effort.rounds * min(1, _FULL_ROUNDS_PARAMETERS / parameters))):
        extra = math.ceil(surplus / 2) if attempt else surplus
        trial = grow(problem, sample, fit, width + extra - (len(fit.neurons) if fit else 0), choice, random)
        trial = pruned(trial, extra)
        fit = trial if not attempt or fit is None or trial.error < fit.error else fit
    assert fit is not None
    for _ in range(effort.restarts):
        if not fit.is_exact:
            fit = min(fit, pruned(_fresh_start(sample, width + surplus, random), surplus), key=lambda f: f.error)
    return fit


def _fresh_start(sample: Sample, count: int, random: np.random.Generator) -> Fit:
    """Random neurons, a little steeper than those that fit best as they are: those cancel too much to move far."""
    fits = [project_roughly(sample, neurons) for neurons in sample.dictionary.at_random(count, random)]
    return fits[min(len(fits) - 1, int(np.argmin([fit.error for fit in fits])) + 1)]


def _finish(problem: Problem, fit: Fit, random: np.random.Generator) -> Fit:
    """The coefficients in float64, with less of a penalty; in one dimension, on panels that end at the final knots."""
    sample = fit.sample if fit.sample.scattered else draw_sample(problem, point_count(problem, 0), fit.neurons, random)
    final = project(sample, fit.neurons, fit.ridge / 10, Precision.resolving(min(1e-10, 1e-3 * fit.depth)))
    return project_fully(sample, fit.neurons) if final.error < fit.error / 4 else final
