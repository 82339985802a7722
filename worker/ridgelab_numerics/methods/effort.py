"""What each `effort` buys of the default method."""

import math
from typing import NamedTuple

from ridgelab_numerics.ladder import is_halfway, is_power_of_two
from ridgelab_numerics.problem import Problem


class Effort(NamedTuple):
    """Heuristic budgets of work for one stage."""

    surplus: float
    """Extra neurons, as a share of the width."""
    choice: int
    """Candidates for each neuron added."""
    prunings: int
    search_steps: int
    """Of refinement, before each pruning."""
    search_points: int
    """For each parameter."""
    rounds: int
    """Of growing and pruning."""
    final_steps: int
    final_points: int
    spline_rounds: int
    models: int
    """Reweighted problems for each power, in Lp and Linf."""
    worthwhile: float = 0.5
    """The last refinement goes on past its steps while its rounds take this share off the squared error."""
    restarts: int = 0
    """Searches from random neurons, as rivals to the one from the last stage."""


EFFORTS = {
    "quick": Effort(0.25, 3, 1, 4, 8, 1, 4, 16, 6, 3),
    "standard": Effort(0.35, 7, 2, 4, 8, 1, 8, 32, 16, 6),
    "thorough": Effort(0.5, 10, 5, 8, 40, 6, 32, 128, 40, 20, 0.01),
}
_SMALL_GROWTH = 0.15
_CHEAP_PARAMETERS, _RESTARTS_FROM = 200, 8


def effort_of(problem: Problem, width: int, before: int = 0) -> Effort:
    """For a stage that grows from `before` neurons to `width`."""
    effort = EFFORTS[problem.request.effort]
    if problem.request.effort == "standard":
        effort = _for_width(effort, width, is_halfway(width, problem.max_width))
    if (growth := 1 - before / width) < _SMALL_GROWTH:
        # The neurons are already as refined as a whole stage leaves them. Only the few new ones need a search.
        halved = math.ceil(effort.final_steps / 2)
        effort = effort._replace(surplus=growth, choice=2 * effort.choice, prunings=1, rounds=1, final_steps=halved)
    elif growth < effort.surplus and not is_power_of_two(width) and not is_halfway(width, problem.max_width):
        # The budgets are for a stage that doubles the width.
        share = (growth / effort.surplus) ** 2
        steps = int(effort.final_steps * max(0.5, share))
        effort = effort._replace(surplus=growth, prunings=math.ceil(effort.prunings * share), final_steps=steps)
    if problem.dictionary.differentiability < math.inf or problem.dictionary.size:
        return effort
    # Smooth neurons go on gaining from steps long after ReLU^k neurons have settled, and often do better afresh.
    size = width * (problem.domain.dim + 1) / _CHEAP_PARAMETERS
    return effort._replace(
        search_steps=2 * effort.search_steps,
        final_steps=max(16, effort.final_steps),
        worthwhile=min(effort.worthwhile, 0.3, 0.02 * max(1, 3 * size)),
        restarts=min(3 * effort.rounds, int(effort.rounds / size)) if width >= _RESTARTS_FROM else 0,
    )


def _for_width(effort: Effort, width: int, only_leads_on: bool) -> Effort:
    """The wider a network, the further a fixed budget leaves it from the best one."""
    if width >= 64:
        effort = effort._replace(surplus=0.5, prunings=3, final_steps=12)
    if width >= 128:
        # From here steps are dear, so take them only while they pay.
        effort = effort._replace(final_steps=8, worthwhile=0.25)
    if width >= 256 and not only_leads_on:
        effort = effort._replace(choice=10, search_points=14, rounds=3, final_steps=16, worthwhile=0.15)
    return effort
