"""Batch files. YAML 1.2 reads `1e-3` as a number and `off` as text, as JSON does and as people mean them."""

import io
import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ridgelab.errors import RidgelabError
from ridgelab_schemas.batch import BatchRequest
from ridgelab_schemas.model import field_errors

# YAML's aliases let a few lines stand for billions of values.
_MAX_VALUES = 5_000_000


def read_batch(path: Path) -> tuple[Any, dict[str, list[Any]] | None]:
    """The arguments of `Client.sweep`."""
    content = path.read_bytes()
    try:
        if path.suffix.lower() == ".json":
            tree = json.loads(content, object_pairs_hook=_without_repeats)
        else:
            stream = io.BytesIO(content)
            stream.name = path.name
            tree = YAML(typ="safe", pure=True).load(stream)
        _check_size(tree)
        batch = BatchRequest.model_validate({"jobs": tree} if isinstance(tree, list) else tree)
    except ValidationError as error:
        raise RidgelabError("\n".join([f"{path} is not a batch.", *map(str, field_errors(error.errors()))])) from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise RidgelabError(f"{path} cannot be read: {error}") from None
    for index, job in enumerate(batch.jobs or []):
        if not isinstance(job, dict):
            raise RidgelabError(f"{path}: job {index} is not an object with `target`, `domain` and `width`.")
    return batch.jobs or batch.base, batch.grid


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in pairs:
        if key in tree:
            raise ValueError(f"`{key}` is given twice.")
        tree[key] = value
    return tree


def _check_size(tree: Any) -> None:
    values = [tree]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if len(values) > _MAX_VALUES:
            raise ValueError(f"written out, it has over {_MAX_VALUES:,} values.")
