"""A job's networks and certificates, served as they were stored."""

from fastapi import APIRouter, Response

from ridgelab_schemas.barron import Certificate
from ridgelab_schemas.network import Network
from ridgelab_schemas.problem import Refusal
from ridgelab_service.backend import Caller, Shared
from ridgelab_service.queries import NormQuery, WidthQuery
from ridgelab_store import artifacts, jobs
from ridgelab_store.artifact_names import certificate_name, network_name

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["results"])


def _result(row: jobs.JobRow) -> jobs.Document:
    result: jobs.Document | None = jobs.document(row)["result"]
    if result is None:
        raise Refusal("not_available", f"The job has no result: its state is `{row.state}`.")
    return result


@router.get("/network", response_model=Network)
def get_network(backend: Shared, user: Caller, job_id: str, query: WidthQuery) -> Response:
    """The best network so far, or that of a row of the history. 409 before there is one."""
    with backend.database.read() as connection:
        row = jobs.find(connection, user, job_id)
        result = _result(row)
        width = result["width"] if query.width is None else query.width
        widths = sorted({result["width"], *(stage["width"] for stage in result["history"])} - {0})
        network = artifacts.read(connection, row.number, network_name(width)) if width in widths else None
    if network is None:
        cause = (
            f"The job has networks of widths {', '.join(map(str, widths))} only."
            if widths
            else "Width 0 has no network."
        )
        raise Refusal("not_available", cause)
    return Response(network, media_type="application/json")


@router.get("/certificate", response_model=Certificate)
def get_certificate(backend: Shared, user: Caller, job_id: str, query: NormQuery) -> Response:
    """Points and weights from which anyone can recompute a Barron norm's `lower`."""
    with backend.database.read() as connection:
        row = jobs.find(connection, user, job_id)
        _result(row)
        certificate = artifacts.read(connection, row.number, certificate_name(query.norm))
    if certificate is None:
        raise Refusal("not_available", f"The job has no certificate for `{query.norm}`. See its result's `barron`.")
    return Response(certificate, media_type="application/json")
