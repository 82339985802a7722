"""On the PYTHONPATH of test servers: it wraps the real numerics in each runner, and makes labelled jobs misbehave."""

import os
import signal
import sys
import time


def strike(kind):
    import torch

    if kind == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    elif kind == "bug":
        raise ZeroDivisionError("sabotage")
    elif kind == "device_fault":
        raise torch.OutOfMemoryError("sabotage")
    elif kind == "cuda_assertion":
        torch.zeros(1, device="cuda")[torch.tensor([9], device="cuda")].item()
    elif kind == "cuda_memory":
        torch.empty(2**43, dtype=torch.uint8, device="cuda")
    elif kind == "cuda_ballast":
        return torch.ones(2**32, dtype=torch.uint8, device="cuda")
    return None


def wrap(run_job):
    def sabotaged(request, *arguments, **options):
        labels = request.labels
        ballast = strike(labels.get("sabotage")) if os.path.exists(labels.get("while", "/")) else None
        for event in run_job(request, *arguments, **options):
            width = event.result.width if hasattr(event, "result") else None
            if width and "trace" in labels:
                with open(labels["trace"], "a") as trace:
                    print(width, file=trace)
            yield event
            time.sleep(float(labels.get("pause", 0)) if width else 0)
            while (width or 0) >= 4 and os.path.exists(labels.get("hold", "")):
                time.sleep(0.02)
        del ballast

    return sabotaged


if "ridgelab_worker.compute" in sys.orig_argv:
    from ridgelab_numerics import job

    job.run_job = wrap(job.run_job)
