"""What a researcher asks for."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, StringConstraints, Tag, field_validator, model_validator

from ridgelab_schemas.baselines import BaselineName
from ridgelab_schemas.combinations import conflicts
from ridgelab_schemas.dataset import DatasetTarget
from ridgelab_schemas.dictionary import DictionarySpec, FiniteSpec, ReluSpec
from ridgelab_schemas.domain import DomainSpec
from ridgelab_schemas.formula import FormulaError, Program, parse_formula
from ridgelab_schemas.gallery import GalleryTarget
from ridgelab_schemas.mesh import MeshTarget
from ridgelab_schemas.model import NO_NUL, NO_NUL_OR_EQUALS, Integer, Model, Real, omitted_if_none, refuse
from ridgelab_schemas.norm import NormName

MAX_WIDTH = 4096
MAX_LAYERS = 16
_MAX_ATOM_CHARACTERS = 200_000

MethodName = Literal[
    "auto", "oga", "relaxed_greedy", "pure_greedy", "sampling", "stratified", "random_features", "gradient", "exact"
]
EffortName = Literal["quick", "standard", "thorough"]
BarronLevel = Literal["off", "standard", "thorough"]
Positive = Annotated[Real, Field(gt=0)]
LabelKey = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=NO_NUL_OR_EQUALS)]
LabelValue = Annotated[str, StringConstraints(max_length=1000, pattern=NO_NUL)]


class FormulaTarget(Model):
    formula: str
    """In x, y, z or x1..xd, such as `exp(-sum((xi-0.5)^2)/d)`."""


def _kind_of_target(target: Any) -> str | None:
    fields = target if isinstance(target, dict) else getattr(target, "__dict__", {})
    return next((kind for kind in ("formula", "gallery", "dataset", "mesh") if kind in fields), None)


TargetSpec = Annotated[
    Annotated[FormulaTarget, Tag("formula")]
    | Annotated[GalleryTarget, Tag("gallery")]
    | Annotated[DatasetTarget, Tag("dataset")]
    | Annotated[MeshTarget, Tag("mesh")],
    Discriminator(
        _kind_of_target,
        custom_error_type="no_target",
        custom_error_message='Give one of `formula`, `gallery`, `dataset` and `mesh`, such as {"formula": "sin(x)"}.',
    ),
]
LayerWidth = Annotated[Integer, Field(ge=1, le=MAX_WIDTH)]


class JobRequest(Model):
    target: TargetSpec
    domain: DomainSpec | None = omitted_if_none()
    """Needed for a formula. Gallery targets, data sets and meshes bring their own."""
    dictionary: DictionarySpec = Field(default_factory=ReluSpec)
    width: Annotated[Integer, Field(ge=0, le=MAX_WIDTH)] | None = omitted_if_none()
    """The most neurons to use; 0 asks for the target's norms alone."""
    layers: Annotated[list[LayerWidth], Field(min_length=1, max_length=MAX_LAYERS)] | None = omitted_if_none()
    """In place of `width`: the hidden layers of a deep network, such as [32, 32]."""
    norm: NormName = "L2"
    """Integrals are over the domain, not divided by its volume. H1, H2 and H3 are the full norms."""
    method: MethodName = "auto"
    """`auto` grows the network and refines all its neurons. `GET /v1/catalogue` describes the others."""
    effort: EffortName = "standard"
    """A budget of work, not of time, so results repeat."""
    tolerance: Positive | None = None
    """Stop growing once the absolute error is at most this."""
    relative_tolerance: Positive | None = None
    """Stop growing once the relative error is at most this. Given both tolerances, either one is enough."""
    l1_bound: Positive | None = omitted_if_none()
    """Keep the sum of absolute coefficients at most this."""
    baselines: Annotated[list[BaselineName], Field(max_length=3)] | None = omitted_if_none()
    """Classical approximations to measure beside the network."""
    barron: BarronLevel = "standard"
    """How much work goes into the target's Barron norms."""
    seed: Annotated[Integer, Field(ge=0, lt=2**63)] = 0
    labels: Annotated[dict[LabelKey, LabelValue], Field(max_length=32)] = Field(default_factory=dict)
    time_limit: Positive | None = None
    """Seconds; by default the server's limit."""

    @property
    def region(self) -> DomainSpec:
        """The domain of any target but a data set; for a mesh, the box around it."""
        assert self.domain is not None
        return self.domain

    @property
    def formula(self) -> str | None:
        """Of a formula or gallery target."""
        if isinstance(self.target, GalleryTarget):
            return self.target.formula_in(self.region.dim)
        return self.target.formula if isinstance(self.target, FormulaTarget) else None

    @property
    def program(self) -> Program:
        assert self.formula is not None
        return parse_formula(self.formula, self.region.dim)

    @property
    def neurons(self) -> int:
        """The most hidden neurons to use, in all layers."""
        return sum(self.layers) if self.layers else self.width or 0

    def goal(self, target_norm: float) -> float | None:
        """The absolute error that is enough."""
        relative = self.relative_tolerance and self.relative_tolerance * target_norm
        return max((goal for goal in (self.tolerance, relative) if goal is not None), default=None)

    @field_validator("width", mode="before")
    @classmethod
    def _one_width(cls, width: Any) -> Any:
        if isinstance(width, list):
            raise ValueError("Give the largest width alone: the result's `history` has a row for every power of two.")
        return width

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if isinstance(self.target, GalleryTarget | MeshTarget):
            self.domain = self.target.domain(self.domain)
        if isinstance(self.target, DatasetTarget) and self.domain:
            refuse(("domain",), "A data set brings its own domain. Remove this field.")
        if isinstance(self.target, FormulaTarget):
            if self.domain is None:
                refuse(("domain",), "This field is required.")
            self._parse(("target", "formula", "formula"), self.target.formula)
        for field, reason in conflicts(self):
            refuse((field,), reason)
        if isinstance(self.dictionary, FiniteSpec):
            if sum(map(len, self.dictionary.atoms)) > _MAX_ATOM_CHARACTERS:
                refuse(("dictionary", "finite", "atoms"), f"The limit is {_MAX_ATOM_CHARACTERS:,} characters in all.")
            for index, atom in enumerate(self.dictionary.atoms):
                self._parse(("dictionary", "finite", "atoms", index), atom)
        return self

    def _parse(self, field: tuple[str | int, ...], formula: str) -> None:
        try:
            parse_formula(formula, self.region.dim)
        except FormulaError as error:
            refuse(field, str(error), position=error.position)
