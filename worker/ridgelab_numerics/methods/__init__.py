"""A method takes the network of the last stage to a larger width. The ladder and all measuring belong to the caller."""

from collections.abc import Callable

from ridgelab_numerics.methods.auto import grow_and_refine
from ridgelab_numerics.methods.oga import orthogonal_greedy
from ridgelab_numerics.methods.stage import Stage
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.request import MethodName

Method = Callable[[Problem, Shallow | None, int], Stage]

METHODS: dict[MethodName, Method] = {"auto": grow_and_refine, "oga": orthogonal_greedy}
