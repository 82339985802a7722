"""The widths that a job passes through."""

import math

# Heuristics: narrow stages cost mostly overhead, and a stage should be worth its fixed costs.
_DOUBLING_UP_TO = 32
FUNCTIONS_DOUBLE_UP_TO = 128
_LEAST_GROWTH = 1.08
_MARGIN = 1.04


def is_power_of_two(width: int) -> bool:
    return width & (width - 1) == 0


def is_halfway(width: int, limit: int) -> bool:
    """Whether a stage only leads to the next: it is no row of the history, and no job ends on it."""
    return FUNCTIONS_DOUBLE_UP_TO < width < limit and width % 3 == 0 and is_power_of_two(width // 3)


def next_width(trail: list[tuple[int, float]], limit: int, goal: float | None, halfway_stages: bool) -> int:
    """1, 2, 4, ..., 32, 48, 64, 96, ..., or less where the (width, error) pairs of `trail` promise `goal` sooner.

    Widths such as 48 and 96 are `halfway_stages`. Below `thorough`, functions take only the wide ones.
    """
    if not trail:
        return 1
    width, error = trail[-1]
    power = min(limit, 1 << width.bit_length())
    halfway = 3 << width.bit_length() >> 2
    step = halfway if halfway_stages and _DOUBLING_UP_TO <= width < halfway < power / _LEAST_GROWTH else power
    earlier = [(w, e) for w, e in trail if w <= width / 2 and e > error > 0]
    if goal and earlier:
        rate = math.log(earlier[-1][1] / error) / math.log(width / earlier[-1][0])
        growth = math.exp(min(1.0, math.log(error / goal) / rate))
        needed = math.ceil(width * max(_LEAST_GROWTH, _MARGIN * growth))
        # A miss would cost this stage and the power of two, which must be a row.
        if needed * _LEAST_GROWTH < power:
            return needed + is_halfway(needed, limit)
    return step
