"""Passes over many rows, shared between a CPU's cores.

torch's own threads meet after every operation, and on a block that fits a cache that costs about what it saves. Here
each thread takes a shard of the blocks through a whole pass alone.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import LibController, ThreadpoolController

Shard = TypeVar("Shard")
Outcome = TypeVar("Outcome")

# Heuristics: the operations that pay for waking a thread, and what evaluating an entry costs, in operations.
_LEAST_WORK, _WORK_PER_ENTRY = 20_000_000, 100
# Past this a Gram matrix for each shard would take too much memory, and torch's threads have enough to do.
WIDEST_SHARD = 1100


def shard_count(device: torch.device, rows: int, columns: int) -> int:
    """From the sizes and the number of threads alone, so that results repeat."""
    if device.type != "cpu" or columns > WIDEST_SHARD:
        return 1
    return max(1, min(torch.get_num_threads(), rows * columns * (columns + _WORK_PER_ENTRY) // _LEAST_WORK))


def in_shards(work: Callable[[Shard], Outcome], shards: Sequence[Shard]) -> list[Outcome]:
    if len(shards) == 1:
        return [work(shards[0])]
    threads, is_inference = torch.get_num_threads(), torch.is_inference_mode_enabled()

    def alone(shard: Shard) -> Outcome:
        torch.set_num_threads(1)
        with torch.inference_mode(is_inference):
            return work(shard)

    with one_blas_thread():
        futures = [_threads(os.getpid()).submit(alone, shard) for shard in shards[1:]]
        try:
            first = alone(shards[0])
            # On a busy machine, do not wait for a thread that has yet to start.
            others = zip(futures, shards[1:], strict=True)
            return [first, *(alone(shard) if future.cancel() else future.result() for future, shard in others)]
        finally:
            # After a failure some may still be at work.
            wait([future for future in futures if not future.cancel()])
            torch.set_num_threads(threads)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For NumPy's products. threadpoolctl's own `limit` takes as long as a small one."""
    others = [(library, threads) for library in _blas() if (threads := library.get_num_threads()) != 1]
    try:
        for library, _ in others:
            library.set_num_threads(1)
        yield
    finally:
        for library, threads in others:
            library.set_num_threads(threads)


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """For each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "shard")


@cache
def _blas() -> list[LibController]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
