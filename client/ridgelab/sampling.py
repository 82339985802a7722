"""Samples a Python function here, so that no code goes to the server."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import ValidationError

from ridgelab.errors import RidgelabError
from ridgelab.transport import encode
from ridgelab_schemas.dataset import MAX_ROWS, MIN_ROWS
from ridgelab_schemas.domain import DomainSpec
from ridgelab_schemas.model import field_errors
from ridgelab_schemas.sparse import Array

DEFAULT_SAMPLES = 4096


def draw_points(domain: Any, count: int, seed: int) -> Array:
    """A Latin hypercube in a box; independent uniform points in a ball."""
    if domain is None:
        raise RidgelabError("A function needs a `domain`, such as [(-1, 1), (0, 2)].")
    if not MIN_ROWS <= count <= MAX_ROWS:
        raise RidgelabError(f"`samples` must be from {MIN_ROWS} to {MAX_ROWS:,}.")
    try:
        region = DomainSpec.model_validate_json(encode(domain))
    except ValidationError as error:
        raise RidgelabError("\n".join(f"domain: {fault.message}" for fault in field_errors(error.errors()))) from None
    random, (low, high) = np.random.default_rng(seed), np.array(region.bounds).T
    if region.ball:
        normal = random.standard_normal((count, region.dim + 2))
        # A uniform point of the sphere, less two coordinates, is a uniform point of the ball.
        unit = (1 + normal[:, 2:] / np.linalg.norm(normal, axis=1, keepdims=True)) / 2
    else:
        strata = random.permuted(np.tile(np.arange(count), (region.dim, 1)), axis=1).T
        unit = (strata + random.random(strata.shape)) / count
    return np.asarray(low + unit * (high - low))


def coordinate_names(function: Callable[..., Any], dim: int) -> list[str] | None:
    """The function's parameters, if it takes one for each coordinate."""
    if isinstance(function, np.ufunc):
        return [f"x{axis}" for axis in range(1, dim + 1)] if function.nin == dim else None
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return ["x"] if dim == 1 else None
    needed = [p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return needed if len(needed) == dim else None


def evaluate(function: Callable[..., Any], points: Array, spread: bool, vectorized: bool) -> Any:
    """A row for each point. With `spread`, each coordinate is an argument of its own."""

    def call(argument: Array) -> Any:
        # A copy, since a function may work in place.
        own = argument.copy()
        try:
            return function(*own.T) if spread else function(own)
        except Exception as error:
            form = "an argument for each coordinate" if spread else f"one array of shape {argument.shape}"
            where = "" if vectorized else f" at {argument.tolist()}. For all points at once, set vectorized=True"
            error.add_note(f"ridgelab called the function with {form}{where}.")
            raise

    if not vectorized:
        return [call(point) for point in points]
    values = call(points)
    # A tuple holds an array for each output.
    return np.column_stack(values) if isinstance(values, tuple) else values
