"""The families of neurons that a network may use."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ridgelab_schemas.model import Integer, Model, Real


class ReluSpec(Model):
    """max(0, w.x + b)^power; power 0 is the unit step, which is 1 where w.x + b > 0."""

    family: Literal["relu"] = "relu"
    power: Annotated[Integer, Field(ge=0, le=6)] = 1


class CosineSpec(Model):
    """cos(w.x + b), at a cost of (1 + |w|/2pi)^smoothness."""

    family: Literal["cosine"] = "cosine"
    smoothness: Annotated[Real, Field(ge=0, le=10)] = 0.0


def _relu_by_default(value: Any) -> Any:
    return {"family": "relu", **value} if isinstance(value, dict) else value


DictionarySpec = Annotated[ReluSpec | CosineSpec, Field(discriminator="family"), BeforeValidator(_relu_by_default)]
