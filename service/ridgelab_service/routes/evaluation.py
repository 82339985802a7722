"""What is computed from a job's network: its values, its nodes, and the files to take away."""

from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from ridgelab_schemas.evaluation import Evaluation, Nodes, Points
from ridgelab_schemas.network import ExportForm
from ridgelab_service.backend import Caller, Shared
from ridgelab_service.bodies import JsonBody, documented
from ridgelab_service.job_parts import read_mesh, read_network
from ridgelab_service.offloading import Offloader
from ridgelab_service.queries import WidthQuery
from ridgelab_service.stored_network import StoredNetwork
from ridgelab_store import jobs

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["results"])

_REMEDY = "Ask for less at a time, or download the network and compute on your own machine."
_EXAMPLES = {"Three points in one dimension": {"points": [[0.0], [0.5], [2.0]], "gradient": True}}
_EXPORTS: dict[ExportForm, tuple[str, str, str]] = {
    "onnx": ("network.onnx", "application/octet-stream", "The network as an ONNX model, in float64."),
    "py": ("network.py", "text/plain", "The network as Python source that needs NumPy alone."),
    "torch.py": ("network_torch.py", "text/plain", "The network as the source of a torch module."),
    "c": ("network.c", "text/plain", "The network as C source that needs the standard library alone."),
}


@cache
def _offloader() -> Offloader:
    return Offloader(_REMEDY)


class _Chosen:
    """The network that a request is about."""

    def __init__(self, backend: Shared, user: Caller, job_id: str, query: WidthQuery) -> None:
        self._backend, self._user, self._job_id, self._width = backend, user, job_id, query.width

    async def compute(self, method: Callable[..., bytes], *arguments: Any) -> bytes:
        return await _offloader().run(self._user.id, lambda: partial(method, self._read(), *arguments))

    def _read(self) -> StoredNetwork:
        with self._backend.database.read() as connection:
            row = jobs.find(connection, self._user, self._job_id)
            request = jobs.document(row)["request"]
            domain = request.get("domain") or request["target"].get("sampled_on")
            return StoredNetwork(read_network(connection, row, self._width), domain, read_mesh(connection, row))


Chosen = Annotated[_Chosen, Depends()]


@router.post("/evaluate", response_model=Evaluation, openapi_extra=documented(Points, _EXAMPLES))
async def evaluate_network(network: Chosen, body: JsonBody) -> Response:
    """The network's values at your points, and which of them lie outside the domain."""
    return Response(await network.compute(StoredNetwork.evaluate, body), media_type="application/json")


@router.get("/nodes", response_model=Nodes)
async def get_nodes(network: Chosen) -> Response:
    """A ReLU network of one variable as a finite element function."""
    return Response(await network.compute(StoredNetwork.nodes), media_type="application/json")


def _add_export(form: ExportForm, file_name: str, media_type: str, description: str) -> None:
    @router.get(
        f"/network.{form}",
        name=f"export_{form.replace('.', '_')}",
        description=description,
        response_class=Response,
        responses={200: {"content": {media_type: {}}}},
    )
    async def export_network(network: Chosen) -> Response:
        headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
        return Response(await network.compute(StoredNetwork.export, form), headers=headers, media_type=media_type)


for _form, _file in _EXPORTS.items():
    _add_export(_form, *_file)
