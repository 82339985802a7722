"""The form for a new job, filled in from an example, a data set or an earlier job."""

from contextlib import nullcontext, suppress
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, RootModel
from pydantic_core import from_json
from sqlalchemy import Connection

from ridgelab_schemas.baselines import SERIES_TITLES, BaselineName
from ridgelab_schemas.catalogue import DICTIONARIES, METHODS, NORMS
from ridgelab_schemas.gallery import GALLERY
from ridgelab_schemas.naming import domain_name
from ridgelab_schemas.problem import Refusal
from ridgelab_service import examples
from ridgelab_service.backend import Caller, Shared
from ridgelab_service.bodies import JsonBody
from ridgelab_service.job_parts import read_mesh
from ridgelab_service.pages import form
from ridgelab_service.pages.rendering import render
from ridgelab_service.replies import json_reply
from ridgelab_store import datasets, jobs
from ridgelab_store.users import User

router = APIRouter(prefix="/view")

_LISTED_DATASETS = 50
_BLANK = {"target": {"formula": ""}}
_EXAMPLES: dict[str, Any] = examples.JOBS | {name: body for name, body in examples.BATCHES.items() if "grid" in body}
_CHOICES = {
    "axes": form.AXES,
    "baselines": {name: SERIES_TITLES[name] for name in get_args(BaselineName)},
    "dictionaries": DICTIONARIES,
    "examples": _EXAMPLES,
    "gallery": {
        name: f"{exhibit.description}: `{exhibit.formula}` on {domain_name({'domain': exhibit.domain.model_dump()})}."
        for name, exhibit in GALLERY.items()
    },
    "methods": METHODS,
    "norms": NORMS,
}


class _Start(BaseModel):
    example: str = next(iter(_EXAMPLES))
    dataset: str | None = None
    job: str | None = None


def _whole_request(connection: Connection, user: User, job_id: str) -> jobs.Document:
    """A job holds only the summary of a large mesh."""
    row = jobs.find(connection, user, job_id)
    request: jobs.Document = jobs.document(row)["request"]
    mesh = read_mesh(connection, row)
    return request | {"target": {"mesh": from_json(mesh)}} if mesh else request


@router.get("/new")
def view_form(backend: Shared, user: Caller, query: Annotated[_Start, Query()]) -> Response:
    with backend.database.read() as connection:
        if query.job:
            body = _whole_request(connection, user, query.job)
        else:
            body = {"target": {"dataset": query.dataset}} if query.dataset else _EXAMPLES.get(query.example, _BLANK)
        request = body.get("base", body)
        target = request["target"]
        own = {row.id: datasets.document(row) for row in datasets.page(connection, user, _LISTED_DATASETS).rows}
        if chosen := target.get("dataset"):
            # An earlier job's data set may have been deleted since. The form then asks for another.
            with suppress(Refusal) if query.job else nullcontext():
                own[chosen] = datasets.document(datasets.find(connection, user, chosen))
    return render(
        "new",
        **_CHOICES,
        copied=bool(query.job),
        example=None if query.job or query.dataset else query.example,
        fields=form.fields_of(request),
        grid=body.get("grid", {}),
        chosen_baselines=request.get("baselines", []),
        datasets=own.values(),
        dataset=own.get(chosen),
        target=target if "inputs" in target else None,
    )


@router.post("/new")
def read_form(body: JsonBody) -> Response:
    """The request that the form's fields stand for. Nothing is queued."""
    return json_reply(form.request_from(body.parse(RootModel[list[tuple[str, str]]]).root))


@router.get("/datasets/{dataset_id}/roles")
def view_roles(backend: Shared, user: Caller, dataset_id: str) -> Response:
    with backend.database.read() as connection:
        return render("roles", dataset=datasets.document(datasets.find(connection, user, dataset_id)))


@router.get("/jobs/{job_id}/request.json")
def get_request(backend: Shared, user: Caller, job_id: str) -> Response:
    with backend.database.read() as connection:
        return json_reply(_whole_request(connection, user, job_id))
