import subprocess
import sys

import numpy as np
import pytest
from support.lab import SINE, UNDEFINED

from ridgelab import JobFailed, RequestRefused

LINE = {"domain": [(-1, 1)], "width": 8, "barron": "off"}


def test_fit_gives_a_network_that_numpy_can_call(client):
    job = client.fit("sin(pi*x)", domain=np.array([[-1, 1]]), width=np.int64(32), power=3, barron="off", progress=True)
    x = np.linspace(-0.9, 0.9, 101)
    assert job.network()(x) == pytest.approx(np.sin(np.pi * x), abs=1e-4)
    assert job.network().gradient(x)[:, 0] == pytest.approx(np.pi * np.cos(np.pi * x), abs=1e-2)
    assert job.to_pandas()["error"].tolist() == [row.error for row in job.result.history]
    assert client.submit(job.request, seed=1).request == job.request.model_copy(update={"seed": 1})


def test_failures_and_refusals_raise_with_their_cause(client):
    with pytest.raises(JobFailed, match="finite") as failure:
        client.fit(UNDEFINED)
    assert failure.value.job.state == "failed"
    with pytest.raises(RequestRefused, match=r"target\.formula") as refusal:
        client.fit("2x", **LINE)
    assert refusal.value.problem.errors[0].position == 2
    with pytest.raises(RequestRefused, match="tolerance"):
        client.fit(SINE, tolerance=float("nan"))
    with pytest.raises(RequestRefused, match="Not Found"):
        client.job("../batches")


def test_a_rerun_sweep_attaches_to_its_batch(client):
    def sweep(**options):
        return client.sweep("sin(pi*x)", {"power": range(1, 3), "seed": np.arange(2)}, **LINE, **options)

    batch = sweep().wait(progress=True)
    assert sweep().id == batch.id != sweep(fresh=True).cancel().id
    frame = batch.to_pandas(history=False)
    assert frame[["dictionary.power", "seed"]].values.tolist() == [[1, 0], [1, 1], [2, 0], [2, 1]]
    assert frame["error"].tolist() == [job.result.error for job in batch.jobs()]
    assert len(list(client.batches())) == 2


def test_long_lists_come_whole_and_a_timeout_cancels_nothing(office):
    client = office.client(office.add_user())
    batch = client.sweep(SINE, {"seed": range(450)}, labels={"run": "a=b"})
    assert [job.request.seed for job in batch.jobs()] == list(range(450))
    assert len(list(client.jobs(labels={"run": "a=b"}))) == 450
    with pytest.raises(TimeoutError):
        batch.wait(timeout=0.1)
    assert batch.counts.queued == 450


@pytest.mark.parametrize(
    ("statement", "heavy"),
    [
        ("import ridgelab, ridgelab_cli.main", {"httpx", "numpy", "pydantic", "rich"}),
        (
            "import ridgelab.client, ridgelab_cli.reports",
            {"celery", "fastapi", "pandas", "scipy", "sqlalchemy", "torch"},
        ),
        ("import ridgelab_service.main, ridgelab_worker.main, ridgelab_cli.server.launch", {"scipy", "torch"}),
    ],
)
def test_imports_stay_light(statement, heavy):
    modules = subprocess.check_output([sys.executable, "-c", f"{statement}, sys; print(*sys.modules)"], text=True)
    assert not heavy & set(modules.split())
