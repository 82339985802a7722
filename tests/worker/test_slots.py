import os

import pytest

from ridgelab_schemas.problem import Refusal
from ridgelab_store.settings import Settings
from ridgelab_worker.slots import Device, find_devices, plan_slots

GPUS = [Device("gpu0", 80 * 10**9, "GPU-a"), Device("gpu1", 40 * 10**9, "GPU-b")]
NVIDIA_SMI = """#!/bin/sh
case "$3" in
  "") printf '0, NVIDIA H100, 81559, GPU-a\\n1, NVIDIA GB10, [N/A], GPU-b\\n' ;;
  --id=0) echo '0, NVIDIA H100, 81559, GPU-a' ;;
  *) echo 'No devices were found'; exit 6 ;;
esac
"""


@pytest.fixture(autouse=True)
def driver(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text(NVIDIA_SMI)
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_the_choice_of_gpus(monkeypatch):
    assert [device.gpu_uuid for device in find_devices(None)] == ["GPU-a", "GPU-b"]
    assert find_devices("0") == [Device("gpu0 NVIDIA H100", 81559 * 2**20, "GPU-a")]
    assert [device.name for device in find_devices("none")] == ["cpu"]
    with pytest.raises(Refusal, match="No devices were found"):
        find_devices("7")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert find_devices(None) == find_devices("0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    assert find_devices(None) == find_devices("none")


def test_one_worker_for_each_gpu_and_one_lane():
    slots = plan_slots(GPUS, Settings())
    assert [(slot.gpu_uuid, slot.worker.lane) for slot in slots] == [
        ("GPU-a", "general"),
        ("GPU-b", "general"),
        ("GPU-b", "short"),
    ]
    assert len({slot.worker.name for slot in slots + plan_slots(GPUS, Settings())}) == 6


def test_slots_share_a_device_s_memory_under_the_cap():
    slots = plan_slots(GPUS, Settings(slots_per_device=2, memory_limit="20GB", short_lane=False))
    assert [slot.worker.memory_bytes / 10**9 for slot in slots] == [20, 17, 20, 17]
