"""A job on the server, and what can be done with it."""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from ridgelab.errors import RidgelabError
from ridgelab.figure import FilePath
from ridgelab.handle import Handle
from ridgelab.progress import Standing
from ridgelab.transport import parse
from ridgelab_schemas import job
from ridgelab_schemas.barron import NormKind
from ridgelab_schemas.evaluation import Evaluation, Nodes
from ridgelab_schemas.mesh import Mesh
from ridgelab_schemas.network import ExportForm, Network
from ridgelab_schemas.sparse import Array

FileForm = Literal["json", ExportForm]


class Job(job.Job, Handle):
    _collection: ClassVar[str] = "/v1/jobs"

    def network(self, width: int | None = None) -> Network:
        """The best network, or that of a row of the history. Call it on NumPy arrays; it has a `gradient` too."""
        # Strictly, since a field that this client does not know might change the network's values.
        return Network.model_validate_json(self.read("network", width=width))

    def export(self, path: FilePath, form: FileForm | None = None, width: int | None = None) -> Path:
        """Save the network. By default the name's ending gives the form: .json, .onnx, .py, _torch.py or .c."""
        path = Path(path)
        chosen = form or ("torch.py" if path.name.endswith(("_torch.py", ".torch.py")) else path.suffix[1:].lower())
        if chosen not in get_args(FileForm):
            raise RidgelabError(f"There is no form `{chosen}`. End the name in .json, .onnx, .py, _torch.py or .c.")
        name = "network" if chosen == "json" else f"network.{chosen}"
        path.write_bytes(self.read(name, width=width))
        return path

    def evaluate(self, points: ArrayLike, gradient: bool = False, width: int | None = None) -> Evaluation:
        """Values at a list of points, by the server, which also says which of them lie `outside` the domain."""
        if hasattr(points, "columns"):
            points = self.network(width).coordinates(points)
        body = {"points": points, "gradient": gradient}
        return parse(Evaluation, self._transport.post(f"{self._path}/evaluate", body, width=width))

    def nodes(self, width: int | None = None) -> tuple[Array, Array]:
        """A 1-D ReLU network as a finite element function: its nodes and its values there, as for `numpy.interp`."""
        found = parse(Nodes, self._transport.get(f"{self._path}/nodes", width=width))
        return np.array(found.nodes), np.array(found.values)

    def mesh(self) -> Mesh:
        """The target's mesh. `request` holds only a summary of a large one."""
        return parse(Mesh, self._transport.get(f"{self._path}/mesh"))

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

    @property
    def headline(self) -> str:
        outcome = f", width {self.result.width}, error {self.result.error:.3e}" if self.result else ""
        return f"Job {self.id} {self.state}{outcome}"

    def _remarks(self) -> list[str]:
        if self.problem:
            return [self.problem.detail]
        return [warning.message for warning in self.result.warnings] if self.result else []

    def _standing(self) -> Standing:
        if self.state == "queued" or self.progress is None:
            return Standing(0, f"queued, number {self.position} in line" if self.position else self.state)
        error = "" if self.progress.error is None else f", error {self.progress.error:.2e}"
        return Standing(self.progress.fraction, f"{self.progress.phase}, width {self.progress.width}{error}")
