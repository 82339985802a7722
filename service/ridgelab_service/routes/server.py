"""The server's own state: health for anyone, status and metrics for the admin."""

from importlib.metadata import version

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ridgelab_schemas.status import Health, Status
from ridgelab_service.backend import Shared, require_admin
from ridgelab_service.metrics import StatusCollector
from ridgelab_store import status

router = APIRouter(tags=["server"])

VERSION = version("ridgelab")


@router.get("/v1/health")
def get_health(backend: Shared) -> Health:
    """200 once jobs can be accepted, which takes the database alone."""
    with backend.database.read() as connection:
        status.running_count(connection)
    return Health(version=VERSION)


@router.get("/v1/status", dependencies=[Depends(require_admin)])
def get_status(backend: Shared) -> Status:
    """Workers, devices, the queue and each user's use."""
    with backend.database.read() as connection:
        return status.status(connection, backend.broker.reachable)


@router.get("/metrics", dependencies=[Depends(require_admin)], response_class=PlainTextResponse)
def get_metrics(backend: Shared) -> Response:
    """The status, for Prometheus."""
    return Response(generate_latest(StatusCollector(get_status(backend))), media_type=CONTENT_TYPE_LATEST)
