"""What the service adds to a job's time, how fast it accepts a sweep, and how long a colleague then waits.

Give a PostgreSQL URL of an empty database to measure that in place of SQLite.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from ridgelab import Client
from ridgelab.local import LocalServer

TRIVIAL = {"target": {"formula": "sin(pi*x)"}, "domain": {"box": [[-1, 1]]}, "width": 8, "barron": "off"}
PLANE = TRIVIAL | {"target": {"formula": "exp(-8*(x^2+y^2))"}, "domain": {"box": [[-1, 1], [-1, 1]]}}
SWEEPS = {
    "grid of trivial jobs": (TRIVIAL, {"seed": range(10_000)}),
    "list of different formulas": (
        [PLANE | {"target": {"formula": f"exp(-{n / 1000}*(x^2+y^2))"}, "width": 64} for n in range(10_000)],
        None,
    ),
    "grid of long jobs": (PLANE | {"width": 4096, "effort": "thorough"}, {"seed": range(10_000)}),
}


def timed(action, *arguments, **options):
    began = time.perf_counter()
    outcome = action(*arguments, **options)
    return time.perf_counter() - began, outcome


def report(name, value, limit, unit):
    print(f"{name:<72}{value:8.2f} {unit:<3} (target {limit} {unit}){'' if value <= limit else '  MISSED'}", flush=True)
    return value <= limit


def await_idle(admin: Client):
    while any(worker.state != "idle" for worker in admin.status().workers):
        time.sleep(0.1)


def overheads(client: Client):
    """Overhead is all the time that a job spends outside the runner process, where the numerics are."""
    runs = [timed(client.fit, TRIVIAL, progress=False) for _ in range(105)][5:]
    yield report("A trivial job, POST to result, median of 100", 1000 * median(wall for wall, _ in runs), 150, "ms")
    whole = median(wall - job.device_seconds for wall, job in runs)
    print(f"  outside the runner, with the client and both HTTP requests: {1000 * whole:.1f} ms")
    queue = median((job.finished_at - job.created_at).total_seconds() - job.device_seconds for _, job in runs)
    yield report("  queue overhead, from its row's insertion to its end", 1000 * queue, 15, "ms")
    wall, batch = timed(lambda: client.sweep(TRIVIAL, {"seed": range(200)}).wait(progress=False))
    running = sum(job.device_seconds for job in batch.jobs())
    yield report(
        "Queue overhead a job, in a batch of 200, POST to the last result", 1000 * (wall - running) / 200, 15, "ms"
    )


def sharing(admin: Client, colleague: Client):
    for name, sweep in SWEEPS.items():
        await_idle(admin)
        wall, batch = timed(admin.sweep, *sweep)
        yield report(f"10,000 jobs accepted: {name}", wall, 3, "s")
        waits = [timed(colleague.fit, TRIVIAL, progress=False)[0] for _ in range(10)]
        yield report("  a second user's small job behind them, worst of 10", max(waits), 2, "s")
        batch.cancel()
        time.sleep(1)


def start_up():
    for name, arguments in {
        "import ridgelab": ["-c", "import ridgelab"],
        "ridgelab --help": ["-m", "ridgelab_cli", "-h"],
    }.items():
        walls = [timed(subprocess.check_output, [sys.executable, *arguments])[0] for _ in range(5)]
        yield report(name, median(walls), 0.5, "s")


def main(url=""):
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder), database_url=url) as server:
        add_user = [sys.executable, "-m", "ridgelab_cli", "users", "add", "colleague"]
        token = subprocess.run(add_user, env=server.environment, check=True, capture_output=True, text=True).stdout
        met = [*start_up(), *overheads(server.client()), *sharing(server.client(), server.client(token))]
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*sys.argv[1:])
