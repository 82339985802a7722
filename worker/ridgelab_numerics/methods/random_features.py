"""Random features: neurons drawn without looking at the target, and the best coefficients for them."""

from ridgelab_numerics.methods.polishing import polish
from ridgelab_numerics.methods.stage import Stage, point_count
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.projection import Shallow, project_fully
from ridgelab_numerics.solver.sample import draw_sample

_POINTS_PER_NEURON = {"quick": 32, "standard": 64, "thorough": 256}


def random_features(problem: Problem, previous: Shallow | None, width: int) -> Stage:
    """Where the dictionary has a steepness to choose, each choice is a rival."""
    random = problem.random(width)
    count = point_count(problem, _POINTS_PER_NEURON[problem.request.effort] * width)
    draws = problem.dictionary.at_random(width, random)
    networks = [project_fully(draw_sample(problem, count, neurons, random), neurons).network for neurons in draws]
    if not problem.norm.is_hilbert:
        networks += [polish(problem, network, moving=False) for network in networks]
    return Stage(networks, count)
