import subprocess
import sys

import pytest
from support.lab import SINE, Lab
from support.servers import program, until


@pytest.mark.parametrize("broker", ["redis", "files"])
def test_jobs_run_on_either_broker_in_a_home_with_an_awkward_name(broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("b") / "a b?%41é"
    folder.mkdir()
    lab = Lab(folder, workers=0, short_lane=False)
    if broker == "files":
        lab.environment["PATH"] = str(folder)
    else:
        program("redis-server")
    with lab:
        assert ("no redis-server" if broker == "files" else "a private redis-server") in lab.log.read_text()
        batch = lab.client().sweep(SINE, {"seed": range(10)})
        with subprocess.Popen([sys.executable, "-m", "ridgelab_cli", "worker"], env=lab.environment) as worker:
            try:
                assert batch.wait(90).counts.succeeded == 10
                assert lab.client().fit(SINE).attempts == 1
            finally:
                worker.terminate()
        assert worker.returncode == 0
        assert lab.client().status().workers == []


def test_jobs_are_accepted_while_the_broker_hangs(tmp_path):
    program("redis-server")
    with Lab(tmp_path, short_lane=False) as lab:
        [redis] = lab.processes("redis-server")
        redis.suspend()
        job = lab.client().submit(SINE)
        until(lambda: not lab.client().status().broker_reachable)
        redis.resume()
        assert job.wait(90).state == "succeeded"
