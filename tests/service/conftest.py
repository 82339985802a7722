import pytest


@pytest.fixture
def api(office):
    """A new user of the server that runs nothing."""
    with office.http() as http:
        yield http


@pytest.fixture
def live(lab):
    """A new user of the server that runs jobs."""
    with lab.http() as http:
        yield http
