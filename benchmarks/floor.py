"""The refinement's rate as a share of the device's own matrix product, timed in the same run.

Only needed operations count: one triangle of each symmetric product, each Cholesky factor, and the thin products.
"""

import sys
import time
from collections import Counter
from unittest.mock import patch

import torch
from accuracy import verdict
from cases import TUNED

from ridgelab_numerics.device import default_device, use_all_cores
from ridgelab_numerics.methods.effort import effort_of
from ridgelab_numerics.methods.stage import point_count
from ridgelab_numerics.problem import pose
from ridgelab_numerics.solver import factoring, projection
from ridgelab_numerics.solver.refinement import Refiner
from ridgelab_numerics.solver.sample import draw_sample
from ridgelab_numerics.training import Training
from ridgelab_schemas.request import JobRequest

DEVICE = default_device()
WIDTH = 1024 if DEVICE.type == "cuda" else 256
TARGET = 0.6


def seconds_of(work) -> float:
    torch.get_device_module(DEVICE).synchronize()
    start = time.perf_counter()
    work()
    torch.get_device_module(DEVICE).synchronize()
    return time.perf_counter() - start


def product_rate(dtype: torch.dtype) -> float:
    size = 8 * WIDTH
    left, right = torch.randn(2, size, size, dtype=dtype, device=DEVICE)
    return 2 * size**3 / min(seconds_of(lambda: left @ right) for _ in range(5))


def needed_operations(work, dim: int) -> Counter:
    """By dtype."""
    done, gram, cholesky, passes_over = [], factoring.gram, torch.linalg.cholesky_ex, projection.passes_over

    def counted(blocks):
        for block in blocks:
            done.append({block.dtype: block.shape[0] * block.shape[1] * (block.shape[1] + 1)})
            yield block

    def counting_cholesky(matrix):
        done.append({matrix.dtype: len(matrix) ** 3 / 3})
        return cholesky(matrix)

    def counting_passes(sample, neurons, blur):
        # The arguments, the residual and the gradient.
        done.append({neurons.dtype: 2 * len(sample) * len(neurons) * (2 * (dim + 1) + 1)})
        return passes_over(sample, neurons, blur)

    with (
        patch.object(factoring, "gram", lambda blocks: gram(counted(blocks))),
        patch.object(torch.linalg, "cholesky_ex", counting_cholesky),
        patch.object(projection, "passes_over", counting_passes),
    ):
        work()
    return sum(map(Counter, done), Counter())


@torch.inference_mode()
def share_of_the_floor(case, rates: dict) -> float:
    """For the last refinement of a stage, from a network that `quick` has grown."""
    problem = pose(JobRequest.model_validate(case.request | {"width": WIDTH}), DEVICE)
    training = Training(pose(problem.request.model_copy(update={"effort": "quick"}), DEVICE), None)
    while not training.stopped:
        training.advance()
    neurons, count = training.network.neurons, effort_of(problem, WIDTH).final_points * WIDTH * (case.dim + 1)
    fit = projection.project_roughly(
        draw_sample(problem, point_count(problem, count), neurons, problem.random(1)), neurons
    )

    def refine():
        Refiner.at_width(WIDTH, case.dim).refine(fit, 8)

    counts, seconds = needed_operations(refine, case.dim), min(seconds_of(refine) for _ in range(3))
    share = sum(count / rates[dtype] for dtype, count in counts.items()) / seconds
    work = f"{counts.total() / 1e9:6.1f} GFLOP in {seconds:.2f} s"
    print(f"{case.name:9} d={case.dim:<2} k={case.power}  {work}  {share:.0%}")
    return share


if __name__ == "__main__":
    use_all_cores()
    rates = {dtype: product_rate(dtype) for dtype in (torch.float32, torch.float64)}
    print("Matrix product, GFLOP/s:", *(f"{rate / 1e9:.0f} in {dtype}" for dtype, rate in rates.items()))
    sys.exit(not verdict(f"least share at width {WIDTH}", min(share_of_the_floor(c, rates) for c in TUNED), TARGET))
