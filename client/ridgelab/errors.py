"""What the client raises."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ridgelab.job import Job
    from ridgelab_schemas.problem import Problem


class RidgelabError(Exception):
    """The base of them all."""


class ServerUnreachable(RidgelabError):
    """No server answered, even after retries."""


class RequestRefused(RidgelabError):
    """The server said no. `problem.code` says why, and `problem.errors` names the fields."""

    def __init__(self, problem: "Problem") -> None:
        super().__init__(problem.detail)
        self.problem = problem


class JobFailed(RidgelabError):
    """A job that `fit` waited for failed or was cancelled."""

    def __init__(self, job: "Job") -> None:
        super().__init__(f"{job.id} failed: {job.problem.detail}" if job.problem else f"{job.id} was {job.state}.")
        self.job = job
