"""Start a server, fit a Gaussian on the disc over HTTP, print its table, and stop. `make demo` runs this."""

from ridgelab import temporary_server
from ridgelab_cli.job_view import print_job

print("Starting the API, the broker and a worker...")
with temporary_server() as client:
    job = client.fit("exp(-8*(x^2+y^2))", domain={"ball": {"dim": 2, "radius": 1}}, power=2, width=64)
    print_job(job)
    print(f"\nThe network at (0, 0), where the target is 1: {job.network()([0, 0]):.5f}")
