"""A job on the server, and what can be done with it."""

from typing import Any, ClassVar, Self

from ridgelab.handle import Handle
from ridgelab.progress import Standing
from ridgelab_schemas import job
from ridgelab_schemas.barron import NormKind
from ridgelab_schemas.network import Network


class Job(job.Job, Handle):
    _collection: ClassVar[str] = "/v1/jobs"

    def network(self, width: int | None = None) -> Network:
        """The best network, or that of a row of the history. Call it on NumPy arrays; it has a `gradient` too."""
        # Strictly, since a field that this client does not know might change the network's values.
        return Network.model_validate_json(self._transport.get(f"{self._path}/network", width=width).content)

    def certificate(self, norm: NormKind = "variation_seminorm") -> dict[str, Any]:
        """Points and weights from which that norm's `lower` can be recomputed."""
        certificate: dict[str, Any] = self._transport.get(f"{self._path}/certificate", norm=norm).json()
        return certificate

    def retry(self) -> Self:
        """Queue it again if it failed or was cancelled."""
        return self._update(self._transport.post(f"{self._path}/retry"))

    def continue_to(
        self,
        width: int,
        tolerance: float | None = None,
        relative_tolerance: float | None = None,
        time_limit: float | None = None,
    ) -> Self:
        """Submit a new job that goes on from this one's last stage."""
        body = {
            "width": width,
            "tolerance": tolerance,
            "relative_tolerance": relative_tolerance,
            "time_limit": time_limit,
        }
        return self.received(self._transport, self._transport.post(f"{self._path}/continue", body))

    def __repr__(self) -> str:
        outcome = f", width {self.result.width}, error {self.result.error:.3e}" if self.result else ""
        return f"<Job {self.id} {self.state}{outcome}>"

    __str__ = __repr__

    def _standing(self) -> Standing:
        if self.state == "queued" or self.progress is None:
            return Standing(0, f"queued, number {self.position} in line" if self.position else self.state)
        error = "" if self.progress.error is None else f", error {self.progress.error:.2e}"
        return Standing(self.progress.fraction, f"{self.progress.phase}, width {self.progress.width}{error}")
