import pytest
from support.lab import Lab
from support.servers import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A server with a warm worker and the short lane. Tests share it, each as a user of its own."""
    with Lab(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A server with no workers, where jobs stay queued."""
    with Lab(tmp_path_factory.mktemp("office"), workers=0) as server:
        yield server


@pytest.fixture
def client(lab):
    with lab.client(lab.add_user()) as own:
        yield own


@pytest.fixture
def hold(tmp_path):
    """Labels that make a job stop after width 4 for as long as `hold.file` exists."""

    class Hold(dict):
        file = tmp_path / "hold"

    Hold.file.touch()
    yield Hold(hold=str(Hold.file))
    Hold.file.unlink(missing_ok=True)
