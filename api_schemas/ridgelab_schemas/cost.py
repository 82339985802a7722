"""The rough cost of a request, known before it runs."""

from ridgelab_schemas.model import Model
from ridgelab_schemas.request import JobRequest

_EFFORT = {"quick": 0.3, "standard": 1.0, "thorough": 5.0}
_BARRON_SECONDS = {"off": 0.0, "standard": 1.0, "thorough": 60.0}


class Cost(Model):
    cpu_seconds: float
    """On two CPU cores; good to an order of magnitude."""
    memory_bytes: int
    """Peak working memory on the device."""


def estimate_cost(request: JobRequest) -> Cost:
    dim, width = request.domain.dim, request.width
    parameters = width * (dim + 1)
    fitting = 0.05 + 1e-3 * width if dim == 1 else 0.05 + 5e-3 * parameters + 1e-8 * width**2 * parameters
    seconds = fitting * _EFFORT[request.effort] + _BARRON_SECONDS[request.barron]
    return Cost(cpu_seconds=seconds, memory_bytes=2**29 + 64 * width**2 + 2**23 * dim)
