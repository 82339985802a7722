import pytest

from ridgelab_numerics.job import fit
from ridgelab_schemas.request import JobRequest


def _request(formula, domain, width, power=1, **fields):
    domain = {"box": domain} if isinstance(domain, list) else domain
    defaults = {"dictionary": {"power": power}, "barron": "off"}
    return JobRequest.model_validate(
        {"target": {"formula": formula}, "domain": domain, "width": width, **defaults, **fields}
    )


@pytest.fixture
def make_request():
    return _request


@pytest.fixture
def solve():
    """Runs a job in this process, on the GPU if there is one, and gives its final snapshot."""
    return lambda *arguments, **fields: fit(_request(*arguments, **fields))
