"""What a researcher asks for."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from ridgelab_schemas.dictionary import DictionarySpec, ReluSpec
from ridgelab_schemas.domain import DomainSpec
from ridgelab_schemas.formula import FormulaError, Program, parse_formula
from ridgelab_schemas.model import Integer, Model, Real, refuse

MAX_WIDTH = 4096

NormName = Literal["L2", "H1"]
MethodName = Literal["auto", "oga"]
EffortName = Literal["quick", "standard", "thorough"]
BarronLevel = Literal["off", "standard", "thorough"]
Positive = Annotated[Real, Field(gt=0)]
LabelKey = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[^\x00=]*$")]
LabelValue = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]


class FormulaTarget(Model):
    formula: str
    """In x, y, z or x1..xd, such as `exp(-sum((xi-0.5)^2)/d)`."""


class JobRequest(Model):
    target: FormulaTarget
    domain: DomainSpec
    dictionary: DictionarySpec = Field(default_factory=ReluSpec)
    width: Annotated[Integer, Field(ge=0, le=MAX_WIDTH)]
    """The most neurons to use; 0 asks for the target's norms alone."""
    norm: NormName = "L2"
    """Integrals are over the domain, not divided by its volume. H1 is the full norm."""
    method: MethodName = "auto"
    """`auto` grows the network and refines all its neurons; `oga` is the orthogonal greedy algorithm."""
    effort: EffortName = "standard"
    """A budget of work, not of time, so results repeat."""
    tolerance: Positive | None = None
    """Stop growing once the absolute error is at most this."""
    relative_tolerance: Positive | None = None
    """Stop growing once the relative error is at most this. Given both tolerances, either one is enough."""
    barron: BarronLevel = "standard"
    """How much work goes into the target's Barron norms."""
    seed: Annotated[Integer, Field(ge=0, lt=2**63)] = 0
    labels: Annotated[dict[LabelKey, LabelValue], Field(max_length=32)] = Field(default_factory=dict)
    time_limit: Positive | None = None
    """Seconds; by default the server's limit."""

    @property
    def program(self) -> Program:
        return parse_formula(self.target.formula, self.domain.dim)

    @field_validator("width", mode="before")
    @classmethod
    def _one_width(cls, width: Any) -> Any:
        if isinstance(width, list):
            raise ValueError("Give the largest width alone: the result's `history` has a row for every power of two.")
        return width

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        try:
            parse_formula(self.target.formula, self.domain.dim)
        except FormulaError as error:
            refuse(("target", "formula"), str(error), position=error.position)
        if self.norm == "H1" and self.dictionary == ReluSpec(power=0):
            refuse(("norm",), "Networks of `dictionary.power` 0 jump, so they are not in H1. Raise it, or use L2.")
        if self.width == 0 and self.barron == "off":
            refuse(("width",), "Width 0 asks for Barron norms alone, but `barron` is off. Change either.")
        return self
