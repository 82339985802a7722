"""Jobs as one tidy table: a row for each job and width."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Row = dict[str, Any]

_PROSE = {"hypothesis", "methods", "provenance"}


def orders(history: Sequence[Mapping[str, Any]]) -> list[float | None]:
    """For each row, the exponent a of width^-a since the row before."""
    return [_order(before, row) for before, row in zip([None, *history], history, strict=False)]


def _order(before: Mapping[str, Any] | None, row: Mapping[str, Any]) -> float | None:
    if before is None or not (before["width"] and before["error"] and row["error"]):
        return None
    return (math.log(before["error"]) - math.log(row["error"])) / math.log(row["width"] / before["width"])


def job_rows(job: Mapping[str, Any], history: bool) -> list[Row]:
    """The rows of a job in its JSON form. What describes only the last network stands only in the last row."""
    request = dict(job["request"])
    request["max_width"] = request.pop("width")
    request["domain"] = json.dumps(request["domain"])
    request["barron_level"] = request.pop("barron")
    shared = {"job": job["id"], "index": job["index"], "state": job["state"], **dict(_flat(request))}
    result = dict(job["result"] or {})
    stages = result.pop("history", [])
    rows = [
        {**shared, **dict(_flat(stage)), "order": order, "last": False}
        for stage, order in zip(stages, orders(stages), strict=True)
    ] or [shared]
    if result:
        result["warnings"] = " ".join(warning["code"] for warning in result["warnings"])
    outcome = {name: value for name, value in _flat(result) if _PROSE.isdisjoint(name.split("."))}
    rows[-1] |= {**outcome, "last": True, "problem": job["problem"] and job["problem"]["detail"]}
    return rows if history else rows[-1:]


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield prefix + key, value
