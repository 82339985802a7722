"""Requests as scripts write them: any kind of target, and a few short forms."""

import re
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from ridgelab import datasets, sampling
from ridgelab.errors import RidgelabError
from ridgelab.mesh_files import is_mesh_file, read_mesh
from ridgelab.tables import NamedColumns, named_columns, pack, table_bytes
from ridgelab.transport import Transport
from ridgelab_schemas.baselines import BaselineName
from ridgelab_schemas.dataset import Dataset
from ridgelab_schemas.gallery import GALLERY
from ridgelab_schemas.request import BarronLevel, EffortName, JobRequest, MethodName

RequestLike: TypeAlias = str | PathLike[str] | Mapping[str, Any] | JobRequest | Dataset | Callable[..., Any] | ArrayLike
"""A formula, a gallery name, a whole request, a table, a data set or its id, a mesh or a Python function."""
TextKind = Literal["formula", "gallery", "dataset", "table", "mesh"]

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".npz")
_COLUMN_FIELDS = ("inputs", "outputs", "label", "skip_bad_rows")


class Fields(TypedDict, total=False):
    domain: Mapping[str, Any] | ArrayLike
    dictionary: Mapping[str, Any]
    power: int
    family: str
    activation: str
    atoms: Sequence[str]
    width: int
    layers: Sequence[int]
    norm: str
    method: MethodName
    effort: EffortName
    tolerance: float | None
    relative_tolerance: float | None
    l1_bound: float | None
    baselines: Sequence[BaselineName]
    barron: BarronLevel
    seed: int
    labels: Mapping[str, str]
    time_limit: float | None
    inputs: Sequence[str]
    outputs: Sequence[str]
    label: str
    skip_bad_rows: bool
    samples: int
    vectorized: bool


def kind_of(text: str | PathLike[str]) -> TextKind:
    # No formula ends in a dot and two letters.
    if isinstance(text, PathLike) or re.search(r"\.[A-Za-z]{2}\w*$", text):
        return "mesh" if Path(text).suffix.lower() not in _TABLE_SUFFIXES and is_mesh_file(text) else "table"
    if re.fullmatch("data_[0-9a-f]+", text):
        return "dataset"
    return "gallery" if text in GALLERY else "formula"


def request_body(transport: Transport, source: Any, values: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Uploads what needs it, and lays `fields` over the request. The server does the checking."""
    own = dict(fields)
    if "domain" in own:
        own["domain"] = _domain(own["domain"])
    columns = {name: own.pop(name) for name in _COLUMN_FIELDS if name in own}
    columns |= {name: [columns[name]] for name in ("inputs", "outputs") if isinstance(columns.get(name), str)}
    if isinstance(source, JobRequest):
        source = source.model_dump()
    # A dict of columns comes with their roles, and may well have one named `target`.
    is_table = bool(columns) or values is not None
    if isinstance(source, Mapping) and (isinstance(source.get("target"), Mapping) or not is_table):
        body = {**source, **own}
    else:
        if callable(source):
            source, values = _sample(source, own, columns)
        body = {"target": _target(transport, source, values, columns), **own}
    if columns:
        body["target"] = {**body["target"], **columns}
    if "domain" in body:
        body["domain"] = _domain(body["domain"])
    if short := {name: body.pop(name) for name in ("power", "family", "activation", "atoms") if name in body}:
        implied = {"family": "custom"} if "activation" in short else {"family": "finite"} if "atoms" in short else {}
        body["dictionary"] = {**body.get("dictionary", {}), **implied, **short}
    return body


def _domain(domain: Any) -> Any:
    return domain if domain is None or isinstance(domain, Mapping) else {"box": domain}


def _target(transport: Transport, source: Any, values: Any, columns: dict[str, Any]) -> dict[str, Any]:
    kind = kind_of(source) if isinstance(source, str | PathLike) else None
    if kind == "mesh" or (hasattr(type(source), "cells_dict") and hasattr(source, "point_data")):
        return read_mesh(source, values)
    if values is not None and (kind or isinstance(source, Dataset)):
        raise RidgelabError("`values` go with a mesh or an array of points. To choose a column, give `outputs`.")
    if kind in ("formula", "gallery", "dataset"):
        return {kind: source}
    if isinstance(source, Dataset):
        return {"dataset": source.id}
    content = table_bytes(source) if values is None else pack(_paired(source, values, columns))
    return {"dataset": datasets.upload(transport, content, Path(source).name if kind else None, None).id}


def _paired(points: Any, values: Any, columns: dict[str, Any]) -> NamedColumns:
    """Sets the names that `columns` lacks."""
    inputs = named_columns(points, "x", columns.get("inputs"))
    stem = "f" if any(name == "y" for name, _ in inputs) else "y"
    outputs = named_columns(values, stem, [columns["label"]] if "label" in columns else columns.get("outputs"))
    columns["inputs"] = [name for name, _ in inputs]
    if "label" not in columns:
        columns["outputs"] = [name for name, _ in outputs]
    return inputs + outputs


def _sample(function: Callable[..., Any], own: dict[str, Any], columns: dict[str, Any]) -> tuple[Any, Any]:
    """Points and values. Takes the fields that concern sampling out of `own`."""
    count = own.pop("samples", sampling.DEFAULT_SAMPLES)
    columns["sampled_on"] = own.pop("domain", None)
    points = sampling.draw_points(columns["sampled_on"], count, own.get("seed", 0))
    if names := sampling.coordinate_names(function, points.shape[1]):
        columns.setdefault("inputs", names)
    return points, sampling.evaluate(function, points, bool(names), own.pop("vectorized", False))
