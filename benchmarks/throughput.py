"""The Gabor target at width 512, and a batch of narrow jobs: `python benchmarks/throughput.py [WORKERS]`.

The targets are an H100's, so a CPU only prints its figures.
"""

import sys
import time

from accuracy import verdict
from cases import TUNED

import ridgelab

GABOR, JOBS = TUNED[0].request, 200


def main(client: ridgelab.Client) -> bool:
    result = client.fit(GABOR | {"width": 512, "tolerance": 1.5e-3}, progress=False).result
    seconds, device = result.history[-1].seconds, result.provenance.device
    print(f"Gabor on {device}: {result.error:.2e} at width {result.width} in {seconds:.2f} s")
    start = time.perf_counter()
    batch = client.sweep(GABOR | {"width": 64}, {"seed": range(JOBS)}).wait(progress=False)
    rate = batch.counts.succeeded / (time.perf_counter() - start)
    print(f"Width 64 in 2-D: {rate:.1f} jobs a second")
    if device == "cpu":
        return True
    is_soon = verdict("seconds to 1.5e-3", seconds if result.error <= 1.5e-3 else float("inf"), 0.25, at_most=True)
    return is_soon & verdict("jobs a second", rate, 40)


if __name__ == "__main__":
    with ridgelab.temporary_server(workers=int(sys.argv[1]) if sys.argv[1:] else None) as client:
        sys.exit(not main(client))
