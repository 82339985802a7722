"""The choice of device, and the process-wide settings that go with it."""

import os

import torch


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def use_all_cores(threads: int | None = None) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    torch.set_num_threads(threads or cores or 1)


def cap_memory(device: torch.device, limit: int) -> None:
    """Make allocations on a GPU fail beyond `limit` bytes. The CPU has no such cap."""
    if device.type == "cuda":
        total = torch.cuda.get_device_properties(device).total_memory
        torch.cuda.set_per_process_memory_fraction(min(1.0, limit / total), device.index)


def is_device_fault(error: BaseException) -> bool:
    """After one of these the process's CUDA context cannot be trusted."""
    faults = (torch.OutOfMemoryError, torch.AcceleratorError, MemoryError)
    return isinstance(error, faults) or (isinstance(error, RuntimeError) and "CUDA error" in str(error))


def block_rows(device: torch.device, columns: int) -> int:
    """Rows to a block: cache-sized on a CPU, launch-hiding on a GPU. Never from free memory, so results repeat."""
    return max(2048, 2**24 // columns) if device.type == "cuda" else max(512, 2**18 // columns)
