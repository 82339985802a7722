"""On a real GPU. These need no Redis, and skip without CUDA."""

import pytest
import torch
from support.lab import SINE, Lab, essence
from support.servers import until

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

PLANE = SINE | {"target": {"formula": "exp(-x^2-2*y^2)"}, "domain": {"cube": {"dim": 2}}}
GIB = 2**30


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    gpu = f"GPU-{torch.cuda.get_device_properties(0).uuid}"
    with Lab(tmp_path_factory.mktemp("gpu"), gpus=gpu, short_lane=False) as server:
        yield server


def free_memory():
    return torch.cuda.mem_get_info(0)[0]


def test_the_gpu_is_found_and_used_by_default(tmp_path):
    with Lab(tmp_path, gpus="") as lab:
        general = [worker for worker in lab.client().status().workers if worker.lane == "general"]
        assert len(general) == torch.cuda.device_count()
        assert lab.client().fit(PLANE).result.provenance.device == torch.cuda.get_device_name(0)


@pytest.mark.parametrize(("fault", "words"), [("cuda_assertion", "assert"), ("cuda_memory", "out of memory")])
def test_the_job_after_a_device_fault_succeeds(client, fault, words):
    before, broken, after = client.sweep([PLANE, PLANE | {"labels": {"sabotage": fault}}, PLANE]).wait().jobs()
    assert (broken.state, broken.attempts) == ("failed", 3)
    assert words in broken.problem.detail
    assert essence(after) == essence(before)


def test_a_cancelled_job_s_memory_is_freed(client, hold):
    client.fit(PLANE)
    idle = free_memory()
    job = client.submit(PLANE, labels=hold | {"sabotage": "cuda_ballast"})
    until(lambda: job.refresh().result)
    assert free_memory() < idle - 3 * GIB
    job.cancel()
    client.fit(PLANE)
    assert free_memory() > idle - GIB / 2


def test_the_memory_cap_holds(tmp_path):
    with Lab(tmp_path, gpus="", memory_limit="2GiB", short_lane=False) as lab:
        assert "out of memory" in lab.client().submit(PLANE, labels={"sabotage": "cuda_ballast"}).wait().problem.detail
