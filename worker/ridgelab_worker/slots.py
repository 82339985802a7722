"""Which workers a machine should run, from its devices and the settings."""

import logging
import os
import secrets
import shutil
import socket
import subprocess
from dataclasses import dataclass

import psutil

from ridgelab_schemas.problem import Refusal
from ridgelab_schemas.status import Lane
from ridgelab_store.settings import Settings
from ridgelab_store.workers import Worker

# The rest is for CUDA contexts, the short lane and the operating system.
_USABLE_SHARE = 0.85
_SHORT_LANE_BYTES = 2 * 2**30

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Device:
    name: str
    memory_bytes: int
    gpu_uuid: str = ""


@dataclass(frozen=True)
class Slot:
    worker: Worker
    gpu_uuid: str
    """Empty for the CPU."""


def find_devices(gpus: str | None) -> list[Device]:
    """The chosen GPUs, or else the CPU. Asking the driver, not torch, takes no time and no GPU memory."""
    cpu = Device("cpu", psutil.virtual_memory().total)
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES") if gpus is None else gpus
    if chosen in ("", "-1", "none") or (gpus is None and not shutil.which("nvidia-smi")):
        return [cpu]
    command = ["nvidia-smi", "--query-gpu=index,name,memory.total,uuid", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.check_output([*command, *([f"--id={chosen}"] if chosen else [])], text=True, timeout=60)
    except (OSError, subprocess.SubprocessError) as error:
        cause = (getattr(error, "output", None) or str(error)).strip()
        if gpus is None:
            log.warning("nvidia-smi found no GPU, so jobs run on the CPU", extra={"cause": cause})
            return [cpu]
        remedy = "Set RIDGELAB_GPUS to indices that nvidia-smi lists, or to `none` for the CPU."
        raise Refusal("no_gpu", f"nvidia-smi could not list the GPUs: {cause}\n{remedy}") from None
    return [
        # A GPU that shares the host's memory reports none of its own.
        Device(f"gpu{index} {name}", int(mebibytes) * 2**20 if mebibytes.isdigit() else cpu.memory_bytes, uuid)
        for index, name, mebibytes, uuid in (line.split(", ") for line in listing.splitlines())
    ]


def plan_slots(devices: list[Device], settings: Settings, count: int | None = None) -> list[Slot]:
    """`count` general workers dealt out over the devices, and one for the short lane."""
    count = len(devices) * settings.slots_per_device if count is None else count
    homes = [devices[index % len(devices)] for index in range(count)]
    prefix = f"{socket.gethostname()}-{secrets.token_hex(3)}"

    def slot(name: object, device: Device, lane: Lane) -> Slot:
        memory = min(
            settings.memory_limit or device.memory_bytes, device.memory_bytes * _USABLE_SHARE / homes.count(device)
        )
        memory = min(memory, _SHORT_LANE_BYTES) if lane == "short" else memory
        return Slot(Worker(f"{prefix}/{name}", device.name, lane, int(memory)), device.gpu_uuid)

    general = [slot(index, device, "general") for index, device in enumerate(homes)]
    return [*general, slot("short", homes[-1], "short")] if homes and settings.short_lane else general
